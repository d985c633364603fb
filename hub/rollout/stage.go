package rollout

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// stage is a stage with its clusters sorted by where they stand. Each is in exactly one group.
type stage struct {
	api.Stage
	passed      bool
	size        int
	maxFailures int
	// maxUnreachable counts only if the spec has one.
	maxUnreachable int
	// ranPods is true if pods are healthy on the revision in this stage or an earlier one.
	ranPods bool
	// podsAhead is true if the revision would replace pods in a later stage.
	podsAhead bool
	// changesAhead is true if it would change a cluster in a later stage that is not pinned.
	changesAhead bool
	// vouched is true if its checks have passed, in an earlier rollout, on a value that other clusters wait for.
	vouched bool
	// hasPods is true if some cluster of it has pods for its checks to measure.
	hasPods bool

	// shareless counts the clusters that it would change and that have no replicas to try it on. They are outside size.
	shareless int

	// affected are the clusters of all the groups.
	affected []*Cluster

	// Not had their turn:
	unaffected int        // it would change nothing
	waiting    []*Cluster // could take it now
	closed     []*Cluster // could take it in their windows
	dependent  []*Cluster // could take it after another Bar
	skipped    []*Cluster // cannot take it now
	// Had their turn:
	updating []*Cluster // not healthy yet, and holding a slot
	ready    []*Cluster // healthy
	failed   []*Cluster // counted against maxFailures
	relapsed []*Cluster // were healthy; now failing, or silent where a soak needs to see them
	busy     []*Cluster // were healthy; now scaling, or otherwise no evidence against the revision
	// Had their turn and are not heard from, under maxUnreachable:
	silent []*Cluster // were healthy
	lost   []*Cluster // were never healthy, and are within that budget
}

// Stages returns a rollout's stages, the implicit last one included, and a function that gives the
// index of a cluster's stage.
func Stages(spec *api.Rollout) ([]api.Stage, func(clusterLabels map[string]string) int) {
	var selectors []labels.Selector
	for _, s := range spec.Stages {
		selector, err := metav1.LabelSelectorAsSelector(&s.ClusterSelector)
		if err != nil {
			selector = labels.Nothing() // Such a Bar is stalled before it is planned.
		}
		selectors = append(selectors, selector)
	}
	selectors = append(selectors, labels.Everything())
	return append(slices.Clone(spec.Stages), api.Stage{Name: api.RestStage}), func(clusterLabels map[string]string) int {
		return slices.IndexFunc(selectors, func(s labels.Selector) bool { return s.Matches(labels.Set(clusterLabels)) })
	}
}

// sortIntoStages returns at least one stage. unaffected picks the clusters that have nothing to wait for.
func (p *planner) sortIntoStages(unaffected func(*Cluster) bool) []*stage {
	specs, indexOf := Stages(p.in.Spec)
	// Stages may have been renamed or removed since they were recorded.
	gone := func(name string) bool {
		return !slices.ContainsFunc(specs, func(s api.Stage) bool { return s.Name == name })
	}
	p.PassedStages = slices.DeleteFunc(p.PassedStages, gone)
	p.ApprovedStages = slices.DeleteFunc(p.ApprovedStages, gone)

	over := !UnderWay(&p.RolloutState)
	stages := make([]*stage, len(specs))
	for i, spec := range specs {
		stages[i] = &stage{Stage: spec, passed: over || slices.Contains(p.PassedStages, spec.Name)}
	}
	p.prepareChecks(stages, indexOf)
	for i := range p.in.Clusters {
		c := &p.in.Clusters[i]
		s := stages[indexOf(c.Labels)]
		spared := unaffected(c) && !p.mustCheck(c, s)
		if c.Shareless && !spared && (s.passed || !p.hadTurn(c)) { // To lose its replicas ends no trial.
			s.shareless++
			continue
		}
		if s.size++; spared {
			s.unaffected++
			continue
		}
		c = p.withChecks(c, s)
		group := p.groupOf(c, s)
		*group, s.affected = append(*group, c), append(s.affected, c)
	}
	for _, s := range stages {
		s.maxFailures = targets.Budget(p.in.Spec.MaxFailures, "0%", s.size, false)
		p.weighSilence(s)
	}
	notePods(stages)
	if rest := len(stages) - 1; rest > 0 && stages[rest].size+stages[rest].shareless == 0 {
		return stages[:rest]
	}
	return stages
}

// notePods sets each stage's ranPods, podsAhead and changesAhead.
func notePods(stages []*stage) {
	runsPods := func(c *Cluster) bool { return c.Holds != "" && !c.Idle }
	ran, ahead, changes := false, false, false
	for _, s := range stages {
		ran = ran || slices.ContainsFunc(s.ready, runsPods)
		s.ranPods = ran
	}
	for _, s := range slices.Backward(stages) {
		s.podsAhead, s.changesAhead = ahead, changes
		changes = changes || !s.onlyPinned()
		ahead = ahead || slices.ContainsFunc(slices.Concat(s.waiting, s.closed, s.dependent, s.skipped), runsPods)
	}
}

func (p *planner) groupOf(c *Cluster, s *stage) *[]*Cluster {
	if c.Holds != p.Revision || p.awaitsResend(c) && !p.keepsItsSlot(c) {
		return p.groupOfUnsent(c, s)
	}
	// That a cluster was healthy on the revision says nothing about another rendering of it.
	settled := c.Settled && (c.WasHealthy || !p.onTrial(c) || !UnderWay(&p.RolloutState))
	soaking := p.Stage == s.Name && p.SoakingSince != nil
	switch {
	case c.Health == Healthy:
		return &s.ready
	case c.Health == Silent && p.budgetsSilence() && settled:
		return &s.silent
	case c.Health == Silent && p.budgetsSilence() && p.reached(p.in.Calm):
		return &s.lost
	case !settled && (c.Health == Broken || p.reached(p.due(c))):
		return &s.failed
	case !settled:
		return &s.updating
	case s.passed:
		return &s.busy
	case c.Health == Retrying:
		return &s.relapsed
	case c.failing() && soaking, c.Health == Broken && p.in.Now.Before(p.due(c)):
		return &s.failed
	case c.failing(), c.Health == Silent && s.soak() > 0:
		return &s.relapsed
	}
	return &s.busy
}

// isTrying reports whether a cluster has the revision, and has not been healthy on it yet.
func (p *planner) isTrying(c *Cluster) bool { return c.Holds == p.Revision && !c.Settled }

// keepsItsSlot reports whether a cluster is not yet healthy on a new revision, and cannot be sent a change now.
// It then still counts against maxConcurrent, and is judged on what it runs.
func (p *planner) keepsItsSlot(c *Cluster) bool {
	unproven := p.isTrying(c) && c.Health != Healthy
	return PhaseOf(&p.RolloutState) == PhaseStaging && unproven && (!c.Available || c.Awaits != "" || c.Closed)
}

// groupOfUnsent places a cluster that has not been sent the revision. A write that fails has a slot
// and a deadline, like one that succeeds.
func (p *planner) groupOfUnsent(c *Cluster, s *stage) *[]*Cluster {
	switch {
	case !c.Available:
		return &s.skipped
	case c.Awaits != "":
		return &s.dependent
	case c.Closed:
		return &s.closed
	case c.TriedAt.IsZero():
		return &s.waiting
	case p.reached(p.due(c)):
		return &s.failed
	}
	return &s.updating
}

// onlyPinned reports whether pins keep the revision from all of the stage's clusters that it would change.
func (s *stage) onlyPinned() bool {
	return s.unaffected+len(s.skipped) == s.size && !slices.ContainsFunc(s.skipped, func(c *Cluster) bool { return !c.Pinned })
}

func (s *stage) soak() time.Duration {
	if s.Soak == nil {
		return 0
	}
	return s.Soak.Duration
}

func (s *stage) status() api.StageStatus {
	return api.StageStatus{
		Name:     s.Name,
		Total:    int32(s.size),
		Ready:    int32(len(s.ready) + s.unaffected),
		Updating: int32(len(s.updating) + len(s.relapsed) + len(s.busy)),
		Failed:   int32(len(s.failed)),
		Skipped:  int32(len(s.skipped) + len(s.silent) + len(s.lost)),

		AwaitingWindow:     int32(len(s.closed)),
		AwaitingDependency: int32(len(s.dependent)),
	}
}

func skipped(s *stage) string {
	if len(s.skipped) == 0 {
		return ""
	}
	return " (skipped: " + names(s.skipped) + ")"
}

func names(clusters []*Cluster) string {
	all := make([]string, len(clusters))
	for i, c := range clusters {
		all[i] = c.Name
	}
	slices.Sort(all)
	return text.Names(all)
}
