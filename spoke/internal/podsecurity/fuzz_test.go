package podsecurity

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// A namespace is the agent's only at the level that its mark names, and marking it again keeps its setting.
func FuzzMark(f *testing.F) {
	f.Add("baseline", "baseline@2030-01-02T15:04:05.5+01:00")
	f.Add("privileged", "baseline")
	f.Add("restricted", "restricted@soon")
	f.Fuzz(func(t *testing.T, level, mark string) {
		g, ns := NewWithT(t), &corev1.Namespace{}
		ns.Labels, ns.Annotations = map[string]string{kinds.PodSecurityLabel: level}, map[string]string{api.AnnotationPodSecurity: mark}
		setting, own := Own(ns)
		if year := setting.Issued.UTC().Year(); !own || year < 0 || year > 9999 {
			return
		}
		g.Expect(level).To(BeElementOf("privileged", "baseline", "restricted"))
		g.Expect(mark + "@").To(HavePrefix(level + "@"))
		Set(ns, setting)
		again, own := Own(ns)
		g.Expect(own).To(BeTrue())
		g.Expect(again.Issued).To(BeTemporally("==", setting.Issued))
	})
}
