package workload

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/queue"
	"github.com/barkeep-dev/barkeep/internal/text"
	"github.com/barkeep-dev/barkeep/spoke/health"
	"github.com/barkeep-dev/barkeep/spoke/internal/plan"
	"github.com/barkeep-dev/barkeep/spoke/objects"
)

// enforce makes the work's plan and carries it out.
func (p *pass) enforce(ctx context.Context, manifests []*objects.Manifest) (health.Report, error) {
	in := &plan.Input{Inventory: p.inventory, Policy: p.bar.Spec.ConflictPolicy, RepairAt: p.repairAt, Now: p.now}
	for _, m := range manifests {
		item, err := p.inspect(ctx, m)
		if err != nil {
			return failure(err), err
		}
		in.Items = append(in.Items, item)
	}
	work := plan.New(*in)
	if work.Refusal.Outcome != "" {
		p.poll = true
		return work.Refusal, nil
	}

	obstacles, err := p.takeSteps(ctx, in, &work)
	p.noteApplied(in.Items)
	report := plan.Verdict(obstacles)
	if len(obstacles) == 0 {
		if report, err = p.observe(ctx, liveObjects(in.Items)); err != nil {
			return report, err
		}
	}
	pruneErr := p.prune(ctx, work.Surplus, in.Items, len(obstacles) == 0)
	if pruneErr != nil && len(obstacles) == 0 {
		report = health.Failed(api.ReasonApplyFailed, "%v", pruneErr)
	}
	return p.withAdditions(report, in.Items), errors.Join(err, pruneErr)
}

// inspect finds out how an object stands.
func (p *pass) inspect(ctx context.Context, m *objects.Manifest) (*objects.Item, error) {
	cluster := *p.Cluster
	if p.unsure {
		cluster.Cache = cluster.Client
	}
	item, err := cluster.Inspect(ctx, m, p.inventory.Get(m.ObjectRef))
	if err == nil {
		p.track(ctx, item)
	}
	return item, err
}

// takeSteps carries out every task that may go ahead, and returns what stands in the way. Within a
// step, a task that fails stops no other. After a step that fails, objects are only repaired.
func (p *pass) takeSteps(ctx context.Context, in *plan.Input, work *plan.Plan) ([]health.Report, error) {
	var obstacles []health.Report
	var errs []error
	note := func(obstacle health.Report, err error) {
		if err != nil {
			obstacle, errs = failure(err), append(errs, err)
		}
		if obstacle.Outcome != "" {
			obstacles = append(obstacles, obstacle)
		}
	}
	heldBack := false
	for _, step := range work.Steps {
		for _, task := range step {
			if heldBack && task.Verb.IsChange() {
				note(p.keepPrevious(ctx, in, task.ObjectRef))
			} else {
				note(p.do(ctx, task))
			}
		}
		heldBack = heldBack || !step.Done()
	}
	if heldBack {
		for _, ref := range work.Surplus {
			note(p.keepPrevious(ctx, in, ref))
		}
	}
	return obstacles, errors.Join(errs...)
}

// keepPrevious repairs an object whose change or removal is held back, from the manifest that it was last applied from.
func (p *pass) keepPrevious(ctx context.Context, in *plan.Input, ref api.ObjectRef) (health.Report, error) {
	for _, m := range plan.Previous(p.bar) {
		if m == nil || m.ObjectRef != ref || !asLastApplied(m, p.inventory.Get(ref)) {
			continue
		}
		item, err := p.inspect(ctx, m)
		if err != nil {
			return health.Report{}, err
		}
		if task := in.Task(item); !task.Verb.IsChange() {
			return p.do(ctx, task)
		}
	}
	return health.Report{}, nil
}

// asLastApplied reports whether an object was last applied from a manifest. If that was with its
// replica count left to an autoscaler, the manifest is changed to say so too.
func asLastApplied(m *objects.Manifest, entry api.InventoryEntry) bool {
	if m.Hash != entry.Hash && m.Kind == kinds.Deployment {
		m.YieldReplicas()
	}
	return m.Hash == entry.Hash
}

// changes has the words in which the log and the metrics name each change.
var changes = map[plan.Verb]string{plan.Create: "Created", plan.Update: "Updated", plan.Adopt: "Adopted"}

// do carries out one task. It returns a report if the object is not as it should be.
func (p *pass) do(ctx context.Context, task plan.Task) (health.Report, error) {
	switch task.Verb {
	case plan.Leave:
		return p.contested(task.ObjectRef), nil
	case plan.Blocked:
		p.poll = true
		return task.Obstacle, nil
	case plan.BackOff:
		p.next = queue.Soonest(p.next, task.Until)
		return p.contested(task.ObjectRef), nil
	case plan.Repair:
		p.raiseAlarm(p.bar.Name, task.ObjectRef, p.now)
	case plan.Adopt:
		if err := p.Cluster.Adopt(ctx, task.Item); err != nil {
			return health.Report{}, err
		}
	case plan.Create, plan.Update:
		delete(p.rivalries, task.ObjectRef) // The new manifest may have given way.
	}

	drift, err := p.Cluster.Apply(ctx, task.Item, p.bar.Spec.PodSecurity)
	if err != nil {
		return health.Report{}, err
	}
	p.inventory.Put(task.Entry)
	if drift != nil {
		p.repaired(ctx, task.ObjectRef, drift)
	} else if task.Verb.IsChange() {
		p.appliedAt = p.now
		p.logChange(ctx, changes[task.Verb], task.ObjectRef)
	}
	return p.contested(task.ObjectRef), nil
}

func (p *pass) repaired(ctx context.Context, ref api.ObjectRef, drift *objects.Drift) {
	p.status.Repairs++
	p.status.LastRepair = &api.Repair{ObjectRef: ref, Time: metav1.NewTime(p.now.Truncate(time.Second)), Drift: text.Message(drift.String())}
	p.logChange(ctx, "Repaired", ref, "drift", drift.String())
	if p.rivalries == nil {
		p.rivalries = map[api.ObjectRef]*rivalry{}
	}
	p.rivalries[ref] = p.rivalries[ref].after(drift.String(), p.now)
}

// repairAt returns the time before which an object is not repaired again.
func (p *pass) repairAt(ref api.ObjectRef) time.Time {
	if rival := p.rivalries[ref]; rival != nil {
		return rival.retryAt()
	}
	return time.Time{}
}

// contested returns a report for as long as an object has a rival writer.
func (p *pass) contested(ref api.ObjectRef) health.Report {
	rival := p.rivalries[ref]
	if !rival.established(p.now) {
		return health.Report{}
	}
	p.next = queue.Soonest(p.next, rival.endsAt())
	return health.Failed(api.ReasonRivalWriter,
		"%s keeps being undone (%s), so it is repaired less and less often: stop that writer, or take the field out of the Bar",
		ref, rival.drift)
}

func (p *pass) noteApplied(items []*objects.Item) {
	pending := slices.DeleteFunc(slices.Clone(items), plan.Applied)
	p.allApplied = len(pending) == 0
	p.workloadsApplied = !slices.ContainsFunc(pending, func(item *objects.Item) bool { return kinds.IsWorkload(item.Kind) })
}

func liveObjects(items []*objects.Item) []kinds.Object {
	live := make([]kinds.Object, len(items))
	for i, item := range items {
		live[i] = item.Live
	}
	return live
}
