package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/summary"
)

func (e *env) shipped(path string) []byte {
	e.t.Helper()
	data, err := os.ReadFile(filepath.Join("../../manifests", path))
	e.Expect(err).NotTo(HaveOccurred())
	return data
}

// argoHealth runs the shipped health check on a Bar, in Argo CD's Lua interpreter with only the base library.
func (e *env) argoHealth(bar *api.Bar) string {
	e.t.Helper()
	var patch corev1.ConfigMap
	e.Expect(yaml.UnmarshalStrict(e.shipped("gitops/argocd-cm.yaml"), &patch)).To(Succeed())
	obj, err := runtime.DefaultUnstructuredConverter.ToUnstructured(bar)
	e.Expect(err).NotTo(HaveOccurred())

	vm := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer vm.Close()
	lua.OpenBase(vm)
	vm.SetGlobal("obj", toLua(vm, obj))
	e.Expect(vm.DoString(patch.Data["resource.customizations.health.barkeep.dev_Bar"])).To(Succeed())
	health := vm.CheckTable(-1)
	e.Expect(health.RawGetString("message").Type()).To(Equal(lua.LTString))
	return health.RawGetString("status").String()
}

func toLua(vm *lua.LState, value any) lua.LValue {
	table := vm.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(vm, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(vm, item))
		}
	default:
		return lua.LNil
	}
	return table
}

// The rollout tests check the health of the states that they pass through.
func TestArgoCDTakesNoOldOrUnheardStatusForHealthy(t *testing.T) {
	e := shared(t)
	e.Expect(e.argoHealth(&api.Bar{})).To(Equal("Progressing"))
	e.runOn(picked, cluster3)
	bar := e.bar("web")
	e.Expect(e.argoHealth(bar)).To(Equal("Healthy"))

	bar.Generation++
	e.Expect(e.argoHealth(bar)).To(Equal("Progressing"))
	bar.Status = summary.Status(bar, &summary.Input{Rows: []summary.Row{{Compliance: api.Unknown, Reason: api.ReasonAgentSilent}}})
	e.Expect(e.argoHealth(bar)).To(Equal("Unknown"))

	for reason, want := range map[string]string{
		api.ReasonAwaitingDependency: "Suspended", api.ReasonChecking: "Progressing", api.ReasonCheckInconclusive: "Progressing",
	} {
		bar.Status = summary.Status(bar, &summary.Input{Rows: []summary.Row{{Compliance: api.Compliant}}, Wait: summary.Cause{Reason: reason}})
		e.Expect(e.argoHealth(bar)).To(Equal(want), reason)
	}
	bar.Status = summary.Status(bar, &summary.Input{Stall: summary.Cause{Reason: api.ReasonDependencyCycle}})
	e.Expect(e.argoHealth(bar)).To(Equal("Degraded"))
}

func TestKustomizeRewritesEveryNameAndImageInABar(t *testing.T) {
	e := shared(t)
	const (
		container = `[{name: app, image: app, envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: keys}}],
  env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: a}}}, {name: B, valueFrom: {secretKeyRef: {name: keys, key: b}}}]}]`
		template = `{spec: {containers: ` + container + `, initContainers: ` + container + `, imagePullSecrets: [{name: keys}],
  volumes: [{name: a, configMap: {name: settings}}, {name: b, secret: {secretName: keys}},
  {name: d, csi: {driver: x, nodePublishSecretRef: {name: keys}}},
  {name: c, projected: {sources: [{configMap: {name: settings}}, {secret: {name: keys}}]}}]}}`
		spec = "template: " + template + "\nsecrets: [{name: keys}, {name: keys, namespace: other}]" +
			"\nplacementRef: {name: where}\noverrides: [{clusters: [a], image: app, template: " + template + "}, {clusters: [b], replicas: 1}]"
	)
	dir := t.TempDir()
	for name, content := range map[string]string{
		"kustomize-config.yaml": string(e.shipped("gitops/kustomize-config.yaml")),
		"all.yaml":              e.expand(placement) + "\n---\n" + barManifest("web", spec) + "\n---\n" + barManifest("short", "image: app\nclusterSelector: {}"),
		"kustomization.yaml": `{resources: [all.yaml], configurations: [kustomize-config.yaml], namePrefix: eu-, images: [{name: app, newTag: v2}],
  configMapGenerator: [{name: settings, literals: [a=1]}], secretGenerator: [{name: keys, literals: [b=2]}]}`,
	} {
		e.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}

	out := e.mustKubectl(hub, "kustomize", dir)
	e.Expect(out).NotTo(MatchRegexp(`(?m)(ame: (settings|keys|where)|image: app)$`))
	e.Expect(strings.Count(out, ": eu-settings-")).To(Equal(strings.Count(spec, "settings") + 1))
	e.Expect(strings.Count(out, ": eu-keys-")).To(Equal(strings.Count(spec, "keys") + 1))
	e.Expect(strings.Count(out, "image:")).To(Equal(strings.Count(spec, "image:")+1), "no image is added")
}
