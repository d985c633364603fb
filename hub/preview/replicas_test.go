package preview

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
)

// respread returns an edit of application without its override. Each side is given as fields of the spec.
func respread(g Gomega, before, after string) *edit {
	e := newEdit(g)
	for bar, fields := range map[*api.Bar]string{e.before: before, e.after: after} {
		bar.Spec.Overrides = nil
		g.Expect(yaml.UnmarshalStrict([]byte("{"+fields+"}"), &bar.Spec)).To(Succeed())
	}
	e.earlier, e.revision = render.NewRevision(&e.before.Spec, e.configMaps), render.NewRevision(&e.after.Spec, e.configMaps)
	return e
}

// reported gives the Bar a status in which big, offline and small each have a share of 2, and are to run the counts.
func reported(e *edit, counts ...int32) {
	status := &api.SpreadStatus{Total: 6, ClusterCount: 3}
	for i, name := range []string{"big", "offline", "small"} {
		status.Clusters = append(status.Clusters, api.Share{Name: name, Share: 2, Wanted: counts[i]})
	}
	e.before.Status.Spread, e.after.Status.Spread = status, status
}

func TestCountsGolden(t *testing.T) {
	const six, twelve = "replicas: 6, spread: {}", "replicas: 12, spread: {}"
	online := func(e *edit) {
		e.world.Clusters["offline"].Connected, e.earlierWorld.Clusters["offline"].Connected = true, true
	}
	blind := func(e *edit) { e.world, e.earlierWorld = nil, nil }
	tenant := func(e *edit) { blind(e); reported(e, 2, 2, 2) }
	var got strings.Builder
	for _, tc := range []struct {
		name, before, after string
		setup               func(*edit)
	}{
		{"a higher total, with a silent cluster", six, twelve, func(e *edit) {
			e.world.Clusters["offline"].Reason, e.earlierWorld.Clusters["offline"].Reason = api.ReasonAgentSilent, api.ReasonAgentSilent
		}},
		{"weights", six, "replicas: 6, spread: {weights: [{clusterSelector: {matchLabels: {size: big}}, weight: 4}]}", online},
		{"a narrower selection", six, six + ", clusterSelector: {matchExpressions: [{key: size, operator: NotIn, values: [small]}]}", online},
		{"counts that status has off their shares", six, twelve, func(e *edit) { online(e); reported(e, 3, 2, 3) }},
		{"minimums past the total", six, "replicas: 6, spread: {weights: [{clusterSelector: {}, min: 3}]}", online},
		{"a stage with no share", six, "replicas: 6, spread: {weights: [{clusterSelector: {matchLabels: {size: small}}, weight: 0}]}, " +
			"rollout: {stages: [{name: canary, clusterSelector: {matchLabels: {size: small}}}]}", online},
		{"a new total and a new revision", six, twelve + ", template: {metadata: {labels: {a: b}}}", online},
		{"only a timer", six, "replicas: 6, spread: {failoverAfter: 1m}", online},
		{"adding spread", "replicas: 6", six, online},
		{"removing spread", six, "replicas: 6", online},
		{"a tenant's total", six, twelve, tenant},
		{"a tenant's maximums", six, "replicas: 12, spread: {weights: [{clusterSelector: {}, max: 3}]}", tenant},
		{"a tenant's weights by label", six, "replicas: 6, spread: {weights: [{clusterSelector: {matchLabels: {env: prod}}, max: 3}]}", tenant},
		{"a tenant adds spread", "replicas: 6", six, blind},
		{"a tenant removes spread", six, "replicas: 6", tenant},
	} {
		g := NewWithT(t)
		e := respread(g, tc.before, tc.after)
		tc.setup(e)
		bar, err := e.preview()
		g.Expect(err).NotTo(HaveOccurred(), tc.name)
		got.WriteString("# " + tc.name + "\n" + (&Report{Bars: []Bar{bar}}).String())
	}
	g, path := NewWithT(t), "testdata/counts.golden"
	if *update {
		g.Expect(os.WriteFile(path, []byte(got.String()), 0o644)).To(Succeed())
	}
	want, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(got.String()).To(BeComparableTo(string(want)))
}

func TestATenantsPreviewOfOneClusterInventsNoCount(t *testing.T) {
	g := NewWithT(t)
	e := respread(g, "replicas: 6, spread: {}", "replicas: 12, spread: {}")
	e.world, e.earlierWorld, e.cluster = nil, nil, "big"
	bar, err := e.preview()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect((&Report{Bars: []Bar{bar}}).Changes()).To(BeTrue())
	g.Expect(bar.Cluster.Manifests).To(ContainElement(And(
		HaveKeyWithValue("kind", "Deployment"), HaveKeyWithValue("spec", Not(HaveKey("replicas"))))))

	reported(e, 2, 2, 2)
	g.Expect(e.preview()).To(HaveField("Counts", ConsistOf(Count{Clusters: []string{"big"}, Before: 2, After: 4})))
}
