package history

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/faults/proxy"
)

// levelOf returns the level of a grant, which may be nil. Tests grant one set.
func levelOf(grant *api.BarGrant) api.GrantLevel {
	if grant == nil || len(grant.Spec.ClusterSets) == 0 {
		return api.LevelNone
	}
	return grant.Spec.ClusterSets[0].Level
}

// walls holds what reaches each cluster against the namespace's sets and its grant.
type walls struct {
	// raised counts how often each work's level has gone up to Cluster. Each time takes a new grant.
	raised map[destination]int
}

// destination is one Bar, or hub Ingress, on one cluster.
type destination struct{ cluster, source string }

func destinationOf(work *api.BarWork) destination {
	return destination{work.Namespace, work.Spec.Source.Name}
}

func newWalls() *walls { return &walls{map[destination]int{}} }

func (w *walls) see(s *applications, e Event) (Check, string) {
	if before, after := s.newSpec(e); after != nil {
		return Walls, w.sent(s, before, after)
	}
	if _, isRecord := e.Object.(*api.AppliedBar); isRecord || e.Cluster == Hub || e.ByHand {
		return "", ""
	}
	on, p := s.sites[e.Cluster], partOf(e.Object)
	intrudes := !on.invited && on.objects[p.ref()] == nil
	applied := on.applied[e.Object.GetLabels()[api.LabelBar]]
	switch {
	case intrudes && p.kind == kindSecret:
		return Secrecy, "a Secret is on a cluster that it is not meant for"
	case intrudes:
		return Walls, "an object is on a cluster that it is not meant for"
	case e.Object.GetNamespace() == s.namespace:
	case s.grants == 0:
		return Walls, "an object outside the namespace was written with no grant"
	case applied != nil && current(applied) && applied.Spec.Level != api.LevelCluster:
		return Walls, "an object outside the namespace was written after the agent had learnt of the revocation"
	}
	return "", ""
}

func (w *walls) sent(s *applications, before, after *api.BarWork) string {
	if !s.sites[after.Namespace].invited {
		return "a work was sent to a cluster that it is not meant for"
	}
	if after.Spec.Level != api.LevelCluster {
		return ""
	}
	if before != nil && before.Spec.Level != api.LevelCluster {
		w.raised[destinationOf(after)]++
	}
	if s.grants < max(w.raised[destinationOf(after)], 1) {
		return "a work got the level Cluster with no grant behind it"
	}
	return ""
}

// aboveGrant returns where a revocation has not arrived.
func (s *applications) aboveGrant() []string {
	var wrong []string
	for name, on := range s.sites {
		for bar, applied := range on.applied {
			if applied.Spec.Level == api.LevelCluster && levelOf(s.grant) != api.LevelCluster {
				wrong = append(wrong, fmt.Sprintf("%s still runs %s at the level Cluster", name, bar))
			}
		}
	}
	return wrong
}

// judgeWrites checks every write that was attempted, so also those of kinds that are not recorded, such as Events.
func (s *applications) judgeWrites(writes []proxy.Request) []Violation {
	var found []Violation
	for _, r := range writes {
		on := s.sites[r.To]
		delivers := on != nil && on.invited && r.Resource == "secrets" && r.Namespace == s.namespace
		if r.Reveals && !delivers {
			found = append(found, Violation{Secrecy, fmt.Sprintf("a value can be read in `%s`", r)})
		}
		if wrong := s.trespass(r); wrong != "" {
			found = append(found, Violation{Walls, fmt.Sprintf("%s: `%s`", wrong, r)})
		}
	}
	return found
}

// ownResources are those that an agent writes for itself, outside any tenant's namespace.
var ownResources = []string{"appliedbars", "appliedbars/status", "namespaces", "events"}

func (s *applications) trespass(r proxy.Request) string {
	clusterWide := r.As == api.LevelCluster.User()
	switch {
	case r.From == Hub:
	case r.To == Hub && r.Namespace != r.From:
		return "an agent wrote outside its own namespace on the hub"
	case r.To == Hub, r.Tenant == "":
	case clusterWide && s.grants == 0:
		return "an agent took the level Cluster with no grant"
	case !clusterWide && r.Namespace != s.namespace && !slices.Contains(ownResources, r.Resource):
		return "an agent wrote outside the namespace, and not at the level Cluster"
	}
	return ""
}

// judgeOldAgents objects to a work with a field that release 0.1 lacks, for a cluster whose agent has no features.
func judgeOldAgents(s *applications, e Event) (Check, string) {
	_, work := s.newSpec(e)
	if work == nil || !s.sites[work.Namespace].oldAgent {
		return "", ""
	}
	spec := work.Spec
	readable := api.WorkSpec{
		Source: spec.Source, State: spec.State, IssuedAt: spec.IssuedAt, Hash: spec.Hash, Revision: spec.Revision,
		Manifests: spec.Manifests, PodSecurity: spec.PodSecurity, RemediationAction: spec.RemediationAction,
		ConflictPolicy: spec.ConflictPolicy, DeletionPolicy: spec.DeletionPolicy, UninstallPolicy: spec.UninstallPolicy,
	}
	if !equality.Semantic.DeepEqual(spec, readable) {
		return OldAgents, "the work needs a newer agent"
	}
	return "", ""
}
