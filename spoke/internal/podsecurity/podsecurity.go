// Package podsecurity decides the Pod Security level of the namespaces that the agent makes. It does no I/O.
package podsecurity

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// levels are in order of strictness.
var levels = []string{"privileged", "baseline", "restricted"}

// CheckFloor returns an error unless floor is a level, or empty for none.
func CheckFloor(floor string) error {
	if floor != "" && !slices.Contains(levels, floor) {
		return fmt.Errorf("%q is no Pod Security level: use privileged, baseline or restricted", floor)
	}
	return nil
}

// Setting is a level, and when the work that asks for it was issued. Issued is zero where that is not known.
type Setting struct {
	Level  string
	Issued time.Time
}

// Level returns the level for a work's podSecurity, which may be empty, raised to the floor.
func Level(asked, floor string) string {
	return levels[max(slices.Index(levels, cmp.Or(asked, "baseline")), slices.Index(levels, floor), 0)]
}

// Set gives a namespace a level, and marks that level as the agent's.
func Set(ns *corev1.Namespace, s Setting) {
	mark := s.Level
	if !s.Issued.IsZero() {
		mark += "@" + s.Issued.UTC().Format(time.RFC3339Nano)
	}
	metav1.SetMetaDataLabel(&ns.ObjectMeta, kinds.PodSecurityLabel, s.Level)
	metav1.SetMetaDataAnnotation(&ns.ObjectMeta, api.AnnotationPodSecurity, mark)
}

// Own returns a namespace's setting if it is the agent's to change: the agent made the namespace,
// and nobody has given it another level since.
func Own(ns *corev1.Namespace) (Setting, bool) {
	s := Setting{Level: ns.Labels[kinds.PodSecurityLabel]}
	if !slices.Contains(levels, s.Level) {
		return s, false
	}
	mark, marked := ns.Annotations[api.AnnotationPodSecurity]
	if !marked {
		return s, slices.ContainsFunc(ns.ManagedFields, labelledByAgent) // Release 0.1 left no mark.
	}
	level, issued, _ := strings.Cut(mark, "@")
	s.Issued, _ = time.Parse(time.RFC3339Nano, issued) // A new namespace has no time, and any work may follow.
	return s, level == s.Level
}

func labelledByAgent(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == api.FieldManager && entry.Operation == metav1.ManagedFieldsOperationUpdate &&
		entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+kinds.PodSecurityLabel+`"`))
}

// Trim drops from a namespace what Own does not read.
func Trim(ns *corev1.Namespace) {
	ns.ManagedFields = slices.DeleteFunc(ns.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return !labelledByAgent(e) })
	ns.Labels, ns.Annotations = only(ns.Labels, kinds.PodSecurityLabel), only(ns.Annotations, api.AnnotationPodSecurity)
	ns.Spec, ns.Status = corev1.NamespaceSpec{}, corev1.NamespaceStatus{}
}

func only(all map[string]string, key string) map[string]string {
	if value, ok := all[key]; ok {
		return map[string]string{key: value}
	}
	return nil
}

// Follow returns the setting that a namespace should have, given its works. They can disagree, as while
// one Bar is suspended. The latest wins, and an older one does not win by outlasting it.
func Follow(current Setting, works []*api.WorkSpec, floor string) Setting {
	hasBar := slices.ContainsFunc(works, func(w *api.WorkSpec) bool { return w.Source.Kind == api.SourceBar })
	for _, w := range works {
		// A hub of release 0.1 gives an Ingress no level, whatever its namespace has.
		unsaid := w.Source.Kind == api.SourceIngress && w.PodSecurity == "" && hasBar
		enforced := w.State == api.StatePresent && w.RemediationAction != api.Inform
		if enforced && !unsaid && !w.IssuedAt.Time.Before(current.Issued) {
			current = Setting{Level: w.PodSecurity, Issued: w.IssuedAt.Time}
		}
	}
	current.Level = Level(current.Level, floor)
	return current
}
