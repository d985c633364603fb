package e2e

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func TestDerivedValuesFollowAnEdit(t *testing.T) {
	e := shared(t)
	spec := func(image, account, rules string) string {
		return pickedPod + fmt.Sprintf(`{serviceAccountName: %s, containers: [{name: web, image: %q}]}
resources:
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, spec: {podSelector: {}%s}}`, account, image, rules)
	}
	policyTypes := func() []networkingv1.PolicyType {
		return get[networkingv1.NetworkPolicy](e, e, cluster1, "web").Spec.PolicyTypes
	}
	e.runOn(spec("nginx:1.27", "web", ""), cluster1)

	e.applyBar("web", spec("nginx:latest", `""`, ", egress: [{}]"))
	e.waitReady("web", 1)
	e.Expect(policyTypes()).To(ConsistOf(networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress))
	e.Expect(e.deployment(cluster1, "web").Spec.Template.Spec.Containers[0].ImagePullPolicy).To(Equal(corev1.PullAlways))
	e.Expect(e.deployment(cluster1, "web").Spec.Template.Spec.ServiceAccountName).To(BeEmpty())
	e.expectRollouts(cluster1, "web", 2)

	e.applyBar("web", spec("nginx:latest", `""`, ""))
	e.waitReady("web", 1)
	e.Expect(policyTypes()).To(ConsistOf(networkingv1.PolicyTypeIngress))
	e.Expect(reread(e, e, hub, e.work(cluster1, "web")).Status.Repairs).To(BeZero())
}

func TestABareVolumeBecomesASecret(t *testing.T) {
	e := shared(t)
	spec := func(source string) string {
		return pickedPod + `{volumes: [{name: data` + source + `}], containers: [{name: web, image: "nginx:1.27"}]}`
	}
	e.runOn(spec(""), cluster2)
	e.applyBar("web", spec(", secret: {secretName: data, optional: true}"))
	e.waitReady("web", 1)
	e.Expect(e.deployment(cluster2, "web").Spec.Template.Spec.Volumes).To(HaveExactElements(HaveField("EmptyDir", BeNil())))
	e.expectRollouts(cluster2, "web", 2)
}

func TestAHeadlessServiceThatCannotGetAnAddressIsReported(t *testing.T) {
	e := shared(t)
	spec := func(address string) string {
		return picked + "resources: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]" + address + "}}]"
	}
	e.runOn(spec(", clusterIP: None"), cluster3)
	e.applyBar("web", spec(""))
	e.Expect(e.waitProblem("web", api.ReasonRejected, "cluster3")).To(ContainSubstring("delete the Service"))
	e.delete(cluster3, &corev1.Service{ObjectMeta: e.meta("web")})
	e.waitReady("web", 1)
}

func TestAnImmutableConfigMapIsReplaced(t *testing.T) {
	e := shared(t)
	spec := func(metadata, mode string) string {
		return picked + fmt.Sprintf(
			"resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: web%s}, immutable: true, data: {mode: %s}}]", metadata, mode)
	}
	config := func() *corev1.ConfigMap { return get[corev1.ConfigMap](e, e, cluster3, "web") }
	e.runOn(spec("", "fast"), cluster3)
	for _, mode := range []string{"slow", "fast"} {
		e.applyBar("web", spec("", mode))
		e.waitReady("web", 1)
		e.Expect(config().Data).To(HaveKeyWithValue("mode", mode))
	}

	t.Log("An edit that it can take leaves it in place")
	uid := config().UID
	e.applyBar("web", spec(", labels: {a: b}", "fast"))
	e.waitReady("web", 1)
	e.Expect(config().UID).To(Equal(uid))
	e.Expect(reread(e, e, hub, e.work(cluster3, "web")).Status.Repairs).To(BeZero())
}

func TestWhatADeletedBarKeptCanBeAdoptedByAnother(t *testing.T) {
	e := shared(t)
	const spec = picked + "resources: [{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {ports: [{port: 80}]}}]\n"
	e.runOn(spec+"deletionPolicy: Keep", cluster2)
	uid := get[corev1.Service](e, e, cluster2, "front").UID
	e.applyBar("next", spec+"conflictPolicy: Adopt")
	e.Expect(e.waitProblem("next", api.ReasonConflict, "cluster2")).To(ContainSubstring("belongs to Bar web"))

	e.delete(hub, e.bar("web"))
	e.waitReady("next", 1)
	service := get[corev1.Service](e, e, cluster2, "front")
	e.Expect(service.UID).To(Equal(uid))
	e.Expect(service.Labels).To(HaveKeyWithValue(api.LabelBar, "next"))
	e.Expect(service.Spec.Selector).To(Equal(e.deployment(cluster2, "next").Spec.Selector.MatchLabels))
}
