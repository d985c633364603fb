//go:build release

package release

import (
	"runtime"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/test/manual"
)

const retryInterval = time.Second

// installPage goes last, since it uninstalls Barkeep.
const installPage = "docs/install.md"

// premises set up what a page's reader has already, once, before the first command that begins so.
var premises = map[string]string{
	"kubectl -n shop label configmap site": `kubectl create namespace shop; kubectl create configmap site -n shop
kubectl get managedclustersetbinding global -o json | sed '/"uid"/d; /"resourceVersion"/d; s/"namespace": "default"/"namespace": "shop"/' | kubectl create -f -
kubectl apply -n shop -f manifests/examples/web.yaml`,
	"kubectl apply --server-side --field-manager agent-config": `kubectl create -f - <<<'{"apiVersion": "addon.open-cluster-management.io/v1alpha1",
  "kind": "AddOnDeploymentConfig", "metadata": {"namespace": "barkeep-system", "name": "agents"}, "spec": {}}'`,
	"barkeep logs --cluster cluster1,":  "kubectl apply -f manifests/examples/web.yaml; barkeep rollout status web",
	"kubectl create token deployer":     "kubectl create serviceaccount deployer -n shop",
	"barkeep convert --app shop":        "mkdir app; kubectl create deployment cart --image nginx:1.27 --dry-run=client -o yaml > app/cart.yaml",
	"barkeep diff -f web.yaml":          "sed s/1.27/1.28/ manifests/examples/web.yaml > web.yaml",
	"kubectl patch bar checkout":        "kubectl apply -f manifests/examples/checkout.yaml; barkeep rollout status checkout",
	"kubectl patch configmap argocd-cm": "kubectl create namespace argocd; kubectl create configmap argocd-cm -n argocd",
	"barkeep logs web --namespace shop": `kubectl --kubeconfig cluster1.kubeconfig annotate appliedbar bar.shop.web barkeep.dev/paused-until-
kubectl patch bar web -n shop --type merge -p '{"spec": {"image": "example.com/broken:1"}}'`,
	// What `disable --force` can leave on a cluster.
	"barkeep agent pre-delete": `kubectl patch clustermanagementaddon barkeep --type merge -p '{"spec": {"installStrategy": {"type": "Manual"}}}'
barkeep disable cluster1
export KUBECONFIG=cluster1.kubeconfig
kubectl apply -f manifests/agent/rbac.yaml -f manifests/crds/barkeep.dev_appliedbars.yaml
kubectl create deployment barkeep-agent -n open-cluster-management-agent-addon --image barkeep --replicas 0`,
	"kubectl --kubeconfig cluster1.kubeconfig --namespace open-cluster-management-agent-addon": "barkeep enable cluster1",
}

// verdicts are the commands whose status 1 is the answer that the page expects, with what they print.
var verdicts = map[string]string{
	"barkeep diff -f":                 "Bar ",
	"barkeep rollout status checkout": "RolledBack",
}

// followTheDocs runs every page's commands in order, and applies the YAML of the install page.
// The end-to-end suite covers the other YAML.
func (u *user) followTheDocs() {
	pages, err := manual.Read(u.checkout)
	u.Expect(err).NotTo(HaveOccurred())
	i := slices.IndexFunc(pages, func(p manual.Page) bool { return p.Path == installPage })
	for _, page := range slices.Concat(pages[:i], pages[i+1:], pages[i:i+1]) {
		for _, block := range page.Blocks {
			if strings.HasPrefix(block.Text, "#") && manual.Exception(block.Text) != "" {
				continue
			}
			if page.Path == installPage && block.Language == "yaml" {
				u.must("kubectl apply -f - <<'END'\n%sEND", block.Text)
			}
			for _, command := range block.Commands {
				u.follow(block.Place, command.Text)
			}
		}
	}
	u.must("kubectl apply -f manifests/examples/web.yaml") // A restored Bar can still be edited.
	u.Expect(premises).To(BeEmpty(), "no command needs these any more")
}

func (u *user) follow(place, command string) {
	if reason := manual.Exception(command); reason != "" {
		u.t.Logf("%s: not running %q: %s", place, command, reason)
		return
	}
	for prefix, script := range premises {
		if strings.HasPrefix(command, prefix) {
			u.must("%s", script)
			delete(premises, prefix)
		}
	}
	wantStatus, wantOutput := 0, ""
	for prefix, output := range verdicts {
		if strings.HasPrefix(command, prefix) {
			wantStatus, wantOutput = 1, output
		}
	}
	// A reader is slower than this, so a command may be tried again while the fleet catches up.
	NewGomega(func(message string, _ ...int) { u.t.Error(message) }).Eventually(func(g Gomega) { // Later commands still run.
		out, status := u.try(strings.ReplaceAll(command, "linux_amd64", runtime.GOOS+"_"+runtime.GOARCH))
		g.Expect(status).To(Equal(wantStatus), out)
		g.Expect(out).To(ContainSubstring(wantOutput))
	}, patience/4, retryInterval).Should(Succeed(), "%s: %s", place, command)
}
