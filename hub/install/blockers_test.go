package install

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/yaml"
)

func parse[T any](g Gomega, text string) *T {
	out := new(T)
	g.Expect(yaml.UnmarshalStrict([]byte(text), out)).To(Succeed())
	return out
}

// conditions parses "Type=Status" pairs.
func conditions(pairs string) (out []metav1.Condition) {
	for pair := range strings.FieldsSeq(pairs) {
		kind, status, _ := strings.Cut(pair, "=")
		out = append(out, metav1.Condition{Type: kind, Status: metav1.ConditionStatus(status), Reason: "Why", Message: "about " + kind})
	}
	return out
}

var (
	online  = &clusterv1.ManagedCluster{Status: clusterv1.ManagedClusterStatus{Conditions: conditions("ManagedClusterConditionAvailable=True")}}
	offline = &clusterv1.ManagedCluster{Status: clusterv1.ManagedClusterStatus{Conditions: conditions("ManagedClusterConditionAvailable=Unknown")}}
)

func TestRolloutBlocker(t *testing.T) {
	for _, c := range []struct{ name, status, pod, want string }{
		{"done", "observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2", "", ""},
		{"status of an older spec", "observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2", "", "its rollout has not begun"},
		{"old pods do not count", "observedGeneration: 2, replicas: 3, updatedReplicas: 1, availableReplicas: 2", "", "0 of 2 replicas are up to date and ready"},
		{"an old pod is left", "observedGeneration: 2, replicas: 3, updatedReplicas: 2, availableReplicas: 3", "", "an old replica is still running"},
		{"quota", "observedGeneration: 2, conditions: [{type: ReplicaFailure, status: 'True', message: over quota}]", "", "over quota"},
		{"image", "observedGeneration: 2", "containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]", "pod p: ImagePullBackOff"},
		{"no node", "observedGeneration: 2", "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: full}]", "pod p: Unschedulable: full"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			d := parse[appsv1.Deployment](g, "{metadata: {generation: 2}, spec: {replicas: 2}, status: {"+c.status+"}}")
			pod := parse[corev1.Pod](g, "{metadata: {name: p}, status: {"+c.pod+"}}")
			g.Expect(rolloutBlocker(d, []corev1.Pod{*pod})).To(Equal(c.want))
		})
	}
}

func TestEnableBlocker(t *testing.T) {
	for _, c := range []struct {
		cluster          *clusterv1.ManagedCluster
		conditions, want string
	}{
		{online, "Available=True AgentConnected=True", "^$"},
		{offline, "", "cluster is not available"},
		{online, "", "has not deployed the agent"},
		{online, "ManifestApplied=False", "about ManifestApplied"},
		{online, "Available=False", "pods of Deployment open-cluster-management-agent-addon/barkeep-agent"},
		{online, "Available=False AgentConnected=True", "yet to report it Available"},
		{online, "Available=True", "hub controller has not seen"},
		{online, "Available=True AgentConnected=False", "about AgentConnected"},
	} {
		addon := &addonv1alpha1.ManagedClusterAddOn{Status: addonv1alpha1.ManagedClusterAddOnStatus{Conditions: conditions(c.conditions)}}
		NewWithT(t).Expect(enableBlocker(c.cluster, addon)).To(MatchRegexp(c.want), c.conditions)
	}
}

func TestDisableBlocker(t *testing.T) {
	const hook = addonv1alpha1.AddonPreDeleteHookFinalizer
	for _, c := range []struct {
		cluster                     *clusterv1.ManagedCluster
		finalizer, conditions, want string
	}{
		{nil, hook, "", "does not exist.*--force"},
		{offline, hook, "HookManifestCompleted=False", "not available.*--force"},
		{online, hook, "", "needs the template"},
		{online, hook, "HookManifestCompleted=False", "Job agents/barkeep-pre-delete"},
		{online, "example.com/other", "", "example.com/other"},
	} {
		addon := &addonv1alpha1.ManagedClusterAddOn{
			ObjectMeta: metav1.ObjectMeta{Finalizers: []string{c.finalizer}, DeletionTimestamp: &metav1.Time{}},
			Status:     addonv1alpha1.ManagedClusterAddOnStatus{Namespace: "agents", Conditions: conditions(c.conditions + " Available=True AgentConnected=True")},
		}
		NewWithT(t).Expect(disableBlocker(c.cluster, addon)).To(MatchRegexp(c.want))
		NewWithT(t).Expect(enableBlocker(c.cluster, addon)).To(MatchRegexp("^an earlier removal.*" + c.want))
	}
}

func TestATemplateIsInUseUntilEveryClusterHasLeftIt(t *testing.T) {
	g := NewWithT(t)
	management := parse[addonv1alpha1.ClusterManagementAddOn](g,
		"spec: {installStrategy: {type: Placements, placements: [{namespace: ops, name: edge, configs: [{resource: addontemplates, name: pinned}]}]}}")
	addons := map[string]*addonv1alpha1.ManagedClusterAddOn{
		"a": parse[addonv1alpha1.ManagedClusterAddOn](g,
			"status: {configReferences: [{resource: addontemplates, desiredConfig: {name: new}, lastAppliedConfig: {name: old}}]}"),
		"b": parse[addonv1alpha1.ManagedClusterAddOn](g,
			"spec: {configs: [{resource: addontemplates, name: pinned}, {resource: addondeploymentconfigs, name: config}]}"),
	}
	g.Expect(templateUsers(management, addons)).To(Equal(map[string][]string{"old": {"a"}, "new": {"a"}, "pinned": {"b", "Placement ops/edge"}}))
}

func TestForceWaitsOnlyForClustersThatAnswer(t *testing.T) {
	g := NewWithT(t)
	r := &removal{Hub: &Hub{Progress: func(string) {}}, began: time.Now().Add(-70 * time.Minute), abandoned: sets.New[string]()}
	g.Expect(r.givesUp("unforced", "gone", 1)).To(BeFalse())
	r.force = &Force{Patience: time.Hour}
	g.Expect(r.givesUp("in time", "", 1.5)).To(BeFalse())
	g.Expect(r.givesUp("late", "", 1)).To(BeTrue())
	g.Expect(r.givesUp("offline", "gone", 1.5)).To(BeTrue())
	g.Expect(sets.List(r.abandoned)).To(Equal([]string{"late", "offline"}))
}
