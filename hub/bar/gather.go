package bar

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/hub/world"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// memory is what is kept of a Bar between reconciles. Losing it costs time, never safety.
type memory struct {
	uid types.UID
	// synced is true once this process has seen the Bar's BarWorks.
	synced          bool
	desired         *desired
	deselectedSince map[string]time.Time
	// confirmed are the held removals that a person has confirmed and that are not yet ordered.
	confirmed sets.Set[string]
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

// desired is a Bar's spec as a revision, with all that has been rendered since the spec last changed.
type desired struct {
	// inputs identifies the versions of all that it was made from.
	inputs      string
	revision    *render.Revision
	hash        string
	stall       summary.Cause
	podSecurity string
	renderers   map[string]*render.Renderer
}

// snapshot is all that one reconcile knows.
type snapshot struct {
	bar *api.Bar
	*desired
	history   revision.History
	world     *targets.World
	works     work.Set
	timing    targets.Timing
	confirmed sets.Set[string]
	// recorded is true once this reconcile has made sure that the revision is stored.
	recorded bool
}

func (r *Reconciler) gather(ctx context.Context, bar *api.Bar, m *memory) (*snapshot, error) {
	s := &snapshot{bar: bar, confirmed: m.confirmed, timing: targets.Timing{
		Now: r.Clock.Now(), Delay: r.RemovalDelay, Calm: r.Liveness.Calm(), Since: m.deselectedSince, Heard: r.Liveness.Heard,
	}}
	list := r.Works.List
	if !m.synced && bar.Spec.Rollout != nil && rollout.UnderWay(&bar.Status.Rollout.RolloutState) {
		list = r.Works.ListLive // The budgets must count what the last leader sent.
	}
	var err error
	if s.works, err = list(ctx, sourceOf(bar)); err != nil {
		return nil, err
	}
	m.synced = true
	if s.world, err = world.Read(ctx, r.Client, bar); err != nil {
		return nil, err
	}
	if s.history, err = r.history(ctx, bar); err != nil {
		return nil, err
	}
	if s.desired, err = r.desire(ctx, bar, s.history, m.desired); err != nil {
		return nil, err
	}
	m.desired = s.desired
	return s, nil
}

// history returns the Bar's revisions, from the API server if the cache lacks one that status names.
func (r *Reconciler) history(ctx context.Context, bar *api.Bar) (revision.History, error) {
	history, err := revision.List(ctx, r.Client, bar)
	missing := func(hash string) bool { return hash != "" && history.Find(hash) == nil }
	if state := bar.Status.Rollout; err == nil && (missing(state.SpecRevision) || missing(state.LastGoodRevision)) {
		return revision.List(ctx, r.Live, bar)
	}
	return history, err
}

// desire turns the spec into a revision, or returns the previous result if no input has changed.
func (r *Reconciler) desire(ctx context.Context, bar *api.Bar, history revision.History, previous *desired) (*desired, error) {
	podSecurity, err := world.PodSecurity(ctx, r.Client, bar.Namespace)
	if err != nil {
		return nil, err
	}
	configMaps, err := world.ConfigMaps(ctx, r.Client, bar.Namespace)
	if err != nil {
		return nil, err
	}
	rev := render.NewRevision(&bar.Spec, configMaps)
	refs := rev.ConfigMapRefs()
	inputs := fmt.Sprint(bar.Generation, " ", podSecurity, versions(configMaps, refs))
	if previous != nil && previous.inputs == inputs {
		return previous, nil
	}
	if refs.Len() > 0 {
		// A ConfigMap applied together with the Bar may not be in the cache yet, and going without
		// it would restart the pods twice. The result is not kept for good until the cache agrees.
		if configMaps, err = world.ConfigMaps(ctx, r.Live, bar.Namespace); err != nil {
			return nil, err
		}
		rev = render.NewRevision(&bar.Spec, configMaps)
		inputs = fmt.Sprint(bar.Generation, " ", podSecurity, versions(configMaps, refs))
	}
	return &desired{
		inputs: inputs, revision: rev, hash: rev.Hash(), podSecurity: podSecurity,
		stall:     check(bar, rev, history, configMaps),
		renderers: map[string]*render.Renderer{},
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

// check returns why a revision must not be sent, if there is a reason.
func check(bar *api.Bar, rev *render.Revision, history revision.History, configMaps []corev1.ConfigMap) summary.Cause {
	if err := render.Validate(bar, rev); err != nil {
		return summary.Cause{Reason: api.ReasonInvalidSpec, Message: err.Error()}
	}
	entry := history.Find(bar.Status.Rollout.SpecRevision)
	if entry == nil || rev.ConfigMapRefs().Len() == 0 {
		return summary.Cause{}
	}
	if earlier, err := entry.Decode(); err == nil {
		if lost := rev.LostConfigMaps(earlier, configMaps); len(lost) > 0 {
			return summary.Cause{Reason: api.ReasonConfigMapMissing, Message: fmt.Sprintf(
				"ConfigMap %s is gone or has lost its label: restore it with %s=true, or label it false to use the clusters' own",
				text.Names(lost), api.LabelSync)}
		}
	}
	return summary.Cause{}
}

// renderer returns the renderer of the spec's revision or a stored one, or nil if there is no such revision.
func (s *snapshot) renderer(hash string) *render.Renderer {
	entry := s.history.Find(hash)
	if hash != s.hash && entry == nil {
		return nil
	}
	if s.renderers[hash] == nil {
		rev := s.revision
		if hash != s.hash {
			var err error
			if rev, err = entry.Decode(); err != nil {
				return nil
			}
		}
		s.renderers[hash] = render.NewRenderer(s.bar.DeepCopy(), rev, s.podSecurity)
	}
	return s.renderers[hash]
}

// output returns a revision as rendered for a cluster, or nil if there is no such revision.
func (s *snapshot) output(hash string, c *targets.Cluster) *render.Output {
	if renderer := s.renderer(hash); renderer != nil {
		return renderer.For(c.Name, c.Labels)
	}
	return nil
}

// holders returns the clusters that have the addon and hold the Bar.
func (s *snapshot) holders() targets.Holders {
	holders := targets.Holders{}
	for name, w := range s.works {
		if c := s.world.Clusters[name]; c != nil && c.HasAddon && w.Spec.State == api.StatePresent {
			holders[name] = w.Annotations[api.AnnotationClusterSet]
		}
	}
	return holders
}

func (s *snapshot) revisionsInUse() sets.Set[string] {
	state := &s.bar.Status.Rollout
	inUse := sets.New(state.SpecRevision, state.Revision, state.LastGoodRevision, state.BlockedRevision)
	for _, w := range s.works {
		inUse.Insert(w.Spec.Revision)
	}
	return inUse
}
