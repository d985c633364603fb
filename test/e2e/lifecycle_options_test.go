package e2e

import (
	"net/http"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/barkeep-dev/barkeep/manifests"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// The step of TestLifeCycle that is about the optional parts of an installation.

var everyOption = []string{"--dashboard", "--tenant-logs", "--governance"}

func (l *life) options() {
	theirs := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "barkeep-policies"}}
	l.create(l.hub, theirs)
	l.Expect(l.manage("install").stderr).NotTo(ContainSubstring("Removing what"), "a namespace that no install made")
	l.Expect(reread(l.env, l, l.hub, theirs).DeletionTimestamp).To(BeNil())
	l.Expect(l.refusalOf("install", "--governance")).To(ContainSubstring("kubectl label namespace barkeep-policies"))
	l.mustKubectl(l.hub, "label", "namespace", theirs.Name, manifests.LabelOption+"=governance")

	l.mustKubectl(l.hub, append([]string{"cordon"}, sandbox.Nodes...)...)
	held, out := l.follow("install", "--dashboard")
	l.Eventually(out, 2*patience).Should(gbytes.Say(`Waiting for the dashboard\n(?s:.*)barkeep-dashboard: pod \S+ Unschedulable`))
	l.mustKubectl(l.hub, append([]string{"uncordon"}, sandbox.Nodes...)...)
	l.Expect(held.Wait()).To(Succeed())

	began, install := time.Now(), append([]string{"install"}, everyOption...)
	l.manage(install...)
	dashboard, err := l.fleet.Dashboard(l.ctx)
	l.Expect(err).NotTo(HaveOccurred())
	page, err := http.Get("http://" + dashboard.Address)
	l.Expect(err).NotTo(HaveOccurred())
	defer page.Body.Close()
	l.Expect(page).To(And(HaveHTTPStatus(http.StatusOK), HaveHTTPBody(ContainSubstring("<html"))))
	l.Eventually(l.hub.Processes).Should(HaveEach(HaveField("Pod", HavePrefix("barkeep-hub-"))))
	diff := l.tryKubectl(l.hub, l.barkeep(append(install, "--export")...), "diff", "--server-side", "--namespace=", "-f", "-")
	l.Expect(diff.status).To(BeZero(), "the export differs from what was installed: %s%s", diff.stdout, diff.stderr)

	l.Expect(l.manage("install", "--tenant-logs").stderr).To(And(ContainSubstring("an earlier --dashboard"),
		ContainSubstring("an earlier --governance"), Not(ContainSubstring("an earlier --tenant-logs"))))
	l.Expect(l.manage("install").stderr).To(ContainSubstring("an earlier --tenant-logs"))
	l.Expect(l.mustKubectl(l.hub, "get", "--all-namespaces", "-o", "name", "--selector", manifests.LabelOption,
		"namespaces,deployments,services,serviceaccounts,clusterroles,clusterrolebindings,roles,rolebindings,"+
			"validatingadmissionpolicies,validatingadmissionpolicybindings")).To(BeEmpty())
	l.Eventually(func() string { return l.refusalOf("logs", "web", "--cluster=cluster1", "--as=tenant") }).
		Should(ContainSubstring("ask for `barkeep install --tenant-logs`"))

	// Everyone may ask only while the policy stands.
	l.Eventually(func(g Gomega) {
		writes, err := l.hub.Writes(began)
		g.Expect(err).NotTo(HaveOccurred())
		var order []string
		for _, w := range writes {
			if w.Name == "barkeep-tenant-logs" && strings.HasSuffix(w.Resource, "bindings") {
				order = append(order, w.Verb+" "+w.Resource)
			}
		}
		g.Expect(len(order)).To(BeNumerically(">=", 4))
		g.Expect(slices.Concat(order[:2], order[len(order)-2:])).To(Equal([]string{
			"patch validatingadmissionpolicybindings", "patch clusterrolebindings",
			"delete clusterrolebindings", "delete validatingadmissionpolicybindings",
		}))
	}).Should(Succeed())
}
