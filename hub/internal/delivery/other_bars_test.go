package delivery_test

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// database is the Bar that the fleet's depends on.
const database = "database"

// otherBar is a model of another Bar in the namespace.
type otherBar struct {
	api.Bar
	// on holds how it stands on each cluster that has its BarWork.
	on map[string]standing
}

type standing struct {
	version string
	// outcome is empty if the agent has not reported.
	outcome api.Outcome
	// ordered is true if the BarWork is an order to remove the Bar.
	ordered bool
	// check is the outcome of its trial, if it has one.
	check   api.CheckOutcome
	secrets []api.Envelope
}

func healthyAt(version string) standing {
	return standing{version: version, outcome: api.OutcomeHealthy}
}

// addBar adds a Bar that is on no cluster yet.
func (f *fleet) addBar(name string, dependsOn ...string) *otherBar {
	other := &otherBar{on: map[string]standing{}}
	other.Namespace, other.Name, other.Finalizers = f.bar.Namespace, name, []string{api.Finalizer}
	for _, name := range dependsOn {
		other.Spec.DependsOn = append(other.Spec.DependsOn, api.Dependency{Name: name})
	}
	if f.others == nil {
		f.others = map[string]*otherBar{}
	}
	f.others[name] = other
	return other
}

// checkedBar adds a Bar whose one stage has a check.
func (f *fleet) checkedBar(name string) *otherBar {
	other := f.addBar(name)
	other.Spec.Rollout = &api.Rollout{Stages: []api.Stage{{Name: "all", Checks: errorRate("errors")}}}
	return other
}

// everywhere gives another Bar the same standing on each cluster.
func (f *fleet) everywhere(other *otherBar, there standing) {
	for _, c := range f.clusters {
		other.on[c.name] = there
	}
}

func (f *fleet) dependOn(dependencies ...api.Dependency) {
	if f.others == nil {
		f.others = map[string]*otherBar{}
	}
	f.edit(func(spec *api.BarSpec) { spec.DependsOn = dependencies })
}

func (f *fleet) siblings() delivery.Siblings {
	if f.others == nil {
		return nil
	}
	all := delivery.Siblings{}
	for name, other := range f.others {
		all[name] = &delivery.Sibling{Bar: &other.Bar, Works: work.Set{}}
		for cluster, there := range other.on {
			all[name].Works[cluster] = there.work()
		}
	}
	return all
}

func (s standing) work() *api.BarWork {
	w := &api.BarWork{
		ObjectMeta: metav1.ObjectMeta{Generation: 2, Annotations: map[string]string{api.AnnotationBarVersion: s.version}},
		Spec:       api.WorkSpec{State: api.StatePresent, Revision: "r" + s.version, Hash: "h", Secrets: s.secrets},
		Status:     api.WorkStatus{ObservedGeneration: 2, Hash: "h", Outcome: s.outcome},
	}
	if s.ordered {
		w.Spec.State = api.StateDeleted
	}
	if s.check != "" {
		w.Spec.Trial = &api.Trial{ID: "t", Stage: "all", Checks: errorRate("errors")}
		w.Status.Trial = &api.TrialStatus{ID: "t", Checks: []api.CheckResult{{Name: "errors", Outcome: s.check}}}
	}
	switch s.outcome {
	case "":
		w.Status.ObservedGeneration, w.Status.Outcome = 1, api.OutcomeHealthy // That was about the spec before.
	case api.OutcomeFailed:
		w.Status.Reason = api.ReasonCrashLoopBackOff
	}
	return w
}

// stalled reports whether the Bar has lost a ConfigMap, or depends on a Bar that depends on it.
func (f *fleet) stalled() bool {
	return f.configLost || slices.ContainsFunc(f.bar.Spec.DependsOn, func(d api.Dependency) bool {
		return f.others[d.Name] != nil && len(f.others[d.Name].Spec.DependsOn) > 0
	})
}
