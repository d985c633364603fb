package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// handover is how long another hub replica may take to pick up a leader Lease that has run out.
const handover = 5 * time.Second

// Input is all that a Snapshot is made from. Bars, Ingresses and Works must be those of the same namespaces.
type Input struct {
	Bars      []api.Bar
	Ingresses []networkingv1.Ingress
	// Works need no manifests.
	Works []api.BarWork
	// Clusters come from targets.NewClusters.
	Clusters map[string]*targets.Cluster
	// Selection is nil if it was not read.
	Selection *Selection
	// Bases, by Bar, are needed only for those that the hub may be holding a change of.
	Bases map[types.NamespacedName]Basis
	// Heartbeats are the agents' Leases.
	Heartbeats []coordinationv1.Lease
	// Leader is the hub controller's Lease: empty if it does not exist, and nil if it was not read.
	Leader *coordinationv1.Lease
	Gaps   []Gap
	// Lost is why the connection that the rest came over is down, if it is.
	Lost error
	Now  time.Time

	// held are further works, which a watch or a list already has in memory. A copy of each would be large.
	held []*api.BarWork
	// overview is true if the works of Bars that exist may have been left out.
	overview bool
}

// allWorks returns Works and held.
func (in *Input) allWorks() []*api.BarWork {
	if len(in.Works) == 0 {
		return in.held
	}
	all := make([]*api.BarWork, 0, len(in.Works)+len(in.held))
	for i := range in.Works {
		all = append(all, &in.Works[i])
	}
	return append(all, in.held...)
}

func (in *Input) lacks(part Part) bool { return (&Snapshot{Gaps: in.Gaps}).Lacks(part) }

// Build makes a Snapshot. It does not change its input.
func Build(in *Input) *Snapshot {
	s := &Snapshot{Time: in.Now, Stale: staleness(in), Gaps: in.Gaps, Bars: make([]Bar, 0, len(in.Bars))}
	works := map[api.Source]work.Set{}
	clusters := in.Clusters
	if in.overview || s.Lacks(PartRows) || s.Lacks(PartClusters) {
		clusters = nil
	}
	for _, w := range in.allWorks() {
		// The hub finds a BarWork by its name, so one under another name is nobody's.
		if w.Name == w.Spec.Source.WorkName() {
			if works[w.Spec.Source] == nil {
				works[w.Spec.Source] = work.Set{}
			}
			works[w.Spec.Source][w.Namespace] = w
		}
	}
	for i := range in.Bars {
		source := api.Source{Kind: api.SourceBar, Namespace: in.Bars[i].Namespace, Name: in.Bars[i].Name}
		e := &evidence{
			now: in.Now,
			bar: &in.Bars[i], works: works[source], clusters: clusters, selection: in.Selection,
			basis: in.Bases[types.NamespacedName{Namespace: source.Namespace, Name: source.Name}],
		}
		b := newBar(e, s.Stale)
		b.addReplicas(e, in.Clusters, s.Stale)
		b.StrayPorts = render.StrayPorts(&in.Bars[i])
		s.Bars = append(s.Bars, b)
		delete(works, source)
	}
	for i := range in.Ingresses {
		if ingress := &in.Ingresses[i]; render.IsManaged(ingress) {
			delete(works, api.Source{Kind: api.SourceIngress, Namespace: ingress.Namespace, Name: ingress.Name})
		}
	}
	if s.Lacks(PartIngresses) {
		maps.DeleteFunc(works, func(source api.Source, _ work.Set) bool { return source.Kind == api.SourceIngress })
	}
	slices.SortFunc(s.Bars, func(a, b Bar) int { return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name)) })
	s.Gaps = slices.DeleteFunc(slices.Clone(s.Gaps), func(gap Gap) bool { return s.loseNothingBy(gap.Part, clusters != nil) })
	s.Clusters, s.Orphans = newClusters(in, s), newOrphans(works, in.Clusters)
	return s
}

// loseNothingBy reports whether the Bars would show no more if a part of the selection had been read.
func (s *Snapshot) loseNothingBy(part Part, hasRows bool) bool {
	if part != PartSets && part != PartPlacements {
		return false
	}
	incomplete := func(b Bar) bool { return b.Unlisted > 0 || len(b.Unplaced) > 0 }
	return !hasRows || !slices.ContainsFunc(s.Bars, incomplete)
}

func staleness(in *Input) *Notice {
	if in.Lost != nil {
		return &Notice{ReasonConnectionLost, in.Lost.Error()}
	}
	if in.Leader == nil {
		return nil
	}
	const effect = ", so no status is current: see `kubectl get pods --namespace " + hubNamespace + "`"
	lease := &in.Leader.Spec
	if lease.RenewTime == nil {
		return &Notice{ReasonHubStopped, "no hub controller holds the leader Lease" + effect}
	}
	if in.Now.Sub(lease.RenewTime.Time) > time.Duration(ptr.Deref(lease.LeaseDurationSeconds, 0))*time.Second+handover {
		return &Notice{ReasonHubStopped, "no hub controller has held the leader Lease since " + lease.RenewTime.UTC().Format(time.RFC3339) + effect}
	}
	return nil
}

func newClusters(in *Input, s *Snapshot) []Cluster {
	all := make([]Cluster, len(in.Clusters))
	byName := make(map[string]*Cluster, len(all))
	for i, name := range slices.Sorted(maps.Keys(in.Clusters)) {
		c := in.Clusters[name]
		all[i] = Cluster{
			Name: name, Labels: c.Labels, HasAddon: c.HasAddon, Connected: c.Connected, Reason: c.Reason, Message: c.Message,
			Drained: c.Drained(), Compliance: api.Compliant, Bars: map[api.Compliance]int{},
		}
		if c.Connected && s.Stale != nil {
			all[i].Connected, all[i].Reason, all[i].Message = false, s.Stale.Reason, s.Stale.Message
		}
		if !all[i].Connected || in.overview || s.Lacks(PartRows) {
			all[i].Compliance = api.Unknown
		}
		byName[name] = &all[i]
	}
	for i := range in.Heartbeats {
		if lease, c := &in.Heartbeats[i], byName[in.Heartbeats[i].Namespace]; c != nil && lease.Name == api.HeartbeatLease {
			c.AgentVersion, c.LastHeard = lease.Annotations[api.AnnotationVersion], ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{}).Time
		}
	}
	for i := range s.Bars {
		for _, row := range s.Bars[i].Rows {
			if c := byName[row.Cluster]; c != nil && row.Counted {
				c.Bars[row.Compliance]++
				if c.Connected && summary.Severity(row.Compliance) > summary.Severity(c.Compliance) {
					c.Compliance = row.Compliance
				}
			}
		}
	}
	return all
}

func newOrphans(works map[api.Source]work.Set, clusters map[string]*targets.Cluster) []Orphan {
	orphans := []Orphan{}
	for _, set := range works {
		for name, w := range set {
			if !work.Answered(w, api.OutcomeRemoved) {
				orphans = append(orphans, NewOrphan(w, clusters[name]))
			}
		}
	}
	slices.SortFunc(orphans, func(a, b Orphan) int {
		return cmp.Or(cmp.Compare(a.Source.Namespace, b.Source.Namespace), cmp.Compare(a.Source.Kind, b.Source.Kind),
			cmp.Compare(a.Source.Name, b.Source.Name), cmp.Compare(a.Cluster, b.Cluster))
	})
	return orphans
}

// NewOrphan describes a BarWork whose source is gone. c is nil if its cluster is not known.
func NewOrphan(w *api.BarWork, c *targets.Cluster) Orphan {
	o := Orphan{Source: w.Spec.Source, Cluster: w.Namespace, State: w.Spec.State, Order: w.Spec.State, Revision: w.Spec.Revision}
	switch report := summary.Report(w); {
	case w.Spec.State == api.StatePresent:
		o.Prunable, o.Order, o.Message = true, w.Spec.Order(w.Spec.DeletionPolicy), "left as it is: its "+string(o.Source.Kind)+" is gone, and no removal was ordered"
	case c != nil && !c.Connected:
		o.Message = "the order waits for the cluster: " + c.Message
	case report != nil && (report.Outcome == api.OutcomeRefused || report.Outcome == api.OutcomeFailed):
		o.Prunable, o.Message = report.Reason == api.ReasonStaleOrder, report.Reason+": "+report.Message
	default:
		o.Message = "the order is being carried out"
	}
	return o
}

// Advice is the orphan's message, with what to do if it waits for a person.
func (o *Orphan) Advice() string {
	switch {
	case !o.Prunable:
		return o.Message
	case o.Source.Kind == api.SourceIngress:
		return fmt.Sprintf("%s; create it again with class %s, or run `barkeep prune --namespace %s`", o.Message, api.IngressClass, o.Source.Namespace)
	}
	return fmt.Sprintf("%s; create the Bar again, or run `barkeep prune %s --namespace %s`", o.Message, o.Source.Name, o.Source.Namespace)
}
