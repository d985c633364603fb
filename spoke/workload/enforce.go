package workload

import (
	"context"
	"errors"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/spoke/health"
	"github.com/barkeep-dev/barkeep/spoke/internal/plan"
	"github.com/barkeep-dev/barkeep/spoke/objects"
)

// enforce makes the work's plan and carries it out.
func (p *pass) enforce(ctx context.Context, manifests []*objects.Manifest) (health.Report, error) {
	spec := &p.bar.Spec
	in := &plan.Input{
		Inventory: p.inventory, Policy: spec.ConflictPolicy, Namespace: spec.Source.Namespace, Granted: spec.Level,
		Rollback: spec.Rollback, RepairAt: p.repairAt, Now: p.now,
		Stuck: func(item *objects.Item) bool { return p.stuck(ctx, item.Live) },
	}
	onlyRepairs := sync.OnceValue(func() bool { return p.hasApplied(manifests) })
	for _, m := range manifests {
		m.FollowTokens(p.inventory) // Secrets come before workloads.
		if item := p.afterDeletion(ctx, m, onlyRepairs); item != nil {
			in.Items = append(in.Items, item)
			continue
		}
		item, err := p.inspect(ctx, m)
		// An error that the API server did not send would meet every other object too.
		if _, answered := errors.AsType[*apierrors.StatusError](err); err != nil && !answered {
			return p.failure(err), err
		}
		if err != nil {
			p.errs = append(p.errs, err)
		}
		in.Items = append(in.Items, item)
	}
	p.probe(ctx, in)
	in.Inventory = p.inventory
	work := plan.New(*in)

	findings := p.takeSteps(ctx, in, &work)
	p.noteApplied(&work)
	inForce := !slices.ContainsFunc(findings, func(f plan.Finding) bool { return f.Obstacle })
	if !inForce {
		findings = append(findings, p.keepSurplus(ctx, in, work.Surplus)...)
	}
	if err := p.prune(ctx, &work, manifests, inForce); err != nil {
		findings = append(findings, p.removalFailure(err, api.ReasonApplyFailed))
	}
	p.watchKinds(in.Items)
	report := p.summarize(findings, work.Refusal)
	if report.Outcome == api.OutcomeHealthy {
		p.healthyAt = p.now
	}
	return p.withOvertaken(p.withAdditions(report, in.Items), in.Items), errors.Join(p.errs...)
}

// afterDeletion returns the item of an object that has just been deleted and can be restored at once, or nil.
// Beside a change it must be read, since someone else's object in its place holds that change back.
func (p *pass) afterDeletion(ctx context.Context, m *objects.Manifest, onlyRepairs func() bool) *objects.Item {
	entry := p.inventory.Get(m.ObjectRef)
	if p.unsure || !p.alarms.sawDeletion(p.bar.Name, entry.UID) || p.now.Before(p.repairAt(m.ObjectRef)) || !onlyRepairs() {
		return nil
	}
	return p.as.AfterDeletion(ctx, m, entry)
}

// hasApplied reports whether the inventory has every manifest as it is now.
func (p *pass) hasApplied(manifests []*objects.Manifest) bool {
	return !slices.ContainsFunc(manifests, func(m *objects.Manifest) bool {
		m.FollowTokens(p.inventory)
		return p.inventory.Get(m.ObjectRef).Hash != m.Hash
	})
}

// inspect finds out how an object stands, and enters what that teaches in the inventory.
func (p *pass) inspect(ctx context.Context, m *objects.Manifest) (*objects.Item, error) {
	cluster := *p.as
	if p.unsure {
		cluster.Cache = onlyWorks{cluster.Cache}
	}
	item, err := cluster.Inspect(ctx, m, p.inventory.Get(m.ObjectRef))
	if err != nil {
		return item, err
	}
	p.followSource(item)
	switch _, denied := errors.AsType[*objects.Denial](item.Refusal); {
	case denied:
		p.inventory.Release(m.ObjectRef)
	case item.State == objects.InSync:
		p.track(ctx, item)
	case item.State == objects.Shared, item.State == objects.Source, item.Entry.Ran != "", p.inventory.Has(m.ObjectRef):
		p.inventory.Put(item.Entry)
	}
	return item, nil
}

// probe asks beforehand whether the level allows the changes that it may not, so that a work is
// refused whole and not halfway.
func (p *pass) probe(ctx context.Context, in *plan.Input) {
	if p.as.Level == api.LevelCluster {
		return
	}
	allowed := map[string]bool{}
	for _, item := range in.Items {
		if kinds.LevelFor(item.ObjectRef) == api.LevelNone || !in.Task(item).Verb.IsChange() {
			continue
		}
		key := item.Hash + string(p.as.Level)
		if !p.allowed[key] {
			p.as.Probe(ctx, item)
		}
		allowed[key] = item.Refusal == nil
	}
	p.allowed = allowed
}

// takeSteps carries out every task that may go ahead, and returns how each object then stands.
// A task that fails stops no other but those that wait for it, and no repair waits.
func (p *pass) takeSteps(ctx context.Context, in *plan.Input, work *plan.Plan) []plan.Finding {
	judge := p.judgeOnce(ctx)
	run := work.Start(judge)
	obstacles := map[api.ObjectRef]health.Report{}
	attempt := func(group int, task plan.Task) health.Report {
		hold := run.Hold(group, task)
		if hold.Outcome == "" {
			return p.do(ctx, task)
		}
		if trouble := p.keepPrevious(ctx, in, task.ObjectRef); trouble.Outcome != "" {
			return trouble
		}
		return hold
	}
	for group, tasks := range work.Groups {
		for _, task := range tasks {
			if task.FollowTokens(p.inventory) { // An earlier task has changed a value that its pods read.
				task = p.replan(ctx, in, task)
				work.Replace(group, task)
			}
			obstacles[task.ObjectRef] = attempt(group, task)
			if task.StillThere() {
				task = p.replan(ctx, in, task)
				work.Replace(group, task)
				obstacles[task.ObjectRef] = attempt(group, task)
			}
		}
	}
	p.status.Step = run.WaitsFor
	return p.findings(ctx, work, obstacles, judge)
}

// findings returns how each object stands: what is in its way, or else its health.
func (p *pass) findings(ctx context.Context, work *plan.Plan, obstacles map[api.ObjectRef]health.Report, judge plan.Judge) []plan.Finding {
	var findings []plan.Finding
	for _, task := range slices.Concat(work.Groups...) {
		finding := plan.Finding{ObjectRef: task.ObjectRef, Step: task.Step, Report: obstacles[task.ObjectRef], Obstacle: true}
		if task.Refusal != nil && task.Verb != plan.Blocked {
			finding.Report = p.failure(task.Refusal)
		}
		if finding.Outcome == "" {
			finding.Report = withDropped(judge(task), task.ObjectRef, p.droppedFrom(ctx, task.Item))
			finding.Obstacle = false
			p.unstick(ctx, task.Item)
		}
		if task.Sealed() {
			p.noteSecret(task.Manifest, !finding.Obstacle && task.Done() && task.Unlike() == "")
		}
		findings = append(findings, finding)
	}
	return findings
}

// replan returns the task for an object whose manifest or state is not what the plan was made from.
func (p *pass) replan(ctx context.Context, in *plan.Input, task plan.Task) plan.Task {
	item, err := p.inspect(ctx, task.Manifest)
	if err != nil {
		p.errs = append(p.errs, err)
	}
	*task.Item = *item
	return in.Task(task.Item)
}

// keepSurplus repairs the objects whose removal waits for the spec that drops them to be in force.
func (p *pass) keepSurplus(ctx context.Context, in *plan.Input, surplus []api.ObjectRef) []plan.Finding {
	var findings []plan.Finding
	for _, ref := range surplus {
		if trouble := p.keepPrevious(ctx, in, ref); trouble.Outcome != "" {
			findings = append(findings, plan.Finding{ObjectRef: ref, Report: trouble, Obstacle: true})
		}
	}
	return findings
}

// keepPrevious repairs an object whose change or removal is held back, from the manifest that it was last applied from.
func (p *pass) keepPrevious(ctx context.Context, in *plan.Input, ref api.ObjectRef) health.Report {
	if p.previous == nil {
		current, _ := objects.Parse(&p.bar.Spec) // For a workload of which only the tokens are held back.
		p.previous = slices.Concat(plan.Previous(p.bar), slices.DeleteFunc(current, (*objects.Manifest).Sealed))
	}
	for _, m := range p.previous {
		if m == nil || m.ObjectRef != ref || !plan.AsLastApplied(m, p.inventory.Get(ref)) {
			continue
		}
		m.Step = p.inventory.Get(ref).Step
		item, err := p.inspect(ctx, m)
		if err != nil {
			return p.fail(err)
		}
		if item.AppliedFromAnother() { // A repair would take it back to an earlier revision.
			continue
		}
		task := in.Task(item)
		// Whether a missing webhook has its backend is known only of the spec's own objects.
		if repairs := task.Verb == plan.Repair || task.Verb == plan.BackOff || task.Verb == plan.Leave; repairs &&
			(item.Live != nil || !item.Traits().Intercepts) {
			return p.do(ctx, task)
		}
	}
	return health.Report{}
}

func (p *pass) noteApplied(work *plan.Plan) {
	pending := slices.DeleteFunc(slices.Concat(work.Groups...), plan.Task.Done)
	p.allApplied = len(pending) == 0
	isWorkload := func(task plan.Task) bool { return task.Traits().Health == kinds.HasPods }
	p.workloadsApplied = !slices.ContainsFunc(pending, isWorkload) && work.Refusal.Outcome == ""
}
