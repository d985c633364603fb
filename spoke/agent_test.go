package spoke

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestSystemNamespacesAreRefusedUnlessAllowed(t *testing.T) {
	g, o := NewWithT(t), Options{AllowNamespaces: []string{"openshift-logging"}}
	for _, name := range []string{"kube-system", "open-cluster-management-agent", "openshift", "openshift-config"} {
		g.Expect(o.checkNamespace(name)).To(MatchError(ContainSubstring("--allow-namespace="+name)), name)
	}
	for _, name := range []string{"shop", "openshifty", "openshift-logging"} {
		g.Expect(o.checkNamespace(name)).To(Succeed())
	}
}
