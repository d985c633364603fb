package convert

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/internal/envelope"
)

const (
	password = "stringData: {a: hunter2}"
	// marked matches that value, plain and in base64.
	marked = "hunter2|aHVudGVy"
	onHub  = "namespace: shop, labels: {barkeep.dev/sync: 'true'}"
)

func secret(meta, rest string) string { return manifest("v1", "Secret", meta, rest) }

func secretOfSize(name string, size int) string {
	return secret("name: "+name, "stringData: {a: hunter2"+strings.Repeat("x", size)+"}")
}

func manySecrets(count, size int) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(secretOfSize(fmt.Sprintf("s%02d", i), size))
	}
	return all.String()
}

// reader is a Deployment whose pods read a Secret.
func reader(meta, secret string) string {
	return strings.Replace(deployment(meta), "nginx", "nginx, envFrom: [{secretRef: {name: "+secret+"}}]", 1)
}

// perWorkload converts without --app. Its hub has the Bars too.
func perWorkload(g Gomega, manifests ...string) converted {
	result, err := convert(g, []byte(strings.Join(manifests, "")), everywhere)
	g.Expect(err).NotTo(HaveOccurred())
	var out strings.Builder
	g.Expect(result.WriteYAML(&out)).To(Succeed())
	c := converted{Result: result, yaml: out.String(), hub: map[string]input.Object{}}
	for _, obj := range parsed(g, c.yaml) {
		c.hub[obj.String()] = obj
	}
	return c
}

// bothWays runs a test with and without --app.
func bothWays(t *testing.T, test func(Gomega, func(manifests ...string) converted)) {
	t.Run("one Bar", func(t *testing.T) {
		g := NewWithT(t)
		test(g, func(manifests ...string) converted { return convertApp(g, shop, manifests...) })
	})
	t.Run("a Bar for each workload", func(t *testing.T) {
		g := NewWithT(t)
		test(g, func(manifests ...string) converted { return perWorkload(g, manifests...) })
	})
}

func (c converted) expectOnHub(g Gomega, manifest string) {
	want := parsed(g, manifest)[0]
	g.Expect(c.hub).To(HaveKey(want.String()))
	g.Expect(c.hub[want.String()].Object).To(BeComparableTo(want.Object))
}

func TestASecretWithDataGoesOnTheHubWithAWarningAndAGrant(t *testing.T) {
	bothWays(t, func(g Gomega, convert func(...string) converted) {
		const exported = `name: key, uid: u1, resourceVersion: "7", creationTimestamp: "2030-01-01T00:00:00Z",
  managedFields: [{manager: kubectl}], labels: {barkeep.dev/bar: old, barkeep.dev/namespace: old},
  annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2, kapp.k14s.io/original: hunter2,
  barkeep.dev/tokens: all=1, barkeep.dev/sealed-by: old}`
		c := convert(reader("name: web", "key"), secret(exported, "type: Opaque, data: {a: aHVudGVyMg==}"))
		c.expectOnHub(g, secret("name: key, "+onHub, "type: Opaque, data: {a: aHVudGVyMg==}"))
		g.Expect(c.Objects).To(HaveLen(2))
		g.Expect(strings.Count(c.yaml, "aHVudGVyMg==")).To(Equal(1))
		g.Expect(c.Objects[0].GetKind()).To(Equal("Secret"), "it must be applied before the Bar")
		g.Expect(c.Omissions).To(BeEmpty())
		g.Expect(c.Report()).To(And(
			MatchRegexp("warning: the output holds the values of 1 Secret: do not commit it.*SOPS.*External Secrets or Sealed"),
			HaveSuffix("runs:\n  barkeep grant shop --secrets\n"), Not(MatchRegexp(marked))))
	})
}

func TestWithNoSecretThereIsNoWarning(t *testing.T) {
	bothWays(t, func(g Gomega, convert func(...string) converted) {
		g.Expect(convert(reader("name: web", "key")).Report()).NotTo(MatchRegexp("warning|--secrets|Secrets:"))
	})
}

func TestSecretsOfOneClusterAreSkipped(t *testing.T) {
	bothWays(t, func(g Gomega, convert func(...string) converted) {
		c := convert(web,
			secret("name: release", "type: helm.sh/release.v1, "+password),
			secret("name: token", "type: kubernetes.io/service-account-token, "+password),
			secret("name: join", "type: bootstrap.kubernetes.io/token, "+password),
			secret("name: test, annotations: {helm.sh/hook: test}", password),
			secret("name: made, ownerReferences: [{kind: ExternalSecret, name: made}]", password))
		g.Expect(c.Objects).To(HaveLen(1))
		g.Expect(c.Notes).To(HaveLen(5))
		g.Expect(c.Omissions).To(BeEmpty())
		g.Expect(c.yaml + c.Report()).NotTo(MatchRegexp(marked + "|--secrets"))
	})
}

func TestASecretKeepsItsKeepPolicyAndLosesItsHook(t *testing.T) {
	bothWays(t, func(g Gomega, convert func(...string) converted) {
		convert(web, secret("name: key, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: '-5', "+
			"helm.sh/resource-policy: keep}", password)).
			expectOnHub(g, secret("name: key, annotations: {helm.sh/resource-policy: keep, barkeep.dev/on-remove: Keep}, "+
				onHub, password))
	})
}

func TestASecretLosesTheLabelsThatChangeWithEveryRelease(t *testing.T) {
	bothWays(t, func(g Gomega, convert func(...string) converted) {
		convert(web, secret("name: key, labels: {helm.sh/chart: web-1.2, app.kubernetes.io/version: '3'}", password)).
			expectOnHub(g, secret("name: key, "+onHub, password))
	})
}

func TestASecretKeepsThoseLabelsForAnAuditOrAnAdoption(t *testing.T) {
	g, options := NewWithT(t), shop
	for _, options.Options = range []Options{{RemediationAction: api.Inform}, {ConflictPolicy: api.ConflictAdopt}} {
		convertApp(g, options, web, secret("name: key, labels: {chart: web-1}", password)).
			expectOnHub(g, secret("name: key, namespace: shop, labels: {chart: web-1, barkeep.dev/sync: 'true'}", password))
	}
}

func TestWhatAPlainApplyCannotDoToASecretIsNoted(t *testing.T) {
	bothWays(t, func(g Gomega, convert func(...string) converted) {
		c := convert(web, secret("name: fixed", "immutable: true, "+password))
		c.expectOnHub(g, secret("name: fixed, "+onHub, "immutable: true, "+password))
		g.Expect(c.Report()).To(And(ContainSubstring("immutable on the hub too"), Not(ContainSubstring("--server-side"))))
		large := secret("name: large", "data: {a: "+strings.Repeat("AAAA", 70<<10)+"}")
		g.Expect(convert(web, large).Report()).To(ContainSubstring("kubectl apply --server-side"))
	})
}

func TestTheBarOfAnApplicationListsItsSecretsAndHoldsTheEmptyOnes(t *testing.T) {
	g := NewWithT(t)
	c := convertApp(g, shop, reader("name: web", "read"), secret("name: read, namespace: shop", password),
		secret("name: far, namespace: other", password), secret("name: filled-later", "type: Opaque, data: {}"),
		secret("name: wanted-token", "type: kubernetes.io/service-account-token"))
	g.Expect(c.names()).To(Equal([]string{"Deployment/web", "Secret/filled-later", "Secret/wanted-token"}))
	g.Expect(c.bar.Spec.Secrets).To(Equal([]api.SecretRef{{Name: "far", Namespace: "other"}, {Name: "read"}}))
	g.Expect(c.hub).To(HaveLen(2))
	c.expectOnHub(g, secret("name: far, "+onHub, password))
	g.Expect(c.Report()).NotTo(ContainSubstring("it also goes"))
}

func TestSecretsOfOneNameAreOneOnTheHubIfTheyAreAlike(t *testing.T) {
	g := NewWithT(t)
	here, there := secret("name: key", password), "name: key, namespace: other"
	c := convertApp(g, shop, web, secret(there, "type: Opaque, data: {a: aHVudGVyMg==}"), here)
	g.Expect(c.hub).To(HaveLen(1))
	g.Expect(c.bar.Spec.Secrets).To(Equal([]api.SecretRef{{Name: "key"}, {Name: "key", Namespace: "other"}}))

	g.Expect(refusal(g, shop, web, here, secret(there, "stringData: {a: hunter22}"))).To(Equal(
		"app.yaml, document 3: Secret/key: the Secret of this name in app.yaml, document 2 has other values, " +
			"and on the hub both would be one: rename one"))
	g.Expect(refusal(g, shop, web, here, secret(there+", labels: {a: b}", password))).
		To(ContainSubstring("has other labels, annotations or type"))
}

func TestASecretThatAReferenceTakesToAnotherNamespaceIsNamed(t *testing.T) {
	g := NewWithT(t)
	manifests := []string{reader("name: web, namespace: other", "key"), secret("name: key", password)}
	g.Expect(convertApp(g, shop, manifests...).Report()).To(ContainSubstring("it also goes to namespace other"))
	g.Expect(convertApp(g, shop, append(manifests, secret("name: key, namespace: other", ""))...).Report()).
		NotTo(ContainSubstring("it also goes"))
}

func TestAnExportedSecretIsLeftToItsCertificate(t *testing.T) {
	g := NewWithT(t)
	c := convertApp(g, shop, manifest("cert-manager.io/v1", "Certificate", "name: site", "spec: {secretName: tls}"),
		secret("name: tls, uid: u1", password), secret("name: other, uid: u2", password))
	g.Expect(c.bar.Spec.Secrets).To(Equal([]api.SecretRef{{Name: "other"}}))
	g.Expect(c.Report()).To(ContainSubstring("skipped, since Certificate/site makes it"))
}

func TestASecretInManifestWorksGoesOnTheHubOnce(t *testing.T) {
	g := NewWithT(t)
	key := secret("name: key, namespace: shop", password)
	orphaning := func(cluster string) string {
		return strings.Replace(work("namespace: "+cluster, delivered[0], key),
			"spec: {", "spec: {deleteOption: {propagationPolicy: Orphan}, ", 1)
	}
	c := convertApp(g, unplaced, orphaning("a"), orphaning("b"))
	c.expectOnHub(g, secret("name: key, annotations: {barkeep.dev/on-remove: Keep}, "+onHub, password))
	g.Expect(c.bar.Spec.Secrets).To(HaveLen(1))
	g.Expect(strings.Count(c.yaml, "hunter2")).To(Equal(1))

	g.Expect(refusal(g, shop, work("namespace: a", web, key), work("namespace: b", web, strings.Replace(key, "2", "22", 1)))).
		To(And(ContainSubstring("Secret/key: it is also in"), Not(MatchRegexp(marked))))
}

func TestASecretThatTheHubWouldNotSendIsRefusedOrLeftOut(t *testing.T) {
	for name, test := range map[string]struct{ manifests, want string }{
		"too large":          {secretOfSize("big", envelope.MaxSize), "at most 256 KiB can travel: split it"},
		"too many":           {manySecrets(envelope.MaxPerWork+1, 1), "Secret/s64.*limit of 64 Secrets"},
		"too large together": {manySecrets(3, 200<<10), "Secret/s02.*over the limit of 768 KiB"},
		"a bad name":         {secret("name: Key", password), "rename it"},
		"a bad key":          {secret("name: key", "stringData: {'a hunter2': b}"), "rename the key"},
		"a bad namespace":    {secret("name: key, namespace: 'a; b'", password), "is no valid name"},
		"another version":    {manifest("v2", "Secret", "name: key", password), "apiVersion v2"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			says := And(MatchRegexp(test.want), Not(MatchRegexp(marked)))
			g.Expect(refusal(g, shop, web, test.manifests)).To(says)
			c := perWorkload(g, web, test.manifests)
			g.Expect(c.Omissions).To(HaveLen(1))
			g.Expect(c.Omissions[0].String()).To(says)
			g.Expect(c.hub).NotTo(HaveKey(c.Omissions[0].Object.String()))
		})
	}
}

func TestAMalformedSecretIsAnErrorWithoutItsValue(t *testing.T) {
	for fields, want := range map[string]string{
		"data: {a: 'hunter2!'}":  "not base64: encode it, or move it to stringData",
		"stringData: {a: 31337}": "must be of type string, not number",
		"data: {a: [31337]}":     "not number",
		"stringData: hunter2":    "not string",
		"a: hunter2":             `unknown field "a"`,
	} {
		g := NewWithT(t)
		says := And(ContainSubstring("document 2: Secret/bad: "), ContainSubstring(want), Not(MatchRegexp(marked+"|31337")))
		g.Expect(refusal(g, shop, web, secret("name: bad", fields))).To(says)
		g.Expect(convert(g, []byte(web+secret("name: bad", fields)), everywhere)).Error().To(MatchError(says))
	}
}

func TestWithoutAppOnlyASecretThatNothingRefersToIsListed(t *testing.T) {
	g := NewWithT(t)
	rest := []string{
		reader("name: web", "read"), strings.ReplaceAll(deployment("name: db"), "web", "db"),
		manifest("v1", "ServiceAccount", "name: default", "imagePullSecrets: [{name: pull}]"),
		manifest("v1", "Service", "name: db", "spec: {selector: {app: db}}"),
		manifest("networking.k8s.io/v1", "Ingress", "name: db",
			"spec: {tls: [{secretName: tls}], defaultBackend: {service: {name: db}}}"),
	}
	referred := secret("name: read", password) + secret("name: pull", password) + secret("name: tls", password)
	c := perWorkload(g, append(rest, referred)...)
	g.Expect(c.yaml).To(HaveSuffix(perWorkload(g, rest...).yaml))
	g.Expect(c.Report()).To(And(MatchRegexp("Secret/read .*with web\n"), MatchRegexp("Secret/pull .*with web\n"),
		MatchRegexp("Secret/tls .*with db\n"), ContainSubstring("Bars: 2, ConfigMaps: 0, Secrets: 3, Ingresses: 1; nothing")))

	c = perWorkload(g, append(rest, secret("name: db", password), secret("name: stray", password))...)
	g.Expect(barOf(g, c.hub["Bar/db"].Unstructured).Spec.Secrets).To(Equal([]api.SecretRef{{Name: "db"}}))
	g.Expect(barOf(g, c.hub["Bar/web"].Unstructured).Spec.Secrets).To(Equal([]api.SecretRef{{Name: "stray"}}))
}

func TestWithoutAppASecretStaysInItsNamespace(t *testing.T) {
	g := NewWithT(t)
	c := perWorkload(g, web, secret("name: key", password), secret("name: key, namespace: other", "stringData: {a: b}"),
		secret("name: empty", ""))
	g.Expect(c.Objects).To(HaveLen(3))
	g.Expect(c.Grants).To(Equal([]string{"barkeep grant other --secrets", "barkeep grant shop --secrets"}))
	g.Expect(c.Omissions).To(HaveExactElements(
		HaveField("Message", ContainSubstring("no empty Secret: pass --app")),
		HaveField("Message", ContainSubstring("reaches no cluster until a Bar"))))
}

func TestASecretInAMisspeltGroupGoesInNoBar(t *testing.T) {
	g := NewWithT(t)
	fix := And(ContainSubstring("apiVersion v1 and kind Secret"), Not(MatchRegexp(marked)))
	all := deployment("name: web") + manifest("core/v1", "Secret", "name: key", password)
	_, err := App(parsed(g, all), shop)
	g.Expect(err).To(MatchError(fix))
	c := perWorkload(g, all)
	g.Expect(c.Omissions).To(ConsistOf(HaveField("Message", fix)))
	g.Expect(c.yaml).NotTo(MatchRegexp(marked))

	_, err = App(parsed(g, manifest("example.com/v1", "Secret", "name: key", "data: {a: b}")), shop)
	g.Expect(err).NotTo(HaveOccurred(), "a custom resource may have that kind")
}

func TestOverrulingTheSyncLabelIsNoted(t *testing.T) {
	bothWays(t, func(g Gomega, convert func(...string) converted) {
		c := convert(reader("name: web", "key"), secret("name: key, labels: {barkeep.dev/sync: 'false'}", password))
		g.Expect(c.Report()).To(ContainSubstring("barkeep.dev/sync is now true"))
	})
}
