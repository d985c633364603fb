package main

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestGrantAndRevokeRefuseBadFlagsBeforeTheyConnect(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	for args, want := range map[string]string{
		"":                                      "name one namespace",
		"Shop":                                  `"Shop" is not the name of a namespace`,
		"shop --level Admin":                    `"Admin" is not a level: use --level Namespace, or --cluster-wide`,
		"shop --level Namespace --cluster-wide": "two levels",
		"shop --pod-security strict":            "restricted, baseline, privileged",
		"shop --cluster-set=":                   "--cluster-set is empty",
		"shop --secrets=false":                  "--secrets takes no value",
		"shop --protect=false":                  "--protect takes no value",
		"shop --level=":                         "--level is empty",
		"shop --cluster-set a/b":                `"a/b" is not the name of a cluster set`,
		"shop --level namespace":                "no kubeconfig found",
	} {
		for _, command := range []string{"barkeep grant ", "barkeep revoke "} {
			NewWithT(t).Expect(output(t, command+args)).To(ContainSubstring(want), command+args)
		}
	}
}

func TestANewTenantIsExportedWithNoHub(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	g.Expect(output(t, "barkeep grant shop --export")).To(ContainSubstring("clusterSet: global"))
	g.Expect(output(t, "barkeep grant shop --cluster-set prod --cluster-wide --export")).To(And(
		ContainSubstring("kind: Namespace"),
		ContainSubstring("  - level: Cluster\n    name: prod\n"),
		ContainSubstring("clusterSet: prod"),
		ContainSubstring("nothing is checked")))
	g.Expect(output(t, "barkeep grant shop --export")).NotTo(ContainSubstring("secret"))
	g.Expect(output(t, "barkeep grant shop --secrets --export")).To(And(
		ContainSubstring("  secrets: true\n"),
		ContainSubstring("kind: RoleBinding\nmetadata:\n  name: barkeep-secret-reader\n  namespace: shop\n"),
		ContainSubstring("may read every Secret in shop")))
	g.Expect(output(t, "barkeep grant shop --protect --export")).To(And(
		ContainSubstring("  protect: true\n"),
		MatchRegexp(`(?s)kind: ValidatingAdmissionPolicyBinding\nmetadata:\n  name: barkeep-protect.shop\n.*kind: BarGrant`),
		Not(ContainSubstring("global"))))
}
