package preview

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// kin are the Bars that an edited one depends on and those that depend on it, as they would be after the apply.
type kin struct {
	dependencies delivery.Siblings
	// worksRead is true if the dependencies have their BarWorks. Without those they would seem to be on no cluster.
	worksRead  bool
	dependents []string
}

// kinOf returns the kin of one of the namespace's Bars, without their BarWorks.
func (n namespace) kinOf(bar *api.Bar) kin {
	var k kin
	k.dependencies, _ = delivery.Dependencies(bar, func(name string) (*api.Bar, error) { return n.bars[name], nil }) // A map cannot fail.
	for _, name := range slices.Sorted(maps.Keys(n.bars)) {
		if other := n.bars[name]; delivery.DependsOn(other, bar.Name) && other.Spec.RemediationAction != api.Inform {
			k.dependents = append(k.dependents, name)
		}
	}
	return k
}

// readDependencyWorks gives the dependencies their BarWorks. It reads those of each Bar once for the whole preview.
func (p *previewer) readDependencyWorks(ctx context.Context, k *kin) error {
	for _, other := range k.dependencies {
		key := client.ObjectKeyFromObject(other.Bar)
		if p.works[key] == nil {
			works, err := readWorks(ctx, p.client, other.Bar)
			if err != nil {
				return fmt.Errorf("for dependency %s: %w", other.Name, err)
			}
			p.works[key] = condensed(byCluster(works))
		}
		other.Works = p.works[key]
	}
	k.worksRead = true
	return nil
}

// mayWaitUnseen reports whether clusters could wait for a dependency without the preview knowing.
func (e *edit) mayWaitUnseen() bool {
	return len(e.after.Spec.DependsOn) > 0 && !e.kin.worksRead && e.after.Spec.RemediationAction != api.Inform
}

// weighDependencies says what can be said of dependencies without their BarWorks. The plan does all that if it has them.
func (e *edit) weighDependencies(out *Bar) error {
	if len(e.after.Spec.DependsOn) == 0 || e.kin.worksRead {
		return nil
	}
	plan := e.plan(e.after, e.revision, nil, nil)
	if plan.Stall.Reason == api.ReasonDependencyCycle {
		return stallError(plan)
	}
	for _, notice := range plan.Notices {
		if notice.Reason == api.ReasonDependencyMissing {
			out.notef("%s", notice.Message)
		}
	}
	if e.mayWaitUnseen() {
		var names []string
		for _, d := range e.after.Spec.DependsOn {
			names = append(names, d.Name)
		}
		out.notef("you may not read enough to tell which clusters would wait for %s", text.Names(names))
	}
	return nil
}

// noteKin says what a new version and the Bar's dependents mean for the preview.
func (e *edit) noteKin(out *Bar) {
	if e.before != nil && e.before.Spec.Version != e.after.Spec.Version && len(out.Groups) == 0 {
		out.notef("another version is another revision, which is rolled out like any")
	}
	deletes := delivery.RemovalPolicy(e.after) != api.RemovalKeep && e.after.Spec.RemediationAction != api.Inform
	if len(out.Lost) > 0 && len(e.kin.dependents) > 0 && deletes {
		out.notef("it stays on a cluster that it loses for as long as what depends on it is there: %s", text.Names(e.kin.dependents))
	}
}

func awaitsDependency(s delivery.Slot) bool { return s.Hold.Check == delivery.CheckDependencies }
