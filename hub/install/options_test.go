package install

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/barkeep-dev/barkeep/manifests"
)

func TestEachDeploymentGetsTheImageAndItsOwnArguments(t *testing.T) {
	g := NewWithT(t)
	o := Options{
		Image: "registry.example/b:1", PullSecrets: []string{"pull"}, Dashboard: true, Governance: true,
		HubArgs: []string{"--workers=3"}, DashboardArgs: []string{"--session-lifetime=8h"},
	}
	b, all := bundleJSON(g, o, kindDeployment)
	g.Expect(strings.Count(all, o.Image)).To(Equal(2))
	g.Expect(strings.Count(all, `{"name":"pull"}`)).To(Equal(2))
	args := func(name string) any {
		return items(b.Objects[indexOfDeployment(b.Objects, name)].Object, "spec", "template", "spec", "containers")[0]["args"]
	}
	hubs, dashboards := ContainElements("--governance", "--workers=3"), ContainElement("--session-lifetime=8h")
	g.Expect(args(hubDeployment)).To(And(hubs, Not(dashboards)))
	g.Expect(args(dashboardDeployment)).To(And(dashboards, Not(ContainElement(BeElementOf("--governance", "--workers=3")))))
}

func TestOptionsAreAppliedInASafeOrderAndReplaceNoAgent(t *testing.T) {
	g := NewWithT(t)
	b, err := NewBundle(Options{Dashboard: true, TenantLogs: true, Governance: true})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(b.Options).To(Equal(manifests.Options()))
	g.Expect(NewBundle(Options{})).To(And(HaveField("Template", b.Template), HaveField("Options", BeEmpty())))
	var names []string
	for _, obj := range b.Objects {
		names = append(names, nameOf(obj))
	}
	g.Expect(slices.Compact(slices.Sorted(slices.Values(names)))).To(HaveLen(len(names)), "removing an option would delete what stays")
	for _, pair := range [][2]string{
		{"Namespace barkeep-system", "ServiceAccount barkeep-system/barkeep-dashboard"},
		{"Namespace barkeep-policies", "Deployment barkeep-system/barkeep-hub"},
		{"ValidatingAdmissionPolicy barkeep-tenant-logs", "ClusterRoleBinding barkeep-tenant-logs"},
		{"ValidatingAdmissionPolicyBinding barkeep-tenant-logs", "ClusterRoleBinding barkeep-tenant-logs"},
	} {
		g.Expect(names).To(ContainElement(pair[0]))
		g.Expect(names[slices.Index(names, pair[0]):]).To(ContainElement(pair[1]))
	}
}

func TestAnOptionIsCheckedAgainstWhatTheHubServes(t *testing.T) {
	g, kinds := NewWithT(t), meta.NewDefaultRESTMapper(nil)
	var said []string
	h := &Hub{Client: servingHub{kinds: kinds}, Progress: func(line string) { said = append(said, line) }}
	g.Expect(h.checkOptions([]manifests.Option{manifests.TenantLogs})).To(MatchError(ContainSubstring("or leave out --tenant-logs")))
	g.Expect(h.checkOptions([]manifests.Option{manifests.Dashboard, manifests.Governance})).To(Succeed())

	kinds.Add(admissionv1.SchemeGroupVersion.WithKind(kindPolicy), meta.RESTScopeRoot)
	kinds.Add(governancePolicy, meta.RESTScopeRoot)
	g.Expect(h.checkOptions(manifests.Options())).To(Succeed())
	g.Expect(said).To(ConsistOf(HavePrefix("Warning: this hub has no Policy API")))
}
