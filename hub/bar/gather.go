package bar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/world"
)

// memory is what is kept of a Bar between reconciles. Losing it costs time, never safety.
type memory struct {
	uid types.UID
	// synced is true once this process has seen the Bar's BarWorks.
	synced bool
	spec   *preparedSpec
	plan   delivery.Memory
	// settled is nil unless the last pass had nothing to do, and stored its status.
	settled *delivery.Settled
	// unsettledSlots is the size of the last plan, or 0 if that has settled. Event handlers read it.
	unsettledSlots atomic.Int64
}

func (r *Reconciler) memoryOf(bar *api.Bar) *memory {
	key := client.ObjectKeyFromObject(bar)
	if m, ok := r.memories.Load(key); ok && m.(*memory).uid == bar.UID {
		return m.(*memory)
	}
	m := &memory{uid: bar.UID}
	r.memories.Store(key, m)
	return m
}

// preparedSpec is a Bar's spec as a revision, with all that has been rendered since it last changed.
type preparedSpec struct {
	// inputs identifies the versions of all that it was made from.
	inputs  string
	refs    sets.Set[string]
	catalog *delivery.Catalog
	stall   summary.Cause
}

// gather reads all that a plan needs. If only the spec's inputs cannot be read, it returns the error
// along with a stalled snapshot, so that the stored revisions are still looked after.
func (r *Reconciler) gather(ctx context.Context, bar *api.Bar, m *memory) (*delivery.Snapshot, error) {
	s := &delivery.Snapshot{Bar: bar, Memory: m.plan, StorageBudget: r.StorageBudget, Timing: delivery.Timing{
		Now: r.Clock.Now(), Calm: r.Liveness.Calm(), Heard: r.Liveness.Heard, Timeout: r.Liveness.Timeout,
		RemovalDelay: r.RemovalDelay, TrustAfter: r.TrustAfter,
	}}
	list := r.Works.List
	if !m.synced && bar.Status.Rollout.StartedAt != nil {
		list = r.Works.ListLive // The budgets must count what the last leader sent.
	}
	var err error
	if s.Works, err = list(ctx, sourceOf(bar)); err != nil {
		return nil, err
	}
	m.synced = true
	if s.World, err = r.world(ctx, bar); err != nil {
		return nil, err
	}
	if s.History, err = r.history(ctx, bar); err != nil {
		return nil, err
	}
	spec, err := r.prepare(ctx, s, m.spec)
	if spec == nil {
		return nil, err
	}
	m.spec = spec
	s.Catalog, s.Stall = spec.catalog, spec.stall
	var secretsErr error
	if s.Secrets, secretsErr = r.readSecrets(ctx, s); secretsErr != nil {
		s.Stall = cmp.Or(s.Stall, hubError(secretsErr))
	}
	if gatesErr := r.readGates(ctx, s); gatesErr != nil {
		return nil, gatesErr
	}
	return s, errors.Join(err, secretsErr)
}

// world reads what decides a Bar's targets from the cache.
func (r *Reconciler) world(ctx context.Context, bar *api.Bar) (*targets.World, error) {
	clusters, err := r.roster.read(ctx, r.Client)
	if err != nil {
		return nil, err
	}
	return world.ReadWith(ctx, r.Client, bar, clusters)
}

// readGates adds to a snapshot the other Bars that it may wait for, and whether its protection is in force.
func (r *Reconciler) readGates(ctx context.Context, s *delivery.Snapshot) (err error) {
	if s.Protected() {
		if s.PolicyMissing, err = r.policyMissing(ctx, s.Bar.Namespace); err != nil {
			return err
		}
	}
	s.Siblings, err = r.readSiblings(ctx, s)
	return err
}

// prepare turns the spec into a revision, or returns the previous result if no input has changed.
func (r *Reconciler) prepare(ctx context.Context, s *delivery.Snapshot, previous *preparedSpec) (*preparedSpec, error) {
	bar := s.Bar
	podSecurity, err := world.PodSecurity(ctx, r.Client, bar.Namespace)
	if err != nil {
		return nil, err
	}
	configMaps, err := world.ConfigMaps(ctx, r.Client, bar.Namespace)
	if err != nil {
		return nil, err
	}
	inputs := func(refs sets.Set[string]) string {
		return fmt.Sprint(bar.Generation, " ", podSecurity, versions(configMaps, refs))
	}
	if previous != nil && previous.inputs == inputs(previous.refs) {
		return previous, nil
	}

	rev := render.RevisionFor(&bar.Spec, configMaps, s.Knows)
	refs := rev.Inputs()
	if refs.Len() > 0 {
		// A ConfigMap applied together with the Bar may not be in the cache yet, and going without
		// it would restart the pods twice. The result is not kept for good until the cache agrees.
		if configMaps, err = world.ConfigMaps(ctx, r.Live, bar.Namespace); err != nil {
			return &preparedSpec{catalog: delivery.NewCatalog(bar, rev, podSecurity), stall: hubError(err)}, err
		}
		rev = render.RevisionFor(&bar.Spec, configMaps, s.Knows)
	}
	return &preparedSpec{
		inputs:  inputs(refs),
		refs:    refs,
		catalog: delivery.NewCatalog(bar, rev, podSecurity),
		stall:   delivery.Check(bar, rev, s.History, configMaps),
	}, nil
}

func versions(configMaps []corev1.ConfigMap, refs sets.Set[string]) []string {
	var all []string
	for _, cm := range configMaps {
		if refs.Has(cm.Name) {
			all = append(all, cm.Name+"@"+cm.ResourceVersion)
		}
	}
	slices.Sort(all)
	return all
}

// deletionCheckInterval is how long rendering goes on before it looks whether it is still wanted.
const deletionCheckInterval = 100 * time.Millisecond

// deletionWatch tells a long rendering that its Bar has been deleted. An edit does not end one, or
// under a stream of edits none would ever be finished.
type deletionWatch struct {
	reconciler *Reconciler
	bar        *api.Bar
	due        time.Time
	// seen is true once deleted has said yes.
	seen bool
}

func (w *deletionWatch) deleted(ctx context.Context) bool {
	now := w.reconciler.Clock.Now()
	if w.seen || now.Before(w.due) {
		return w.seen
	}
	w.due = now.Add(deletionCheckInterval)
	current := &api.Bar{}
	err := w.reconciler.Client.Get(ctx, client.ObjectKeyFromObject(w.bar), current, client.UnsafeDisableDeepCopy)
	w.seen = apierrors.IsNotFound(err) || err == nil && current.DeletionTimestamp != nil
	return w.seen
}
