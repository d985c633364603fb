package convert

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func hooked(name, annotations string) string {
	return job("name: " + name + ", annotations: {" + annotations + "}")
}

// annotations returns one annotation of the resources that have it, by their names.
func (c converted) annotations(key string) map[string]string {
	values := map[string]string{}
	for _, obj := range c.resources {
		if value, set := obj.GetAnnotations()[key]; set {
			values[obj.GetName()] = value
		}
	}
	return values
}

func TestHelmHooksBecomeStepsInHelmsOrder(t *testing.T) {
	g := NewWithT(t)
	c := convertApp(g, shop, web,
		hooked("b-seed", "helm.sh/hook: pre-install, helm.sh/hook-weight: '10'"),
		hooked("a-migrate", "helm.sh/hook: 'pre-install, pre-upgrade', helm.sh/hook-weight: '10'"),
		hooked("backup", "helm.sh/hook: pre-upgrade, helm.sh/hook-weight: '9'"),
		configMap("name: settings, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: '9'}"),
		hooked("warm", "helm.sh/hook: post-upgrade, helm.sh/hook-weight: '-20'"),
		hooked("announce", "helm.sh/hook: post-install"),
		hooked("no-hook", "helm.sh/hook-weight: '5'"))
	g.Expect(c.annotations(api.AnnotationStep)).To(Equal(map[string]string{
		"settings": "-3", "backup": "-3", "a-migrate": "-2", "b-seed": "-1", "warm": "1", "announce": "2",
	}))
	g.Expect(c.annotations("helm.sh/hook")).To(HaveLen(6), "objects that run already have these")
}

func TestWavesKeepTheirNumbersAndHooksGoAroundThem(t *testing.T) {
	g := NewWithT(t)
	const hook, wave = "argocd.argoproj.io/hook: ", "argocd.argoproj.io/sync-wave: "
	c := convertApp(g, shop, web,
		hooked("early", wave+"'-5'"), hooked("late", wave+"'3'"), hooked("among", hook+"Sync, "+wave+"'2'"),
		hooked("pre", hook+"PreSync, "+wave+"'100'"), hooked("post", hook+"PostSync, "+wave+"'-100'"),
		hooked("own", "barkeep.dev/step: '7', "+wave+"'1'"),
		hooked("both", hook+"PostSync, helm.sh/hook: pre-install"),
		job("generateName: named-, annotations: {"+hook+"PreSync}"))
	g.Expect(c.annotations(api.AnnotationStep)).To(Equal(map[string]string{
		"named": "-7", "pre": "-6", "early": "-5", "among": "2", "late": "3", "own": "7", "post": "8", "both": "9",
	}))
}

func TestAHookOfTwoPhasesTakesTheOneThatLetsANewClusterStart(t *testing.T) {
	g := NewWithT(t)
	c := convertApp(g, shop, web, hooked("migrate", "helm.sh/hook: 'pre-upgrade,post-install,pre-delete'"))
	g.Expect(c.annotations(api.AnnotationStep)).To(Equal(map[string]string{"migrate": "1"}))
	g.Expect(c.Report()).To(ContainSubstring("it does not run for pre-upgrade,pre-delete"))
}

func TestCRDsAndNamespacesComeNoLaterThanTheFirstHook(t *testing.T) {
	g := NewWithT(t)
	c := convertApp(g, shop, web, crd("Widget", "Namespaced"), manifest("v1", "Namespace", "name: other", ""),
		manifest("example.com/v1", "Widget", "name: first, annotations: {helm.sh/hook: pre-install}", ""))
	g.Expect(c.annotations(api.AnnotationStep)).
		To(Equal(map[string]string{"first": "-1", "other": "-1", "widgets.example.com": "-1"}))
}

func TestTestHooksAreLeftOut(t *testing.T) {
	g := NewWithT(t)
	c := convertApp(g, shop, web, hooked("a", "helm.sh/hook: test"), hooked("b", "helm.sh/hook: test-success"),
		secret("name: c, annotations: {helm.sh/hook: test}", "stringData: {a: b}"))
	g.Expect(c.names()).To(Equal([]string{"Deployment/web"}))
	g.Expect(c.hub).To(BeEmpty())
	g.Expect(c.Notes).To(And(HaveLen(3), HaveEach(HaveField("Message", ContainSubstring("it is a test")))))
	g.Expect(strings.Count(c.Report(), "it is a test")).To(BeNumerically("<", len(c.Notes)), "like notes share a line")
}

func TestHooksWithNoEquivalentAreLeftOut(t *testing.T) {
	g := NewWithT(t)
	for _, hook := range []string{
		"helm.sh/hook: pre-delete", "helm.sh/hook: 'post-delete,pre-rollback'", "helm.sh/hook: post-rollback",
		"argocd.argoproj.io/hook: PostDelete", "argocd.argoproj.io/hook: SyncFail", "argocd.argoproj.io/hook: Skip",
	} {
		c := convertApp(g, shop, web, hooked("a", hook))
		g.Expect(c.names()).To(Equal([]string{"Deployment/web"}), hook)
		g.Expect(c.Report()).To(ContainSubstring("Job/a (app.yaml, document 2): left out for its hook"))
	}
}

func TestKeepAndReplacePoliciesBecomeAnnotations(t *testing.T) {
	g := NewWithT(t)
	with := func(name, annotations string) string {
		return configMap("name: " + name + ", annotations: {" + annotations + "}")
	}
	const options = "argocd.argoproj.io/sync-options: "
	c := convertApp(g, shop,
		with("helm", "helm.sh/resource-policy: keep"),
		with("prune", options+"'Validate=false, Prune=false'"),
		with("delete", options+"Delete=false"),
		with("flux", "kustomize.toolkit.fluxcd.io/prune: disabled"),
		with("own", "helm.sh/resource-policy: keep, barkeep.dev/on-remove: Delete"),
		with("forced", options+"'Force=true,Replace=true'"),
		with("last", options+"PruneLast=true"),
		manifest("v1", "PersistentVolumeClaim", "name: data, annotations: {"+options+"Force=true}", ""),
		manifest("v1", "Pod", "name: hook, annotations: {helm.sh/hook: post-install}", "spec: {"+podSpec+"}"))
	g.Expect(c.annotations(api.AnnotationOnRemove)).To(Equal(map[string]string{
		"helm": "Keep", "prune": "Keep", "delete": "Keep", "flux": "Keep", "own": "Delete",
	}))
	g.Expect(c.annotations(api.AnnotationOnChange)).To(Equal(map[string]string{"forced": "Recreate", "hook": "Recreate"}))
}
