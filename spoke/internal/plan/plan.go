// Package plan is the agent's plan for one work. It maps manifests, inventory and live objects to
// ordered steps, by the traits of each kind. It does no I/O.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/envelope"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/spoke/health"
	"github.com/barkeep-dev/barkeep/spoke/objects"
)

// Input is all that a plan is made from.
type Input struct {
	// Items are the manifests with their live objects, in apply order.
	Items     []*objects.Item
	Inventory objects.Inventory
	Policy    api.ConflictPolicy
	// Namespace is the source's, and Granted the level in the work.
	Namespace string
	Granted   api.GrantLevel
	// Rollback is true if the cluster came to the work by a rollback.
	Rollback bool
	// Stuck reports whether an unfinished Job has nothing running, and cannot get any further.
	Stuck func(*objects.Item) bool
	// RepairAt returns the time before which an object is not repaired again, for a rival's sake.
	RepairAt func(api.ObjectRef) time.Time
	Now      time.Time
}

// Plan is what the agent should do about a work now.
type Plan struct {
	// Refusal is why nothing may be changed, if there is a reason. Repairs go on.
	Refusal health.Report
	Groups  []Group
	// Surplus are the objects that no manifest asks for any more, in the order to delete them in.
	Surplus []api.ObjectRef

	tasks    map[api.ObjectRef]Task
	rollback bool
}

// Group is the tasks that are carried out in one go: the prerequisites of a step, or the rest of it.
type Group []Task

// Task is what to do about one object.
type Task struct {
	*objects.Item
	Verb Verb
	// Obstacle is what a Blocked object waits for. Until is when one in BackOff is repaired.
	Obstacle health.Report
	Until    time.Time
}

// Verb is what a task does.
type Verb int

// The verbs.
const (
	// Leave is for an object that is as it should be.
	Leave Verb = iota
	// Create, Update and Adopt are changes: they bring an object to a manifest that it has not had.
	Create
	Update
	Adopt
	// Repair brings an object back to the manifest that it was last applied from, and BackOff waits to.
	Repair
	BackOff
	// Blocked cannot be written for now.
	Blocked
	// Rerun is the change that replaces a Job. Skip leaves out a Job that must not run, and Discard
	// deletes one that must not start.
	Rerun
	Skip
	Discard
)

// IsChange reports whether a task waits for the steps before it. A repair never does.
func (v Verb) IsChange() bool { return v == Create || v == Update || v == Adopt || v == Rerun }

// New makes the plan.
func New(in Input) Plan {
	p := Plan{tasks: make(map[api.ObjectRef]Task, len(in.Items)), rollback: in.Rollback}
	manifests, tasks := make([]*objects.Manifest, len(in.Items)), make([]Task, len(in.Items))
	for i, item := range in.Items {
		manifests[i], tasks[i] = item.Manifest, in.Task(item)
		p.tasks[item.ObjectRef] = tasks[i]
	}
	p.Surplus = in.Inventory.Without(manifests)
	p.Refusal = in.refusal(tasks)

	slices.SortStableFunc(tasks, compareGroups)
	for i, task := range tasks {
		if i == 0 || compareGroups(task, tasks[i-1]) != 0 {
			p.Groups = append(p.Groups, nil)
		}
		p.Groups[len(p.Groups)-1] = append(p.Groups[len(p.Groups)-1], task)
	}
	return p
}

func compareGroups(a, b Task) int {
	tier := func(task Task) int {
		if task.Traits().Prerequisite {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.Step, b.Step), tier(a)-tier(b))
}

func (in *Input) refusal(tasks []Task) health.Report {
	if err := worstRefusal(tasks); err != nil {
		return Refuse(err, in.Namespace, in.Granted)
	}
	for _, task := range tasks {
		// The other objects would select, scale or fence off the pods of someone else's workload.
		mayBeOthers := task.Obstacle.Reason == api.ReasonConflict || task.State == objects.Unreadable
		if mayBeOthers && task.Traits().Health == kinds.HasPods {
			return task.Obstacle
		}
	}
	return health.Report{}
}

// Task returns what to do about one object.
func (in *Input) Task(item *objects.Item) Task {
	switch traits := item.Traits(); {
	case item.State == objects.OutOfReach && awaitsDefinition(item):
		return Task{Item: item, Verb: Blocked, Obstacle: waiting("waits for %s", item.Awaits[0])}
	case item.State == objects.OutOfReach:
		return Task{Item: item, Verb: Blocked, Obstacle: Refuse(item.Refusal, in.Namespace, in.Granted)}
	case item.State == objects.Unreadable:
		return Task{Item: item, Verb: Blocked, Obstacle: unreadable(item.Refusal)}
	case item.State == objects.Foreign:
	case traits.Change == kinds.RunsOnce:
		return in.jobTask(item)
	case traits.OneWay && in.Rollback && item.State == objects.Outdated:
		return Task{Item: item}
	case item.State == objects.Missing && item.Entry.UID != "" && item.Entry.Hash == item.Hash:
		return in.plainTask(item, Repair)
	}
	return in.plainTask(item, Create)
}

func unreadable(cause error) health.Report {
	if _, sealed := errors.AsType[*envelope.Unreadable](cause); sealed {
		return health.Failed(api.ReasonSecretUnreadable, "%v", cause)
	}
	return health.Failed(api.ReasonApplyFailed, "%v", cause)
}

// Replace puts a task in the place of the one for the same object.
func (p *Plan) Replace(group int, task Task) {
	i := slices.IndexFunc(p.Groups[group], func(old Task) bool { return old.ObjectRef == task.ObjectRef })
	p.Groups[group][i], p.tasks[task.ObjectRef] = task, task
}

// plainTask returns what follows from an object's state alone. ifMissing is the verb for one that does not exist.
func (in *Input) plainTask(item *objects.Item, ifMissing Verb) Task {
	task := Task{Item: item}
	switch item.State {
	case objects.InSync, objects.Shared, objects.Overtaken, objects.Source:
	case objects.Outdated:
		task.Verb = Update
	case objects.Drifted:
		task.Verb = Repair
		// The inventory has missed the agent's last write, so the manifest may carry a Secret's earlier tokens.
		// A repair would put those back at once, and restart the pods. A change waits until the Secret has been read.
		if item.Traits().Change == kinds.ReplacesPods && item.AppliedFromAnother() {
			task.Verb = Update
		}
	case objects.Missing:
		task.Verb = ifMissing
	case objects.Foreign:
		task.Verb = Adopt
		if obstacle := item.Obstacle(in.Policy); obstacle != "" {
			task.Verb, task.Obstacle = Blocked, health.Failed(api.ReasonConflict, "%s", obstacle)
		}
	case objects.Terminating:
		task.Verb = Blocked
		task.Obstacle = health.Progressing(fmt.Sprintf("%s is being deleted, and will be restored when it is gone", item.ObjectRef))
	}
	if task.Verb == Repair {
		if at := in.RepairAt(item.ObjectRef); in.Now.Before(at) {
			task.Verb, task.Until = BackOff, at
		}
	}
	return task
}

// Applied reports whether an object exists and was last applied from its manifest, drift aside.
func Applied(item *objects.Item) bool {
	return item.State == objects.InSync || item.State == objects.Drifted
}

// Done reports whether a task's object is applied, or is rightly left as it is.
func (t Task) Done() bool {
	return t.Verb == Leave || t.Verb == Skip || t.Verb == Discard || Applied(t.Item)
}
