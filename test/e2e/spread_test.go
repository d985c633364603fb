package e2e

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

const (
	spreadWeb = "image: nginx:1.27\nclusterSelector: {}\n"
	// spreadHelper is a second workload, whose pods must not count towards the total.
	spreadHelper = `
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: helper}, spec: {replicas: 2, selector: {matchLabels: {app: helper}},
   template: {metadata: {labels: {app: helper}}, spec: {containers: [{name: app, image: "helper:1"}]}}}}
`
	// roomForOne is a pod template of which the scheduler places one pod on a cluster, since all nodes have one OS.
	roomForOne = `{metadata: {labels: {crowded: "true"}}, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  [{topologyKey: kubernetes.io/os, labelSelector: {matchLabels: {crowded: "true"}}}]}}}}`
)

// sharesOf returns each cluster's entry in a spread Bar's status, as "ready/wanted" and any reason.
func sharesOf(bar *api.Bar) (shares []string) {
	if bar.Status.Spread == nil {
		return nil
	}
	for _, share := range bar.Status.Spread.Clusters {
		text := fmt.Sprintf("%d/%d", share.Ready, share.Wanted)
		if share.Reason != "" {
			text += " " + string(share.Reason)
		}
		shares = append(shares, text)
	}
	return shares
}

func (e *env) waitSharesOf(name string, want ...string) *api.Bar {
	e.t.Helper()
	return e.waitBar(name, func(g Gomega, bar *api.Bar) { g.Expect(sharesOf(bar)).To(Equal(want)) })
}

// deployedCounts returns a poll of how many pods each cluster's Deployment asks for.
func (e *env) deployedCounts(name string) func(Gomega) []int32 {
	return func(g Gomega) (counts []int32) {
		for _, c := range fleet.Spokes {
			counts = append(counts, *get[appsv1.Deployment](e, g, c, name).Spec.Replicas)
		}
		return counts
	}
}

// serveSpreadWeb puts a hub Ingress in front of the Service web, and gives cluster N's copy the address 192.0.2.N.
func (e *env) serveSpreadWeb() {
	e.t.Helper()
	e.apply(hub, `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: shop}, spec: {ingressClassName: barkeep, rules: [
  {host: shop.example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}}`)
	for i, c := range fleet.Spokes {
		e.Eventually(func(g Gomega) {
			copied := get[networkingv1.Ingress](e, g, c, "shop-barkeep")
			copied.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{IP: fmt.Sprintf("192.0.2.%d", i+1)}}
			g.Expect(c.Client.Status().Update(e.ctx, copied)).To(Succeed())
		}).Should(Succeed())
	}
}

const spreadService = "resources:\n- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}"

func TestSpreadReplicasFailOverAndBackButNotWhenAllFallSilent(t *testing.T) {
	const failbackAfter = 3 * time.Second
	e := alone(t)
	e.asTenant().Grant(api.LevelNamespace)
	e.applyBar("web", spreadWeb+"replicas: 12\nspread: {failoverAfter: 1s, failbackAfter: "+failbackAfter.String()+"}\n"+
		spreadService+spreadHelper)
	e.serveSpreadWeb()
	revision := e.waitSharesOf("web", "4/4", "4/4", "4/4").Status.Rollout.Revision
	e.waitAddresses("192.0.2.1", "192.0.2.2", "192.0.2.3")
	pods := e.podUIDs(cluster3)

	t.Log("The others take a silent cluster's replicas, and it keeps its own")
	cluster3.Partition()
	bar := e.waitSharesOf("web", "6/6 Covering", "6/6 Covering", "0/4 Lost")
	e.Expect(bar.Status.Replicas).To(BeEquivalentTo(12))
	e.Expect(e.deployedCounts("web")(e)).To(Equal([]int32{6, 6, 4}))
	e.Expect(e.deployedCounts("helper")(e)).To(Equal([]int32{2, 2, 2}))
	e.waitBarEvent(corev1.EventTypeNormal, api.ReasonReplicasMoved, "Failover: cluster1 from 4 to 6")
	e.waitAddresses("192.0.2.1", "192.0.2.2")

	t.Log("They give them back once it has been healthy for long enough")
	healed := time.Now()
	e.Expect(cluster3.Heal()).To(Succeed())
	bar = e.waitSharesOf("web", "4/4", "4/4", "4/4")
	e.Expect(bar.Status.Spread.Moves).To(ContainElement(HaveField("Cause", api.MoveFailback)))
	e.Expect(bar.Status.Spread.Moves).To(HaveEach(Or(HaveField("Cause", api.MoveFailover),
		And(HaveField("Cause", api.MoveFailback), HaveField("Time.Time", BeTemporally(">=", healed.Add(failbackAfter)))))))
	e.waitBarEvent(corev1.EventTypeNormal, api.ReasonReplicasMoved, "Failback: cluster1 from 6 to 4")
	e.waitAddresses("192.0.2.1", "192.0.2.2", "192.0.2.3")
	e.Expect(e.deployedCounts("web")(e)).To(Equal([]int32{4, 4, 4}))
	e.Expect(e.podUIDs(cluster3)).To(Equal(pods))
	e.Expect(bar.Status.Rollout.Revision).To(Equal(revision))

	t.Log("A hub that hears no cluster suspects itself")
	e.waitReady("web", 3)
	cut := time.Now()
	for _, c := range fleet.Spokes {
		c.Partition()
	}
	e.waitSharesOf("web", "0/4 Doubted", "0/4 Doubted", "0/4 Doubted")
	e.waitBarEvent(corev1.EventTypeWarning, api.ReasonSilenceDoubted, "nothing moves off cluster1, cluster2, cluster3")
	e.Consistently(func() []api.Move { return e.bar("web").Status.Spread.Moves }, heartbeat).Should(Equal(bar.Status.Spread.Moves))
	for _, c := range fleet.Spokes {
		e.Expect(reread(e, e, hub, e.work(c, "web")).Spec.IssuedAt.Time).To(BeTemporally("<", cut), c.Name)
	}
}

func TestSpreadPodsThatDoNotFitSpillOverAndCrashingOnesDoNot(t *testing.T) {
	e := shared(t)
	const nine = spreadWeb + "replicas: 9\nspread: {failoverAfter: 2s, failbackAfter: 1s}\n"
	e.asTenant().Grant(api.LevelNamespace)
	e.applyBar("crashing", nine+"overrides: [{clusters: [cluster3], image: example.com/broken:1}]")
	e.waitProblem("crashing", api.ReasonCrashLoopBackOff, "cluster3")
	e.applyBar("web", nine+"overrides: [{clusters: [cluster3], template: "+roomForOne+"}]\n"+spreadService+spreadHelper)
	e.serveSpreadWeb()

	t.Log("The pending pods stay, and the cluster serves with the one that fits")
	bar := e.waitSharesOf("web", "4/4 Covering", "4/4 Covering", "1/3 Full")
	e.Expect(bar.Status.Spread.Ready).To(BeEquivalentTo(9))
	e.Expect(e.deployedCounts("web")(e)).To(Equal([]int32{4, 4, 3}))
	e.Expect(reread(e, e, hub, e.work(cluster3, "web")).Status.OwnPods).To(HaveField("Available", BeEquivalentTo(1)))
	e.waitBarEvent(corev1.EventTypeNormal, api.ReasonReplicasMoved, "Spill: ")
	e.waitAddresses("192.0.2.1", "192.0.2.2", "192.0.2.3")

	t.Log("The others give theirs back once it runs its share")
	e.editBar("web", "overrides: null")
	e.waitSharesOf("web", "3/3", "3/3", "3/3")
	e.Expect(e.deployedCounts("web")(e)).To(Equal([]int32{3, 3, 3}))

	t.Log("The other Bar's pods have been crashing all that time")
	e.Expect(e.waitSharesOf("crashing", "3/3", "3/3", "0/3").Status.Spread.Moves).To(BeEmpty())
	e.Expect(e.deployedCounts("crashing")(e)).To(Equal([]int32{3, 3, 3}))
}

func TestAnEditorScalesABarAndNoRolloutStarts(t *testing.T) {
	e := shared(t)
	// A rollout would stop at this stage, which the first delivery does not have yet.
	const gate = "rollout: {stages: [{name: all, clusterSelector: {}, approval: Manual}]}"
	e.applyBar("divided", spreadWeb+"replicas: 3\nspread: {}")
	e.applyBar("plain", spreadWeb)
	e.applyBar("nodes", "image: exporter:1\nworkloadKind: DaemonSet\nclusterSelector: {matchLabels: {$NS: none}}")
	editor := e.grantee("barkeep-edit")

	for _, c := range []struct {
		name, replicas string
		want           []int32
	}{{"divided", "6", []int32{2, 2, 2}}, {"plain", "2", []int32{2, 2, 2}}} {
		e.waitReady(c.name, 3)
		e.editBar(c.name, gate)
		before, pods := e.waitReady(c.name, 3).Status.Rollout, e.podUIDs(fleet.Spokes...)
		e.mustKubectl(hub, "scale", "bar", c.name, "--replicas", c.replicas, editor)
		e.Eventually(e.deployedCounts(c.name)).Should(Equal(c.want), c.name)
		after := e.waitReady(c.name, 3).Status.Rollout
		e.Expect(after.Revision).To(Equal(before.Revision), c.name)
		e.Expect(after.Serial).To(Equal(before.Serial), c.name)
		e.Expect(after.StartedAt).To(Equal(before.StartedAt), c.name)
		e.Expect(e.podUIDs(fleet.Spokes...)).To(ContainElements(pods), c.name)
	}
	e.waitSharesOf("divided", "2/2", "2/2", "2/2")
	e.Expect(e.mustKubectl(hub, "get", "bar", "divided", "--subresource=scale", "-o=jsonpath={.status.replicas}", editor)).To(Equal("6"))

	refused := e.tryKubectl(hub, "", "scale", "bar", "nodes", "--replicas=2", editor)
	e.Expect(refused.status).NotTo(BeZero())
	e.Expect(refused.stderr).To(ContainSubstring("a DaemonSet runs one pod per node: remove replicas"))
}

func TestABadSpreadIsRefusedWithTheFix(t *testing.T) {
	e := shared(t)
	weighted := func(terms string) string { return "replicas: 4\nspread: {weights: [{" + terms + "}]}" }
	for spec, fix := range map[string]string{
		"spread: {}": "set replicas to the fleet's total",
		"replicas: 4\nspread: {}\noverrides: [{clusters: [cluster1], replicas: 2}]": "remove replicas from overrides",
		"workloadKind: DaemonSet\nspread: {}":                                       "one pod per node: remove spread",
		weighted("clusterSelector: {}, weight: 0"):                                  "give some a weight of 1 or more",
		weighted("clusterSelector: {}, min: 3, max: 2"):                             "min is above max: lower it",
	} {
		e.Expect(e.tryApply(hub, barManifest("bad", spreadWeb+spec))).To(MatchError(ContainSubstring(fix)), spec)
	}

	t.Log("What the API server cannot see stalls the Bar, and nothing is sent")
	e.applyBar("autoscaled", spreadWeb+`replicas: 4
spread: {}
resources:
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: scaler},
   spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: autoscaled}}}`)
	e.applyBar("standbys", spreadWeb+weighted("clusterSelector: {matchLabels: {env: prod}}, weight: 0"))
	e.applyBar("excess", spreadWeb+weighted("clusterSelector: {}, min: 2"))
	e.applyBar("short", spreadWeb+weighted("clusterSelector: {}, max: 1"))
	for name, fix := range map[string]string{"autoscaled": "remove one of them", "standbys": "give some a weight of 1 or more"} {
		e.Expect(e.waitReason(name, api.ReasonInvalidSpec)).To(ContainSubstring(fix))
		e.waitGone(hub, e.work(cluster1, name))
	}

	t.Log("Bounds win over the total, and the Bar says by how many")
	notice := func(text string) OmegaMatcher {
		return ContainElement(And(HaveField("Reason", api.ReasonSharesOffTotal), HaveField("Message", ContainSubstring(text))))
	}
	e.Expect(e.waitSharesOf("excess", "2/2", "2/2", "2/2").Status.Notices).To(notice("the minimums pass the total of 4 by 2"))
	e.Expect(e.waitSharesOf("short", "1/1", "1/1", "1/1").Status.Notices).To(notice("the maximums fall short of the total of 4 by 1"))
}
