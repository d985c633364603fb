package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/queue"
	"github.com/barkeep-dev/barkeep/internal/text"
	"github.com/barkeep-dev/barkeep/spoke/health"
	"github.com/barkeep-dev/barkeep/spoke/objects"
)

// enforce brings every object to its manifest. One that fails stops no other.
func (p *pass) enforce(ctx context.Context, manifests []*objects.Manifest) (health.Report, error) {
	items, report, err := p.inspect(ctx, manifests)
	if report.Outcome != "" {
		return report, err
	}
	var obstacles []health.Report
	var errs []error
	for _, item := range items {
		obstacle, err := p.converge(ctx, item)
		if err != nil {
			obstacle, errs = failure(err), append(errs, err)
		}
		if obstacle.Outcome != "" {
			obstacles = append(obstacles, obstacle)
		}
	}
	if len(obstacles) > 0 {
		failed := slices.IndexFunc(obstacles, func(r health.Report) bool { return r.Outcome == api.OutcomeFailed })
		return obstacles[max(failed, 0)], errors.Join(errs...)
	}

	main := items[mainIndex(manifests)].Live
	if report, err = p.observe(ctx, main); err != nil {
		return report, err
	}
	if err := p.prune(ctx, manifests, main, report.Outcome == api.OutcomeHealthy); err != nil {
		return health.Failed(api.ReasonApplyFailed, "%v", err), err
	}
	return report, nil
}

// mainIndex returns the index of the workload, or of the only object if there is none.
func mainIndex(manifests []*objects.Manifest) int {
	return max(0, slices.IndexFunc(manifests, func(m *objects.Manifest) bool { return kinds.IsWorkload(m.Kind) }))
}

// inspect finds out how each object stands. A report means not to go on.
func (p *pass) inspect(ctx context.Context, manifests []*objects.Manifest) ([]*objects.Item, health.Report, error) {
	cluster := *p.Cluster
	if p.unsure {
		cluster.Cache = cluster.Client
	}
	items := make([]*objects.Item, len(manifests))
	for i, m := range manifests {
		var err error
		if items[i], err = cluster.Inspect(ctx, m, p.inventory.Get(m.ObjectRef)); err != nil {
			return nil, failure(err), err
		}
	}
	// Companions would select, scale or fence off the pods of someone else's workload.
	return items, p.conflict(items[mainIndex(manifests)]), nil
}

func (p *pass) conflict(item *objects.Item) health.Report {
	if item.State == objects.Foreign {
		if obstacle := item.Obstacle(p.bar.Spec.ConflictPolicy); obstacle != "" {
			p.poll = true
			return health.Failed(api.ReasonConflict, "%s", obstacle)
		}
	}
	return health.Report{}
}

// converge applies one object if it needs it. It returns a report if the object is not as it should be.
func (p *pass) converge(ctx context.Context, item *objects.Item) (health.Report, error) {
	change, rival := "Updated", p.rivalries[item.ObjectRef]
	switch item.State {
	case objects.InSync:
		return p.contested(item.ObjectRef), nil
	case objects.Terminating:
		p.poll = true
		return health.Progressing(fmt.Sprintf("%s is being deleted, and will be restored when it is gone", item.ObjectRef)), nil
	case objects.Drifted:
		if rival != nil && p.now.Before(rival.retryAt()) {
			p.next = queue.Soonest(p.next, rival.retryAt())
			return p.contested(item.ObjectRef), nil
		}
		change = ""
	case objects.Foreign:
		if conflict := p.conflict(item); conflict.Outcome != "" {
			return conflict, nil
		}
		if err := p.Cluster.Adopt(ctx, item); err != nil {
			return health.Report{}, err
		}
		change = "Adopted"
	case objects.Missing:
		change = "Created"
	case objects.Outdated:
		delete(p.rivalries, item.ObjectRef) // The new manifest may have given way.
	}

	drift, err := p.Cluster.Apply(ctx, item, p.bar.Spec.PodSecurity)
	if err != nil {
		return health.Report{}, err
	}
	p.inventory.Put(item.Entry)
	if drift != nil {
		p.repaired(ctx, item.ObjectRef, drift)
	} else if change != "" {
		p.appliedAt = p.now
		p.logChange(ctx, change, item.ObjectRef)
	}
	return p.contested(item.ObjectRef), nil
}

func (p *pass) repaired(ctx context.Context, ref api.ObjectRef, drift *objects.Drift) {
	p.status.Repairs++
	p.status.LastRepair = &api.Repair{ObjectRef: ref, Time: metav1.NewTime(p.now.Truncate(time.Second)), Drift: text.Message(drift.String())}
	p.logChange(ctx, "Repaired", ref, "drift", drift.String())
	if drift.Deleted {
		return
	}
	if p.rivalries == nil {
		p.rivalries = map[api.ObjectRef]*rivalry{}
	}
	p.rivalries[ref] = p.rivalries[ref].after(drift.String(), p.now)
}

// contested returns a report for as long as an object has a rival writer.
func (p *pass) contested(ref api.ObjectRef) health.Report {
	rival := p.rivalries[ref]
	if !rival.established(p.now) {
		return health.Report{}
	}
	p.next = queue.Soonest(p.next, rival.endsAt())
	return health.Failed(api.ReasonRivalWriter, "%s keeps being undone (%s), so it is repaired less and less often: stop that writer, or take the field out of the Bar", ref, rival.drift)
}

// yieldToAutoscalers gives up the count of a Deployment that an HPA targets, be it the Bar's own or not.
func (p *pass) yieldToAutoscalers(ctx context.Context, manifests []*objects.Manifest) error {
	main := manifests[mainIndex(manifests)]
	if main.Kind != kinds.Deployment {
		return nil
	}
	var autoscalers autoscalingv2.HorizontalPodAutoscalerList
	if err := p.Cluster.Cache.List(ctx, &autoscalers, client.InNamespace(p.bar.Spec.Source.Namespace), client.MatchingFields{scaleTargetField: main.Name}); err != nil {
		return fmt.Errorf("listing HorizontalPodAutoscalers: %w", err)
	}
	if len(autoscalers.Items) > 0 || slices.ContainsFunc(manifests, func(m *objects.Manifest) bool { return scaleTarget(m.Object) == main.Name }) {
		main.YieldReplicas()
	}
	return nil
}

// prune deletes what an earlier spec asked for and this one does not. What pods use stays until
// the workload is rolled out and the last of them is gone.
func (p *pass) prune(ctx context.Context, manifests []*objects.Manifest, main kinds.Object, rolledOut bool) error {
	var pods []corev1.Pod
	for _, ref := range p.inventory.Without(manifests) {
		if ref.Kind == kinds.ConfigMap || ref.Kind == kinds.ServiceAccount {
			if !rolledOut {
				continue
			}
			var err error
			if pods == nil {
				if pods, err = p.listPods(ctx, main); err != nil {
					return err
				}
			}
			if slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return needs(&pod, ref) }) {
				p.poll = true
				continue
			}
		}
		deleted, err := p.Cluster.Remove(ctx, p.bar.Spec.Source, ref)
		if err != nil {
			return err
		}
		if p.inventory.Drop(ref); deleted {
			p.logChange(ctx, "Deleted", ref)
		}
	}
	return nil
}

func needs(pod *corev1.Pod, ref api.ObjectRef) bool {
	switch {
	case pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded:
		return false
	case ref.Kind == kinds.ServiceAccount:
		return pod.Spec.ServiceAccountName == ref.Name
	}
	return slices.ContainsFunc(kinds.ConfigMapRefs(&pod.Spec), func(name *string) bool { return *name == ref.Name })
}
