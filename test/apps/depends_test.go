package apps

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// issuerBar needs a CRD of cert-manager.
const issuerBar = `clusterSelector: {}
dependsOn: [{name: cert-manager}]
resources: [{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: own}, spec: {selfSigned: {}}}]`

func TestCertManagerArrivesBeforeABarThatNeedsItAndGoesAfter(t *testing.T) {
	app := published[slices.IndexFunc(published, func(app application) bool { return app.name == "cert-manager" })]
	for name, operatorFirst := range map[string]bool{"operator first": true, "dependent first": false} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, startFleet(t, 2, sandbox.OCMBinFromEnv()), app)
			u.expectIssuerArrivesSecond(operatorFirst)
			u.expectIssuerGoesFirst(operatorFirst)
		})
	}
}

func (u user) expectIssuerArrivesSecond(operatorFirst bool) {
	// Simulated pods serve no webhook. This label is cert-manager's own way to go without.
	unchecked := map[string]string{"cert-manager.io/disable-validation": "true"}
	for _, c := range u.Fleet.Spokes {
		u.Create(c, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: u.NS, Labels: unchecked}})
	}
	arrivals, bars := u.Arrivals(), harness.History[*api.Bar](u.Tenant, &api.BarList{})
	if operatorFirst {
		u.moveIn()
		u.ApplyBar("issuer", issuerBar)
	} else {
		u.must("", u.Fleet.BarkeepBinary(), "grant", u.NS, clusterWide)
		u.ApplyBar("issuer", issuerBar)
		u.WaitReason("issuer", api.ReasonAwaitingDependency)
		u.moveIn()
	}
	for _, c := range u.Fleet.Spokes {
		u.Eventually(arrivals).WithArguments(c).Should(ContainElement("issuer sent"), u.status)
		u.Expect(arrivals(c)[:3]).To(Equal([]string{"cert-manager sent", "cert-manager healthy", "issuer sent"}), c.Name)
		u.kubectl(c, "", "wait", "--for=create", "issuer/own", "--namespace", u.NS, "--timeout", patience.String())
		u.patchIssuer(c, "metadata: {finalizers: [example.com/cleanup]}")
		u.patchIssuer(c, "status: {conditions: [{type: Ready, status: 'True'}]}", "--subresource=status")
	}
	u.WaitReady("issuer", len(u.Fleet.Spokes))
	u.Expect(bars()).NotTo(ContainElement(And(HaveField("Name", "issuer"), HaveField("Status.Compliant", api.NonCompliant))))
}

// patchIssuer does what cert-manager's real pods would.
func (u user) patchIssuer(c *sandbox.Cluster, patch string, flags ...string) {
	u.T.Helper()
	u.kubectl(c, "", append([]string{"patch", "issuer/own", "--namespace", u.NS, "--type=merge", "--patch", patch}, flags...)...)
}

func (u user) expectIssuerGoesFirst(operatorFirst bool) {
	since, bars := time.Now(), []string{"issuer", u.app.name}
	if operatorFirst {
		slices.Reverse(bars)
	}
	for _, name := range bars {
		u.Delete(u.Fleet.Hub, u.Bar(name))
	}
	// The second cluster keeps its operator while the first has finished.
	for _, c := range u.Fleet.Spokes {
		deletions := func() []string { return u.Deletions(c, since, "issuers", "deployments") }
		u.Eventually(deletions).ShouldNot(BeEmpty())
		u.Consistently(deletions, 3*time.Second, time.Second).Should(Equal([]string{"own"}), c.Name)
		u.patchIssuer(c, "metadata: {finalizers: null}")
		u.WaitGone(u.Fleet.Hub, u.Work(c, u.app.name))
		u.Expect(deletions()).To(ContainElements("cert-manager", "cert-manager-webhook"), c.Name)
	}
	u.WaitGone(u.Fleet.Hub, u.Bar("issuer"))
	u.expectOnlyData()
}
