package workload

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/spoke/internal/watches"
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
	// deleted are the objects that a watch has seen go.
	deleted []types.UID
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

// noteDeletion adds a deleted object to a work's alarm, if it has one.
func (a *driftAlarms) noteDeletion(name string, uid types.UID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if alarm := a.byName[name]; alarm != nil {
		alarm.deleted = append(alarm.deleted, uid)
	}
}

// sawDeletion reports whether a work's alarm has a deleted object.
func (a *driftAlarms) sawDeletion(name string, uid types.UID) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	alarm := a.byName[name]
	return alarm != nil && slices.Contains(alarm.deleted, uid)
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

// raiseAlarms raises the alarm of each work that follows an object which has been deleted or has lost a field.
func (r *Reconciler) raiseAlarms(works []string, obj watches.Object) {
	for _, name := range works {
		applied := &api.AppliedBar{}
		if r.Cluster.Cache.Get(context.Background(), client.ObjectKey{Name: name}, applied, client.UnsafeDisableDeepCopy) == nil {
			r.raiseAlarm(name, api.NewObjectRef(obj.Kind, obj.Namespace, obj.Name, applied.Spec.Source.Namespace), r.Clock.Now())
		}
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
