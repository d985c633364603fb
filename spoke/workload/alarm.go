package workload

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/spoke/objects"
)

// alarmDelay is how long known drift may go unrepaired before the hub is told. Nearly every repair is
// much quicker, and costs the hub no write but for its count.
const alarmDelay = 500 * time.Millisecond

// driftAlarms holds an alarm for each work with drift that no pass has dealt with yet. It goes off
// whether the repair is slow or has not even had its turn. The zero value has none.
type driftAlarms struct {
	mu     sync.Mutex
	byName map[string]*driftAlarm
}

type driftAlarm struct {
	// seen is when drift was last seen.
	seen  time.Time
	timer *time.Timer
}

// raise has ring called every alarmDelay until the alarm is cleared.
func (a *driftAlarms) raise(name string, seen time.Time, ring func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if alarm := a.byName[name]; alarm != nil {
		if seen.After(alarm.seen) {
			alarm.seen = seen
		}
		return
	}
	alarm := &driftAlarm{seen: seen}
	alarm.timer = time.AfterFunc(alarmDelay, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.byName[name] == alarm {
			ring()
			alarm.timer.Reset(alarmDelay)
		}
	})
	if a.byName == nil {
		a.byName = map[string]*driftAlarm{}
	}
	a.byName[name] = alarm
}

// clear ends a work's alarm, unless drift has been seen since the pass that began at the given time.
func (a *driftAlarms) clear(name string, began time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if alarm := a.byName[name]; alarm != nil && !alarm.seen.After(began) {
		alarm.timer.Stop()
		delete(a.byName, name)
	}
}

// raiseAlarm has a work's good news withdrawn if an object's drift is not dealt with soon.
func (r *Reconciler) raiseAlarm(name string, ref api.ObjectRef, seen time.Time) {
	r.alarms.raise(name, seen, func() {
		post := r.Board.Get(name)
		if post == nil || post.Status.Outcome != api.OutcomeHealthy || !r.asksFor(name, ref) {
			return
		}
		drifted := *post
		drifted.Status.Outcome, drifted.Status.Reason = api.OutcomeProgressing, api.ReasonDrifted
		drifted.Status.Message = fmt.Sprintf("%s has been changed or deleted, and is not repaired yet", ref)
		r.Board.Put(name, &drifted)
	})
}

// asksFor reports whether a work has a manifest for an object. The agent's own deletions are no drift.
func (r *Reconciler) asksFor(name string, ref api.ObjectRef) bool {
	applied := &api.AppliedBar{}
	if r.Cluster.Cache.Get(context.Background(), client.ObjectKey{Name: name}, applied, client.UnsafeDisableDeepCopy) != nil {
		return false
	}
	manifests, _ := objects.Parse(&applied.Spec) // What cannot be parsed asks for nothing.
	return slices.ContainsFunc(manifests, func(m *objects.Manifest) bool { return m.ObjectRef == ref })
}

// onEvent queues the works that an object of the given kind concerns. First it raises their alarms if
// the object is deleted or loses a field of Barkeep's.
func (r *Reconciler) onEvent(kind string) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	raise := func(ctx context.Context, obj client.Object) {
		for _, request := range r.concerned(ctx, obj) {
			r.raiseAlarm(request.Name, api.ObjectRef{Kind: kind, Name: obj.GetName()}, r.Clock.Now())
		}
	}
	enqueue := handler.EnqueueRequestsFromMapFunc(r.concerned)
	return handler.Funcs{
		CreateFunc: enqueue.Create,
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			if lostFields(e.ObjectOld, e.ObjectNew) {
				raise(ctx, e.ObjectOld)
			}
			enqueue.Update(ctx, e, q)
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) {
			raise(ctx, e.Object)
			enqueue.Delete(ctx, e, q)
		},
	}
}

// lostFields reports whether an update has shrunk Barkeep's entry in managedFields with no new manifest.
func lostFields(before, after client.Object) bool {
	size := func(obj client.Object) int {
		if own := objects.OwnEntry(obj); len(own) > 0 && own[0].FieldsV1 != nil {
			return own[0].FieldsV1.Size()
		}
		return 0
	}
	sameManifest := before.GetAnnotations()[api.AnnotationHash] == after.GetAnnotations()[api.AnnotationHash]
	return sameManifest && size(after) < size(before)
}
