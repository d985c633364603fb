package render

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/hub/targets"
)

func TestASpreadIsRefusedBesideWhatElseSetsItsCount(t *testing.T) {
	const (
		spread = "image: nginx\nreplicas: 3\nspread: {}\nresources:\n- "
		hpa    = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {maxReplicas: 3, scaleTargetRef: "
	)
	for spec, want := range map[string]string{
		spread + hpa + "{kind: Deployment, name: web}}}":    "HorizontalPodAutoscaler/a would both set",
		spread + hpa + "{kind: Deployment, name: worker}}}": "",
		spread + hpa + "{kind: StatefulSet, name: web}}}":   "",

		"image: nginx\nresources:\n- " + hpa + "{kind: Deployment, name: web}}}":                                                "",
		spread + "{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: a}, spec: {scaleTargetRef: {name: web}}}": "would both set",
		"{image: nginx, spread: {weights: [{clusterSelector: {matchExpressions: [{key: a, operator: Near}]}}]}}":                "weights[0].clusterSelector",
	} {
		g, bar := NewWithT(t), barOf(t, spec)
		if err := Validate(bar, NewRevision(&bar.Spec, nil)); want == "" {
			g.Expect(err).NotTo(HaveOccurred(), spec)
		} else {
			g.Expect(err).To(MatchError(ContainSubstring(want)), spec)
		}
	}
}

func TestASpreadChangesOnlyTheCount(t *testing.T) {
	g, bar := NewWithT(t), barOf(t, "{image: nginx, replicas: 12, spread: {}}")
	renderer := NewRenderer(bar, NewRevision(&bar.Spec, nil), "")
	out := renderer.Output(renderer.Scaled(renderer.Variant(&targets.Cluster{Name: "east"}, ""), 4))
	g.Expect(out.Spec).To(Equal(renderFor(barOf(t, "{image: nginx, replicas: 4}"), nil, "east", nil).Spec))
}
