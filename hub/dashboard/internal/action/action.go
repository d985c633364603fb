// Package action is what the dashboard's buttons do. Each is first shown as a Plan, and is carried out
// only if the Bar would still get that same Plan.
package action

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/request"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/internal/canonical"
)

// ErrMoved means that what a person agreed to is no longer what would happen.
var ErrMoved = errors.New("the Bar has changed since this was shown, so nothing was done: look again")

// Order is what a person asks for.
type Order struct {
	// Action is approve, retry, undo, suspend, resume, pin or unpin.
	Action string `json:"action"`
	// Revision is the one that an undo returns to. The default is the last that was rolled out in full.
	Revision string `json:"revision"`
	// Cluster is the one to pin or unpin. A pin has a Reason, and may last only Until a time.
	Cluster string    `json:"cluster"`
	Reason  string    `json:"reason"`
	Until   time.Time `json:"until"`
	// Seen is that of the Plan which the person has agreed to.
	Seen string `json:"seen"`
}

// Plan says what an order would change.
type Plan struct {
	Title   string   `json:"title"`
	Changes []string `json:"changes"`
	// Seen stands for the title, and for the Bar and the rollout that it is about.
	Seen string `json:"seen"`

	// send carries it out, and returns a sentence on what happened.
	send func(context.Context, client.Client) (string, error)
}

// subject is what a Plan is made from.
type subject struct {
	Order
	bar     *api.Bar
	history func() (revision.History, error)
	now     time.Time
}

var planners = map[string]func(subject) (*Plan, error){
	"approve": approve, "retry": retry, "undo": undo, "suspend": suspend, "resume": resume, "pin": pin, "unpin": unpin,
}

// Preview returns the Plan of an order, and changes nothing. c has the person's rights, and ctx a deadline.
func Preview(ctx context.Context, c client.Client, key client.ObjectKey, order Order) (*Plan, error) {
	planner := planners[order.Action]
	if planner == nil {
		return nil, fmt.Errorf("%q is not an action: use approve, retry, undo, suspend, resume, pin or unpin", order.Action)
	}
	read := request.Observed
	if order.Action == "suspend" {
		read = request.Get // The brake works while the hub controller is behind.
	}
	bar, err := read(ctx, c, key)
	if err != nil {
		return nil, err
	}
	history := sync.OnceValues(func() (revision.History, error) { return request.History(ctx, c, bar) })
	plan, err := planner(subject{Order: order, bar: bar, history: history, now: time.Now()})
	if err != nil {
		return nil, err
	}
	state := &bar.Status.Rollout
	plan.Seen = canonical.Hash([]any{plan.Title, bar.UID, state.SpecRevision, state.Revision, state.Serial})
	return plan, nil
}

// Do carries out an order, and returns a sentence on what happened.
func Do(ctx context.Context, c client.Client, key client.ObjectKey, order Order) (string, error) {
	plan, err := Preview(ctx, c, key, order)
	if err != nil {
		return "", err
	}
	if plan.Seen != order.Seen {
		return "", ErrMoved
	}
	return plan.send(ctx, c)
}
