package convert

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/hub/input"
)

func TestConvertingIsLinearInTheNumberOfWorkloads(t *testing.T) {
	const application = `
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: w%[1]d}
  spec:
    selector: {matchLabels: {app: w%[1]d}}
    template: {metadata: {labels: {app: w%[1]d, team: a}}, spec: {containers: [{name: a, image: a}]}}
- {apiVersion: v1, kind: Service, metadata: {name: s%[1]d}, spec: {selector: {app: w%[1]d, team: a}}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: w%[1]d}, spec: {podSelector: {}}}`
	g := NewWithT(t)
	allocations := func(workloads int) float64 {
		var text strings.Builder
		for i := range workloads {
			fmt.Fprintf(&text, application, i)
		}
		objects, err := input.Read([]string{"-"}, strings.NewReader(text.String()))
		g.Expect(err).NotTo(HaveOccurred())
		return testing.AllocsPerRun(1, func() {
			g.Expect(Convert(objects, Options{})).To(And(HaveField("Objects", HaveLen(workloads)), HaveField("Omissions", BeEmpty())))
		})
	}
	g.Expect(allocations(200)).To(BeNumerically("<", 11*allocations(20)))
}
