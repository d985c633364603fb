package fleet

import (
	"maps"
	"sync"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// change says whom the difference between two Moments concerns.
type change struct {
	// common is true if it may be anyone.
	common bool
	// tenants are the namespaces whose Bars it is about.
	tenants sets.Set[string]
}

func (c change) empty() bool { return !c.common && len(c.tenants) == 0 }

// changes gathers the events of a watch into a change. It is safe for concurrent use.
type changes struct {
	mu      sync.Mutex
	pending change
}

// take returns what has been gathered, and starts afresh.
func (c *changes) take() change {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.pending
	c.pending = change{}
	return taken
}

func (c *changes) noteCommon() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending.common = true
}

// note takes in that an object has come or gone.
func (c *changes) note(obj any) {
	tenant, owned := tenantOf(obj)
	if !owned {
		c.noteCommon()
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending.tenants == nil {
		c.pending.tenants = sets.New[string]()
	}
	c.pending.tenants.Insert(tenant)
}

// noteUpdate leaves out renewals. A large fleet has dozens a second, and each would concern every reader.
func (c *changes) noteUpdate(before, after any) {
	if !isRenewal(before, after) {
		c.note(before)
		c.note(after)
	}
}

// isRenewal reports whether an update only moves a Lease on, for the same holder of the same version.
func isRenewal(before, after any) bool {
	old, wasLease := before.(*coordinationv1.Lease)
	renewed, isLease := after.(*coordinationv1.Lease)
	return wasLease && isLease && old.Spec.RenewTime != nil && old.Spec.RenewTime.Before(renewed.Spec.RenewTime) &&
		ptr.Equal(old.Spec.HolderIdentity, renewed.Spec.HolderIdentity) && maps.Equal(old.Annotations, renewed.Annotations)
}
