package fleet

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/internal/spread"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/world"
	"github.com/barkeep-dev/barkeep/internal/features"
)

const (
	// basisLifetime is how long a watch keeps a Basis before it reads it again.
	basisLifetime = 5 * time.Second
	// renderingLifetime is how long it keeps renderings. They never go stale, but may fall out of use.
	renderingLifetime = 30 * time.Minute
)

// Basis is what it takes to tell which of a Bar's clusters the hub is holding a change back from.
// Each part is nil if it was not read.
type Basis struct {
	// Revision is the rollout's.
	Revision *render.Revision
	// PodSecurity is the level that the Bar's namespace enforces.
	PodSecurity *string
	// Features are what each cluster's agent can read.
	Features map[string][]api.Feature

	// renderers, by Pod Security level, spare the Snapshots of a watch from rendering a large Bar each anew.
	renderers map[string]*render.Renderer
}

// mayWithhold reports whether a cluster that holds the rollout's revision still waits for a
// change, or a target may have a verdict that takes a rendering. Only then does a reader render.
func mayWithhold(bar *api.Bar) bool {
	ready, state := observedReady(bar), &bar.Status.Rollout.RolloutState
	switch counts := countsOf(bar); {
	case ready == nil || state.Revision == "" || bar.DeletionTimestamp != nil:
		return false
	case ready.Status == metav1.ConditionTrue:
		return counts.Pinned > 0 && bar.Status.Withheld > 0
	case counts.AwaitingWindow+counts.Pinned > 0:
		return true
	}
	unnamed := func(p api.Problem) bool {
		return planned(p) && standingOf(p.Reason) == delivery.Target && int(p.Count) > len(p.Clusters)
	}
	return bar.Status.Withheld > 0 || slices.ContainsFunc(bar.Status.Problems, unnamed)
}

func hasProblem(bar *api.Bar, reason string) bool {
	return slices.ContainsFunc(bar.Status.Problems, func(p api.Problem) bool { return p.Reason == reason })
}

// compare marks the targets that lack what the rollout's revision renders to for them. It reports
// whether the reader has that revision.
func (e *evidence) compare(marks Marks) bool {
	content := e.content()
	if content == nil {
		return false
	}
	holdOf, renderers := delivery.Comparer(e.bar, e.now), e.basis.renderers
	holdIfOpen := delivery.Comparer(withoutWindows(e.bar), e.now)
	if renderers == nil {
		renderers = map[string]*render.Renderer{}
	}
	for name, c := range e.clusters {
		mark, marked := marks[name]
		if !c.HasAddon || mark.Reason != "" || !marked && !e.holds(name) {
			continue
		}
		slot := delivery.Slot{Cluster: e.withFeatures(c), Has: e.works[name]}
		level := e.levelFor(slot.Has)
		if renderers[level] == nil {
			renderers[level] = render.NewRenderer(e.bar, content, level)
		}
		renderer, status := renderers[level], &e.bar.Status
		out := renderer.Output(delivery.Variant(e.bar, renderer, c, status.Rollout.Restart, spread.Find(status.Spread, name), slot.Has))
		hold := e.holdUnderWindows(slot,
			func(s *delivery.Slot) delivery.Hold { return holdOf(s, out) },
			func(s *delivery.Slot) delivery.Hold { return holdIfOpen(s, out) })
		if hold.Check == delivery.CheckTurn && (e.bar.Spec.Rollout == nil || hasProblem(e.bar, api.ReasonSendFailed)) {
			hold.Message = "a change has not been sent yet"
		}
		current := slot.Has != nil && slot.Has.Spec.Revision == e.bar.Status.Rollout.Revision
		// A cluster on another revision, or on none, shows that it waits without a mark.
		if hold.Reason != "" && (current || hold.Reason != api.ReasonWaiting) {
			marks[name] = Notice{hold.Reason, hold.Message}
		}
	}
	return true
}

// content returns the rollout's revision, or nil. One without synced ConfigMaps may be the spec's own.
func (e *evidence) content() *render.Revision {
	if e.basis.Revision != nil {
		return e.basis.Revision
	}
	hash := e.bar.Status.Rollout.Revision
	if r := render.RevisionFor(&e.bar.Spec, nil, func(other string) bool { return other == hash }); r.Hash() == hash {
		return r
	}
	return nil
}

// levelFor returns the namespace's Pod Security level, or else the one in a BarWork, which may be nil.
func (e *evidence) levelFor(w *api.BarWork) string {
	switch {
	case e.basis.PodSecurity != nil:
		return *e.basis.PodSecurity
	case w != nil:
		return w.Spec.PodSecurity
	}
	return ""
}

// withFeatures returns a cluster with its agent's features. An agent is never called too old unread.
func (e *evidence) withFeatures(c *targets.Cluster) *targets.Cluster {
	described := *c
	described.Features = e.basis.Features[c.Name]
	if e.basis.Features == nil {
		described.Features = features.All()
	}
	return &described
}

// readBasis reads as much of a Bar's Basis as it needs and the reader may.
func readBasis(ctx context.Context, reader client.Reader, bar *api.Bar, clusters map[string]*targets.Cluster) (Basis, error) {
	var basis Basis
	if !mayWithhold(bar) {
		return basis, nil
	}
	basis.renderers = map[string]*render.Renderer{}
	history, err := revision.List(ctx, reader, bar)
	if unexcused(err) {
		return basis, err
	}
	if entry := history.Find(bar.Status.Rollout.Revision); entry != nil {
		basis.Revision, _ = entry.Decode() // One that is damaged is as good as unread.
	}
	if level, err := world.PodSecurity(ctx, reader, bar.Namespace); err == nil {
		basis.PodSecurity = &level
	} else if unexcused(err) {
		return basis, err
	}
	if hasProblem(bar, api.ReasonAgentTooOld) {
		if basis.Features, err = readFeatures(ctx, reader, clusters); unexcused(err) {
			return basis, err
		}
	}
	return basis, nil
}

// readFeatures leaves the clusters as they are, since earlier Snapshots share them.
func readFeatures(ctx context.Context, reader client.Reader, clusters map[string]*targets.Cluster) (map[string][]api.Feature, error) {
	blanks := make(map[string]*targets.Cluster, len(clusters))
	for name := range clusters {
		blanks[name] = &targets.Cluster{}
	}
	if err := world.Features(ctx, reader, blanks); err != nil {
		return nil, err
	}
	all := make(map[string][]api.Feature, len(blanks))
	for name, c := range blanks {
		all[name] = c.Features
	}
	return all, nil
}

func unexcused(err error) bool {
	return err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err)
}

// keepRenderers gives a Basis the renderers of the earlier ones with the same key.
func (b *Basis) keepRenderers(recent *cache.Expiring, key any) {
	type renderersOf struct{ basis any }
	if kept, found := recent.Get(renderersOf{key}); found {
		b.renderers = kept.(map[string]*render.Renderer)
		return
	}
	recent.Set(renderersOf{key}, b.renderers, renderingLifetime)
}

// addBases reads the Basis of each Bar that needs one, unless it is among the recent ones.
func (in *Input) addBases(ctx context.Context, reader client.Reader, recent *cache.Expiring) error {
	type version struct {
		bar        client.ObjectKey
		uid        types.UID
		generation int64
		revision   string
		tooOld     bool
	}
	if in.lacks(PartRows) || in.lacks(PartClusters) {
		return nil
	}
	bases := make([]Basis, len(in.Bars))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for i := range in.Bars {
		bar := &in.Bars[i]
		if !mayWithhold(bar) {
			continue
		}
		key := version{
			client.ObjectKeyFromObject(bar), bar.UID, bar.Generation, bar.Status.Rollout.Revision,
			hasProblem(bar, api.ReasonAgentTooOld),
		}
		if basis, kept := recent.Get(key); kept {
			bases[i] = basis.(Basis)
			continue
		}
		group.Go(func() (err error) {
			if bases[i], err = readBasis(ctx, reader, bar, in.Clusters); err == nil {
				bases[i].keepRenderers(recent, key)
				recent.Set(key, bases[i], basisLifetime)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	in.Bases = make(map[client.ObjectKey]Basis, len(bases))
	for i := range bases {
		in.Bases[client.ObjectKeyFromObject(&in.Bars[i])] = bases[i]
	}
	return nil
}
