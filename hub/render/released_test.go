package render

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/canonical"
)

// releasedBars returns Bars of every sort that release 0.1 took, by name.
func releasedBars(t testing.TB) map[string]*api.Bar {
	t.Helper()
	data, err := os.ReadFile("testdata/released/bars.yaml")
	if err != nil {
		t.Fatal(err)
	}
	bars := map[string]*api.Bar{}
	for name, spec := range *parse[map[string]api.BarSpec](t, string(data)) {
		bars[name] = &api.Bar{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: spec}
	}
	return bars
}

// transcript lists all that the hub stores and sends for a revision.
func transcript(bar *api.Bar, revision *Revision) string {
	var out strings.Builder
	fmt.Fprintf(&out, "revision %s\n  %s\n", revision.Hash(), canonical.JSON(revision))
	renderer := NewRenderer(bar, revision, "restricted")
	for _, cluster := range []string{"plain", "a", "b", "ab"} {
		output := renderer.For(cluster, nil)
		if output.Err != nil {
			fmt.Fprintf(&out, "cluster %s fails: %v\n", cluster, output.Err)
			continue
		}
		fmt.Fprintf(&out, "cluster %s: work %s, content %s\n", cluster, output.Spec.Hash, output.Content)
		for _, manifest := range output.Spec.Manifests {
			fmt.Fprintf(&out, "  %s\n", manifest.Raw)
		}
	}
	return out.String()
}

// Release 0.1 wrote these golden files, and -update leaves them alone: a difference restarts pods at an upgrade.
func TestBarsOfTheFirstReleaseRenderAsTheyDid(t *testing.T) {
	bars := releasedBars(t)
	_, configMaps := fixture(t)
	for _, name := range slices.Sorted(maps.Keys(bars)) {
		t.Run(name, func(t *testing.T) {
			g, bar := NewWithT(t), bars[name]
			revision := RevisionFor(&bar.Spec, configMaps, func(string) bool { return true })
			want, err := os.ReadFile("testdata/released/" + name + ".golden")
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(transcript(bar, revision)).To(Equal(string(want)))

			stored := parse[Revision](t, strings.Split(string(want), "\n")[1])
			g.Expect(transcript(bar, stored)).To(Equal(string(want)), "from the stored revision")
		})
	}
}
