package dashboard

import (
	"context"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/logs"
	"github.com/barkeep-dev/barkeep/hub/request"
)

const (
	maxLogStreams = 8
	logTail       = 200
	readTimeout   = 10 * time.Second
)

// barKey returns the Bar that a request's path names. Its namespace is empty if there is none.
func barKey(r *http.Request) client.ObjectKey {
	return client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
}

// revisions sends a Bar's history as one event. Snapshots do not hold it, for its size.
func (v viewer) revisions(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readTimeout)
	defer cancel()
	bar, err := request.Get(ctx, v.client, barKey(r))
	if err != nil {
		http.Error(w, err.Error(), statusOf(err))
		return
	}
	history, err := request.History(ctx, v.client, bar)
	if err != nil {
		http.Error(w, err.Error(), statusOf(err))
		return
	}
	_ = sendEvent(w, fleet.Revisions(bar, history)) // It fails only if the page has gone.
}

// statusOf returns the HTTP status for a failure to read the hub.
func statusOf(err error) int {
	if apierrors.IsForbidden(err) {
		return http.StatusForbidden
	}
	return http.StatusBadGateway
}

// logEvent is some lines of a log, or why there will be no more.
type logEvent struct {
	Entries []logs.Entry `json:"entries,omitempty"`
	Error   string       `json:"error,omitempty"`
}

// log follows an agent's log, or that of a Bar's pods.
func (v viewer) log(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	reader := logs.Reader{
		Client: v.client, Cluster: r.PathValue("name"), Follow: !query.Has("previous"), Await: true,
		Spec: api.LogRequestSpec{Container: query.Get("container"), Previous: query.Has("previous"), TailLines: new(int32(logTail))},
		// A write fails only if the page has gone, and that ends the request's context.
		Emit: func(entries []logs.Entry) { _ = sendEvent(w, logEvent{Entries: entries}) },
	}
	if query.Has("bar") {
		reader.Spec.Bar = &api.BarRef{Namespace: query.Get("namespace"), Name: query.Get("bar")}
	}
	if len(validation.IsDNS1123Label(reader.Cluster)) > 0 {
		http.Error(w, fmt.Sprintf("%q is not the name of a cluster", reader.Cluster), http.StatusBadRequest)
		return
	}
	if err := v.checkLogOf(r.Context(), reader.Spec.Bar); err != nil {
		_ = sendEvent(w, logEvent{Error: err.Error()})
		return
	}
	defer v.logStreams.Add(-1)
	if v.logStreams.Add(1) > maxLogStreams {
		http.Error(w, fmt.Sprintf("%d logs are open already: close one", maxLogStreams), http.StatusTooManyRequests)
		return
	}
	if err := reader.Read(r.Context()); err != nil {
		_ = sendEvent(w, logEvent{Error: err.Error()})
	}
}

// checkLogOf refuses the log of a Bar that the hosted dashboard does not show the viewer. The API server would
// refuse a stranger too, but in words that tell whether the namespace exists.
func (v viewer) checkLogOf(ctx context.Context, bar *api.BarRef) error {
	if v.rights == nil || bar == nil {
		return nil
	}
	snapshot, err := v.snapshot(ctx)
	if err == nil && snapshot.Bar(bar.Namespace, bar.Name) == nil {
		return fmt.Errorf("there is no Bar %q in namespace %q that you may see", bar.Name, bar.Namespace)
	}
	return err
}
