package link

import (
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/bundle"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// barWork is a BarWork with its spec undecoded. The hub may be much newer than the agent, and
// decoding into api.BarWork would drop without a word what this release does not know.
type barWork struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage `json:"spec"`
	Status            api.WorkStatus  `json:"status"`
}

func (w *barWork) DeepCopyObject() runtime.Object {
	return &barWork{TypeMeta: w.TypeMeta, ObjectMeta: *w.DeepCopy(), Spec: slices.Clone(w.Spec), Status: *w.Status.DeepCopy()}
}

type barWorkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []barWork `json:"items"`
}

func (l *barWorkList) DeepCopyObject() runtime.Object {
	out := &barWorkList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy(), Items: make([]barWork, len(l.Items))}
	for i := range l.Items {
		out.Items[i] = *l.Items[i].DeepCopyObject().(*barWork)
	}
	return out
}

// says reports whether the work's status gives this outcome for its current spec.
func (w *barWork) says(outcome api.Outcome) bool {
	return w.Status.ObservedGeneration == w.Generation && w.Status.Outcome == outcome
}

// lenient returns those parts of the work's spec that can be read.
func (w *barWork) lenient() *api.WorkSpec {
	spec := &api.WorkSpec{}
	_ = json.Unmarshal(w.Spec, spec) // What is missing stays unset.
	return spec
}

// head returns of the work's spec only what a trial needs, and spares decoding the manifests.
func (w *barWork) head() *api.WorkSpec {
	var head struct {
		Source api.Source    `json:"source"`
		State  api.WorkState `json:"state"`
		Trial  *api.Trial    `json:"trial"`
	}
	_ = json.Unmarshal(w.Spec, &head) // What is missing stays unset.
	return &api.WorkSpec{Source: head.Source, State: head.State, Trial: head.Trial}
}

// level returns the work's level, even if the rest of it cannot be read. One that is not known is None.
func (w *barWork) level() api.GrantLevel {
	if level := w.lenient().Level; !api.LevelNone.Covers(level) {
		return level
	}
	return api.LevelNone
}

// large reports whether each write of the work's status burdens the hub's etcd.
func (w *barWork) large() bool { return len(w.Spec) > bundle.LargeSize && bundle.Large(w.lenient()) }

// decode returns the work's spec if this release knows every field and value in it.
func (w *barWork) decode() (*api.WorkSpec, error) {
	spec := &api.WorkSpec{}
	if err := kinds.Strict(w.Spec, spec); err != nil {
		return nil, fmt.Errorf("spec: %w", err)
	}
	for _, err := range []error{
		oneOf("source.kind", spec.Source.Kind, api.SourceBar, api.SourceIngress),
		oneOf("state", spec.State, api.StatePresent, api.StateDeleted, api.StateReleased),
		oneOf("podSecurity", spec.PodSecurity, "", "privileged", "baseline", "restricted"),
		oneOf("level", spec.Level, "", api.LevelNone, api.LevelNamespace, api.LevelCluster),
		oneOf("remediationAction", spec.RemediationAction, "", api.Enforce, api.Inform),
		oneOf("conflictPolicy", spec.ConflictPolicy, "", api.ConflictFail, api.ConflictAdopt),
		oneOf("driftPolicy", spec.DriftPolicy, "", api.DriftDeclared, api.DriftExact),
		oneOf("deletionPolicy", spec.DeletionPolicy, "", api.RemovalDelete, api.RemovalKeep),
		oneOf("uninstallPolicy", spec.UninstallPolicy, "", api.RemovalDelete, api.RemovalKeep),
	} {
		if err != nil {
			return nil, err
		}
	}
	if want := spec.Source.WorkName(); w.Name != want {
		return nil, fmt.Errorf("the BarWork of this source must be named %s", want)
	}
	return spec, nil
}

func oneOf[T ~string](field string, value T, known ...T) error {
	if slices.Contains(known, value) {
		return nil
	}
	return fmt.Errorf("spec.%s has the unknown value %q", field, value)
}
