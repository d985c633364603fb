package install

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/manifests"
)

func TestGitOpsToolsDeleteNothingThatBarsOrAgentsNeed(t *testing.T) {
	g := NewWithT(t)
	kustomized, err := manifests.Hub()
	g.Expect(err).NotTo(HaveOccurred())
	exported, err := NewBundle(Options{Image: "registry.example/b:1", AllowClusterWide: true})
	g.Expect(err).NotTo(HaveOccurred())
	kept := And(
		HaveKeyWithValue("argocd.argoproj.io/sync-options", "Prune=false,Delete=false"),
		HaveKeyWithValue("kustomize.toolkit.fluxcd.io/prune", "disabled"))
	for _, obj := range slices.Concat(kustomized, exported.Objects) {
		needed := slices.Contains([]string{"Namespace", kindCRD, kindTemplate, kindAddon, kindPolicy}, obj.GetKind())
		if needed || obj.GetName() == api.HubAccessRole {
			g.Expect(obj.GetAnnotations()).To(kept, nameOf(obj))
		} else {
			g.Expect(obj.GetAnnotations()).NotTo(kept, nameOf(obj))
		}
		if obj.GetKind() == kindTemplate {
			g.Expect(obj.GetAnnotations()).To(HaveKeyWithValue("argocd.argoproj.io/compare-options", "IgnoreExtraneous"))
		}
	}
}
