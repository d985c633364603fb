package preview

import (
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func TestWhatWouldWaitForAPerson(t *testing.T) {
	const gated = `replicas: 1
    rollout:
      stages:
      - {name: canary, clusterSelector: {matchLabels: {id: "1"}}}
      - {name: empty, clusterSelector: {matchLabels: {id: none}}, approval: Manual}
      - {name: prod, clusterSelector: {}, approval: Manual}`
	release := []string{"till:1", "till:2", "replicas: 1", gated}
	restart := []string{"annotations: {}", "annotations: {barkeep.dev/restart: a}", "replicas: 1", gated}
	for name, tc := range map[string]struct {
		oldnew  []string
		cluster string
		tenant  bool
		want    []string
	}{
		"no stages":         {oldnew: release[:2]},
		"a release":         {oldnew: release, want: []string{"stage prod"}},
		"no new revision":   {oldnew: release[2:]},
		"before the gate":   {oldnew: release, cluster: "shop1"},
		"behind the gate":   {oldnew: release, cluster: "shop2", want: []string{"stage prod"}},
		"a tenant's":        {oldnew: release, tenant: true, want: []string{"stage empty", "stage prod"}},
		"a restart":         {oldnew: restart, want: []string{"stage prod"}},
		"suspended":         {oldnew: []string{"till:1", "till:2", "replicas: 1", "replicas: 1\n    suspend: true"}, want: []string{"suspended"}},
		"only suspended":    {oldnew: []string{"replicas: 1", "replicas: 1\n    suspend: true"}},
		"too many removals": {oldnew: []string{"env: prod", "env: dev"}, want: []string{"barkeep prune till"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			e := shopEdit(g, 3, tc.oldnew...)
			running := e.earlier.Hash()
			e.before.Status.Rollout.RolloutState = api.RolloutState{Revision: running, SpecRevision: running, LastGoodRevision: running}
			e.after.Status, e.cluster = e.before.Status, tc.cluster
			if tc.tenant {
				e.world, e.earlierWorld = nil, nil
			}
			bar, _ := shown(g, e)
			g.Expect(bar.Waits).To(HaveLen(len(tc.want)))
			for i, want := range tc.want {
				g.Expect(bar.Waits[i].Message).To(ContainSubstring(want))
			}
		})
	}
}
