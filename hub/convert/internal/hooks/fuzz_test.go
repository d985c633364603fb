package hooks

import (
	"cmp"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/barkeep-dev/barkeep/hub/convert/internal/remarks"
	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// Steps that a Bar accepts keep the order of hooks and waves.
func FuzzSteps(f *testing.F) {
	f.Add(false, "pre-install, post-upgrade", "5", "", "-3")
	f.Add(true, "PostSync", "-1", "Sync", " 1000000")
	f.Add(true, "PostSync", "", "", "9223372036854775807")
	f.Add(false, "Pre-Install", "2", "pre-install", "+2")
	f.Fuzz(func(t *testing.T, argo bool, hookA, waveA, hookB, waveB string) {
		g := NewWithT(t)
		objects := []input.Object{hookedJob("a", argo, hookA, waveA), hookedJob("b", argo, hookB, waveB), hookedJob("c", argo, "", "")}
		if Annotate(objects, &remarks.List{}) != nil {
			return
		}
		places, steps := make([]place, len(objects)), make([]int32, len(objects))
		for i, obj := range objects {
			directive, err := kinds.Directives(kinds.TraitsOf(jobKind), obj.GetAnnotations())
			if err != nil {
				return
			}
			steps[i] = directive.Step
			places[i], err = placeOf(obj)
			g.Expect(err).NotTo(HaveOccurred())
		}
		for i := range objects {
			for j := range i {
				if order := places[i].compare(places[j]); order != 0 {
					g.Expect(cmp.Compare(steps[i], steps[j])).To(Equal(order), "%v became %v", places, steps)
				}
			}
		}
	})
}

func hookedJob(name string, argo bool, hook, wave string) input.Object {
	obj := input.Object{Unstructured: &unstructured.Unstructured{}}
	obj.SetGroupVersionKind(jobKind.WithVersion("v1"))
	obj.SetName(name)
	obj.SetAnnotations(map[string]string{helmHook: hook, helmWeight: wave})
	if argo {
		obj.SetAnnotations(map[string]string{argoHook: hook, argoWave: wave})
	}
	return obj
}
