package preview

import (
	"bytes"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// This file says which Secrets start or stop travelling. It compares renderings and labels, and never envelopes.

// needs returns the Secrets that may travel with an output, which may be nil.
func (s *sources) needs(out *render.Output) []render.SecretNeed {
	if out == nil {
		return nil
	}
	needs := slices.Clone(out.Secrets)
	for _, service := range out.Services {
		for _, name := range s.certificates[service] {
			ref := api.SecretRef{Name: name}
			if out.Spec.RemediationAction != api.Inform && !slices.Contains(out.EmptySecrets, ref.ObjectRef()) {
				needs = append(needs, render.SecretNeed{SecretRef: ref, Why: render.Routed})
			}
		}
	}
	return render.SortNeeds(needs)
}

// travels reports whether a Secret travels now. One that is listed is taken to, unless it is known not to.
func (s *sources) travels(need render.SecretNeed) bool {
	return s.before.Has(need.Name) || need.Why == render.Listed && !s.complete
}

// willTravel is travels for after the edit.
func (s *sources) willTravel(need render.SecretNeed) bool {
	return s.after.Has(need.Name) || need.Why == render.Listed && !s.complete && !s.before.Has(need.Name)
}

func among(needs []render.SecretNeed, ref api.SecretRef) bool {
	return slices.ContainsFunc(needs, func(need render.SecretNeed) bool { return need.SecretRef == ref })
}

// effects returns what happens to the Secrets of a cluster that goes from one output, or nil, to another.
func (s *sources) effects(earlier, next *render.Output, manifests []*manifest) (all []Object) {
	was, will := s.needs(earlier), s.needs(next)
	add := func(need render.SecretNeed, action Action, note string) {
		all = append(all, Object{ObjectRef: need.ObjectRef(), Action: action, Note: note})
	}
	for _, need := range will {
		keys, changed := s.changed[need.Name]
		travelled := slices.ContainsFunc(was, func(old render.SecretNeed) bool {
			return old.SecretRef == need.SecretRef && s.travels(old)
		})
		switch travels := s.willTravel(need); {
		case travels && s.refusals[need.Name] != "":
			add(need, Keep, "the hub cannot send it, so what the cluster has stays")
		case travels && !travelled:
			add(need, Create, "it starts to travel")
		case travelled && !travels:
			add(need, Keep, "it stops travelling, and the cluster keeps its last value")
		case travels && changed && len(keys) == 0:
			add(need, Update, "its labels or annotations change, which is rolled out like a new value")
		case travels && changed:
			add(need, Update, "a new value of "+text.Names(keys))
			reads := func(m *manifest) bool { return m.restartsFor(need.SecretRef, keys) }
			all[len(all)-1].RestartsPods = next.Spec.RemediationAction != api.Inform && slices.ContainsFunc(manifests, reads)
		}
	}
	for _, need := range was {
		if s.travels(need) && !among(will, need.SecretRef) {
			add(need, Delete, "it stops travelling, and goes once no pod or other Bar needs it, unless it is marked to be kept")
		}
	}
	return all
}

// restartsFor reports whether a workload's pods are replaced when some keys of a Secret get other values.
func (m *manifest) restartsFor(ref api.SecretRef, keys []string) bool {
	if m.traits.Change != kinds.ReplacesPods || m.Namespace != ref.Namespace {
		return false
	}
	workload, err := kinds.Decode(m.raw)
	strategy, _, _ := unstructured.NestedString(m.fields(), "spec", "updateStrategy", "type")
	return err == nil && strategy != "OnDelete" && slices.ContainsFunc(kinds.SecretUses(workload), func(use kinds.SecretUse) bool {
		return use.Name == ref.Name && use.Read && (len(use.Keys) == 0 || sets.New(use.Keys...).HasAny(keys...))
	})
}

// mayUseEdited reports whether the input changes a Secret that the Bar may carry. It errs towards yes.
func (e *edit) mayUseEdited() bool {
	edited := e.sources.edited()
	if edited.Len() == 0 {
		return false
	}
	content := canonical.JSON([]any{e.revision, e.after.Status.Secrets, slices.Collect(maps.Values(e.sources.certificates))})
	return slices.ContainsFunc(edited.UnsortedList(), func(name string) bool {
		return bytes.Contains(content, []byte(`"`+name+`"`))
	})
}

// outputOf renders a revision for a cluster. It may return nil.
type outputOf func(c *targets.Cluster, revision string) *render.Output

// earlierOutputs renders what a cluster holds, or failing that what the Bar now asks for. It gives nil
// where that cannot matter to any Secret.
func (e *edit) earlierOutputs(plan *delivery.Plan) outputOf {
	earlier := sync.OnceValue(func() *delivery.Plan { return e.plan(e.before, e.earlier, nil, nil) })
	return func(c *targets.Cluster, revision string) *render.Output {
		if e.sources.complete && e.sources.before.Len() == 0 {
			return nil
		}
		r := plan.Render(revision, c)
		if r == nil && e.before != nil {
			r = earlier().Render(earlier().Rollout.Revision, c)
		}
		if r == nil {
			return nil
		}
		return r.Output
	}
}

// cargo is the Secrets that an edit leaves a Bar with, on any cluster.
type cargo struct {
	// travelling go to the clusters, and absent are listed but cannot. Of unseen, the user may not read which is so.
	travelling, absent, unseen sets.Set[string]
	// clusters are those that get any.
	clusters []string
	// keyless has a warning for each key that pods need and a Secret lacks.
	keyless sets.Set[string]
}

func newCargo() cargo {
	return cargo{travelling: sets.New[string](), absent: sets.New[string](), unseen: sets.New[string](), keyless: sets.New[string]()}
}

// load takes in a cluster that goes from one output, or nil, to another. It returns the Secrets that travel there.
func (c *cargo) load(s *sources, cluster string, earlier, next *render.Output) (refs []api.ObjectRef) {
	was := s.needs(earlier)
	for _, need := range s.needs(next) {
		switch {
		case s.willTravel(need):
			c.travelling.Insert(need.Name)
			refs = append(refs, need.ObjectRef())
		case need.Why == render.Listed:
			c.absent.Insert(need.Name)
		case !s.complete && !among(was, need.SecretRef):
			c.unseen.Insert(need.Name)
		}
	}
	if len(refs) > 0 {
		c.clusters = append(c.clusters, cluster)
	}
	return refs
}

// noteSecrets says what keeps a Bar's Secrets from travelling.
func (e *edit) noteSecrets(out *Bar, c *cargo) {
	granted, known := e.secretsGranted()
	if needed := sets.List(c.travelling.Union(c.absent)); len(needed) > 0 && !granted {
		need := Need{
			Level: api.LevelNone, Secrets: true, Clusters: c.clusters, Unverified: !known,
			Command: api.GrantCommand(out.Namespace, "", api.LevelNone) + " --secrets",
		}
		for _, name := range needed {
			need.Objects = append(need.Objects, api.SecretRef{Name: name}.ObjectRef())
		}
		out.Needs = append(out.Needs, need)
	}
	if c.absent.Len() > 0 {
		out.notef("the Bar stalls until Secret %s is on the hub with the label %s=true", list(sets.List(c.absent)), api.LabelSync)
	}
	for _, name := range sets.List(c.travelling) {
		if refusal := e.sources.refusals[name]; refusal != "" {
			out.notef("the Bar stalls: %s", refusal)
		}
	}
	for _, warning := range sets.List(c.keyless) {
		out.notef("%s", warning)
	}
	e.noteSharing(out)
	if c.unseen.Len() > 0 && (granted || !known) {
		out.notef("Secret %s travels too if the hub has it with the label %s=true, which you may not read",
			list(sets.List(c.unseen)), api.LabelSync)
	}
}

// secretsGranted reports whether the hub may read the namespace's Secrets, and whether that can be told.
func (e *edit) secretsGranted() (granted, known bool) {
	switch {
	case delivery.StallOf(e.after).Reason == api.ReasonSecretsNotGranted:
		return false, true // The hub's word also covers the RoleBinding.
	case e.world != nil && !e.world.GrantUnknown:
		return e.world.Grant != nil && e.world.Grant.Spec.Secrets, true
	}
	return e.sources.travelling, e.sources.travelling
}

// changesSecrets reports whether anything would happen to a Secret.
func (b *Bar) changesSecrets() bool {
	return slices.ContainsFunc(b.Groups, func(g Group) bool {
		return slices.ContainsFunc(g.Objects, func(obj Object) bool { return kinds.Is(obj.ObjectRef, kinds.Secret) })
	})
}
