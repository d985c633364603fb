package kinds_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/manifests"
)

func TestTheAgentMayWriteEveryKind(t *testing.T) {
	g := NewWithT(t)
	objects, err := manifests.Read(os.DirFS("../../manifests"), "agent/rbac.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	var rules []rbacv1.PolicyRule
	for _, obj := range objects {
		if obj.GetKind() == "ClusterRole" {
			var role rbacv1.ClusterRole
			g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &role)).To(Succeed())
			rules = append(rules, role.Rules...)
		}
	}
	for _, kind := range kinds.All {
		resource, _ := meta.UnsafeGuessKindToResource(kind.GroupVersionKind)
		var verbs []string
		for _, rule := range rules {
			if slices.Contains(rule.APIGroups, resource.Group) && slices.Contains(rule.Resources, resource.Resource) {
				verbs = append(verbs, rule.Verbs...)
			}
		}
		g.Expect(verbs).To(ContainElements("get", "list", "watch", "create", "update", "patch", "delete"), kind.Kind)
	}
}

func TestTheBarsSchemaAdmitsExactlyTheCompanions(t *testing.T) {
	g := NewWithT(t)
	source, err := os.ReadFile("../../apis/barkeep/v1alpha1/bar_types.go")
	g.Expect(err).NotTo(HaveOccurred())
	rule := regexp.MustCompile(`self\.kind in \['(.*?)'\]`).FindSubmatch(source)
	g.Expect(rule).NotTo(BeNil())
	var companions []string
	for _, kind := range kinds.All {
		if kind.Companion {
			companions = append(companions, kind.Kind)
		}
	}
	g.Expect(strings.Split(string(rule[1]), "', '")).To(ConsistOf(companions))
}
