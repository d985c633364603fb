package dashboard

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/hub/dashboard/internal/action"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

const (
	maxOrder = 4 << 10
	// orderTimeout is how long the hub controller has to act.
	orderTimeout = 30 * time.Second
)

// mayAct reports whether a Bar, which may be nil, has buttons for the viewer. The API server has the last word on each.
func (v viewer) mayAct(ctx context.Context, b *fleet.Bar) (bool, error) {
	if v.rights == nil || b == nil {
		return false, nil
	}
	needed := []fleet.Right{fleet.BarRight("patch", b.Namespace, b.Name)}
	if b.Protected {
		needed = append(needed, fleet.BarRight("approve", b.Namespace, b.Name))
	}
	has, err := v.rights.Has(ctx, needed...)
	return err == nil && !slices.Contains(has, false), err
}

// preview answers an order with what it would change.
func (v viewer) preview(w http.ResponseWriter, r *http.Request) {
	v.takeOrder(w, r, func(ctx context.Context, bar client.ObjectKey, order action.Order) (any, error) {
		return action.Preview(ctx, v.client, bar, order)
	})
}

// act carries out an order as the viewer.
func (v viewer) act(w http.ResponseWriter, r *http.Request) {
	v.takeOrder(w, r, func(ctx context.Context, bar client.ObjectKey, order action.Order) (any, error) {
		sentence, err := action.Do(ctx, v.client, bar, order)
		if err == nil {
			logr.FromContextOrDiscard(ctx).Info("Acted", "user", v.name, "action", order.Action, "bar", bar)
		}
		return map[string]string{"done": sentence}, err
	})
}

// takeOrder reads an order, and sends what comes of it as one event.
func (v viewer) takeOrder(w http.ResponseWriter, r *http.Request, do func(context.Context, client.ObjectKey, action.Order) (any, error)) {
	ctx, cancel := context.WithTimeout(r.Context(), orderTimeout)
	defer cancel()
	var order action.Order
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxOrder)).Decode(&order); err != nil {
		http.Error(w, "the order cannot be read: "+err.Error(), http.StatusBadRequest)
		return
	}
	switch _, around, err := v.look(r); {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	case !around.MayAct:
		const needs = "that takes the role barkeep-edit, and in a protected namespace the verb approve"
		http.Error(w, "you may not change this Bar: "+needs, http.StatusForbidden)
		return
	}
	result, err := do(ctx, barKey(r), order)
	if err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	_ = sendEvent(w, result) // It fails only if the page has gone.
}
