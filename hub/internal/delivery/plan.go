// Package delivery is the hub's plan for one Bar. It maps a snapshot to one slot for each cluster:
// what the cluster has, what it should have and why, what holds it, and the one write that follows.
// The writes, the status and `barkeep diff` all read those slots. It does no I/O.
package delivery

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/pins"
	"github.com/barkeep-dev/barkeep/hub/internal/spread"
	"github.com/barkeep-dev/barkeep/hub/internal/window"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

// Plan is what the hub should do about a Bar now.
type Plan struct {
	*Snapshot
	// Slots are in name order.
	Slots []Slot
	// Doubt is set when the selection as a whole is incomplete.
	Doubt *targets.Doubt
	// Rollout says which revision each cluster may have now.
	Rollout rollout.Decision
	// Removals applies maxRemovals and the removal delay.
	Removals targets.Removals
	// HeldRemovals are those that wait for a person.
	HeldRemovals *api.HeldRemovals
	// Notices are what a person should know, though it holds nothing.
	Notices []api.Notice
	// Checks sum up what the clusters' checks had found when the plan was made.
	Checks []api.CheckStatus
	// Spread has each cluster's count. It is nil unless the Bar is spread.
	Spread *spread.Decision
	// Moved is true once the plan's writes have changed some cluster's replica count.
	Moved bool

	renderers map[string]*render.Renderer
	needsOf   map[*Rendering][]render.SecretNeed
	pins      map[string]*pins.Pin
	calendar  *window.Calendar
	trials    map[trialKey]trialBase
	// stages is rollout.Stages, and dependents are the siblings that leave a cluster first. Each is worked out once.
	stages     func() ([]api.Stage, func(map[string]string) int)
	dependents func() []*Sibling
	// state is the rollout's, as far as it has been worked out.
	state *api.RolloutState
	// steps is true if that differs from the stored state that the plan was made from.
	steps bool
	// levels gives each cluster's level. It is nil if the grant may not be read, and works then keep theirs.
	levels func(*targets.Cluster) api.GrantLevel
	// departures is how many clusters hold the Bar and are not selected.
	departures int
	// due are the deselected clusters whose removal delay is over.
	due sets.Set[string]
	// replacements pairs deselected clusters with the newcomers that they wait for.
	replacements map[string]string
	confirmed    sets.Set[string]
}

// New makes the plan for a snapshot.
func New(snapshot *Snapshot) *Plan {
	slots, selection := Survey(snapshot.Bar, snapshot.World, snapshot.Works)
	snapshot.Catalog.bound(len(slots))
	return plan(snapshot, slots, selection)
}

// plan fills the slots of a survey.
func plan(snapshot *Snapshot, slots []Slot, selection targets.Selection) *Plan {
	p := newPlan(snapshot)
	p.Slots, p.Doubt = slots, selection.Doubt
	if !p.World.GrantUnknown {
		p.levels = targets.Levels(p.World)
	}
	p.readPins()
	p.checkCycle()
	p.checkSecrets()
	p.checkStorage()
	p.divide()
	p.weighRemovals(&selection)
	p.decide()
	for i := range p.Slots {
		p.fill(&p.Slots[i])
	}
	p.closeWindows()
	p.releaseConfirmed()
	p.recall()
	p.adjustTrials()
	p.revoke()
	p.Checks = p.checkStatuses()
	p.steps = !equality.Semantic.DeepEqual(p.state, &p.Bar.Status.Rollout.RolloutState)
	return p
}

func newPlan(snapshot *Snapshot) *Plan {
	bar := snapshot.Bar
	return &Plan{
		Snapshot: snapshot, renderers: map[string]*render.Renderer{}, needsOf: map[*Rendering][]render.SecretNeed{},
		calendar: window.New(&bar.Spec, snapshot.Timing.Now), trials: map[trialKey]trialBase{}, state: &bar.Status.Rollout.RolloutState,
		stages:     sync.OnceValues(func() ([]api.Stage, func(map[string]string) int) { return rollout.Stages(bar.Spec.Rollout) }),
		dependents: sync.OnceValue(func() []*Sibling { return snapshot.Siblings.dependents(bar) }),
	}
}

// fill works out what a cluster should have, what holds it, and what to write.
func (p *Plan) fill(s *Slot) {
	for intent := range p.intents(s) {
		hold := p.firstHold(s, intent)
		if s.Wants.Why == 0 {
			s.Wants, s.Hold = intent, hold
		}
		if hold.Check == "" {
			p.carryOut(s, intent)
			return
		}
	}
	s.Write = p.housekeeping(s)
}

// Changes returns the slots' writes.
func (p *Plan) Changes() work.Changes {
	changes := work.Changes{}
	for i := range p.Slots {
		if s := &p.Slots[i]; s.Write != nil {
			changes[s.Name] = *s.Write
		}
	}
	return changes
}

// Decisive reports whether the rollout's state must be stored before the writes are made, because a
// new leader could not work it out again.
func (p *Plan) Decisive() bool {
	before, after := &p.Bar.Status.Rollout.RolloutState, &p.Rollout.RolloutState
	matters := p.Bar.Spec.Rollout != nil || after.BlockedRevision != before.BlockedRevision ||
		!slices.Equal(after.HandledRequests, before.HandledRequests)
	return matters && p.steps
}

// Superseded returns the stored state that the plan's replaces. If the plan has come to trust that
// state's revision, it shows it as the last good one, so that the history marks it as rolled out.
func (p *Plan) Superseded() *api.RolloutState {
	before := p.Bar.Status.Rollout.RolloutState
	if (before.Probation != nil || before.Unstaged) && p.Rollout.LastGoodRevision == before.Revision {
		before.LastGoodRevision = before.Revision
	}
	return &before
}

// Next returns when to plan again even if nothing happens, or zero.
func (p *Plan) Next() time.Time {
	next := queue.Soonest(p.Rollout.Next, p.Removals.Next)
	if p.Spread != nil {
		next = queue.Soonest(next, p.Spread.Next)
	}
	for _, pin := range p.pins {
		next = queue.Soonest(next, pin.Until)
	}
	for i := range p.Slots {
		s := &p.Slots[i]
		if s.Hold.Until.After(p.Timing.Now) {
			next = queue.Soonest(next, s.Hold.Until)
		}
		next = queue.Soonest(next, queue.Soonest(p.nextReseal(s), p.nextClosing(s)))
	}
	return next
}

// RevisionsInUse returns the revisions that must stay in the Bar's history.
func (p *Plan) RevisionsInUse() sets.Set[string] {
	state := &p.Rollout.RolloutState
	inUse := sets.New(state.SpecRevision, state.Revision, state.LastGoodRevision, state.BlockedRevision)
	for i := range p.Slots {
		s := &p.Slots[i]
		if s.Has == nil {
			continue
		}
		inUse.Insert(s.Has.Spec.Revision, s.running())
		if s.revision() != state.LastGoodRevision {
			inUse.Insert(p.wayBack(s))
		}
	}
	return inUse
}

// remember returns what the next plan needs to know of this one and of how its writes went.
func (p *Plan) remember(out work.Outcome) Memory {
	m := Memory{DeselectedSince: p.Removals.Since, Confirmed: p.confirmed, Failing: map[string]Failure{}}
	written := sets.New(out.Done...)
	m.Spread = p.recordMoves(written)
	for i := range p.Slots {
		s := &p.Slots[i]
		if s.Write == nil || s.Write.Put == nil || written.Has(s.Name) {
			continue
		}
		hash := s.writes.Rendering.Spec.Hash
		failure, failing := p.failure(s, hash)
		if err := out.Failed[s.Name]; err != nil && !queue.Raced(err) {
			if !failing {
				failure = Failure{Hash: hash, Since: p.Timing.Now}
			}
			failure.Message, failing = err.Error(), true
		}
		if failing {
			m.Failing[s.Name] = failure
		}
	}
	return m
}

// failure returns the failed attempts so far to write the spec with a given hash to a cluster.
func (p *Plan) failure(s *Slot, hash string) (Failure, bool) {
	if failure, failing := p.Memory.Failing[s.Name]; failing && failure.Hash == hash {
		return failure, true
	}
	return Failure{}, false
}
