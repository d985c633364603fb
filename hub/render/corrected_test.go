package render

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/barkeep-dev/barkeep/internal/canonical"
)

// merging is a base, the patches to it, and the result or the start of the error.
type merging struct {
	base    string
	patches []string
	want    string
}

func (m merging) expect(g Gomega, err error, got any) {
	if mistake, fails := strings.CutPrefix(m.want, "error: "); fails {
		g.Expect(err).To(MatchError(ContainSubstring(mistake)))
		return
	}
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(canonical.JSON(got)).To(MatchYAML("{" + m.want + "}"))
}

// render puts the base and each patch into their formats, and renders them for a cluster.
func (m merging) render(t *testing.T, baseFormat, patchFormat string) *Output {
	spec := fmt.Sprintf(baseFormat, m.base) + "\noverrides:"
	for _, patch := range m.patches {
		spec += "\n- {clusterSelector: {}, " + fmt.Sprintf(patchFormat, patch) + "}"
	}
	return renderFor(barOf(t, spec), nil, "east", nil)
}

// podOf returns the pod of an output, or an empty one for an error.
func podOf(g Gomega, out *Output) corev1.PodSpec {
	if out.Err != nil {
		return corev1.PodSpec{Containers: make([]corev1.Container, 1)}
	}
	return deploymentIn(g, out).Spec.Template.Spec
}

func TestOverridesOfAContainer(t *testing.T) {
	const node = "valueFrom: {fieldRef: {fieldPath: spec.nodeName}}"
	const secret = "valueFrom: {secretKeyRef: {name: s, key: k}}"
	for name, m := range map[string]merging{
		"additions go last": {"env: [{name: HOST}]", []string{"env: [{name: URL}]"}, "env: [{name: HOST}, {name: URL}]"},
		"in the overrides' order": {"", []string{"env: [{name: HOST}]", "env: [{name: URL}]"},
			"env: [{name: HOST}, {name: URL}]"},
		"a stated order": {"env: [{name: A}, {name: B}]", []string{"env: [{name: C}], $setElementOrder/env: [{name: C}, {name: A}]"},
			"env: [{name: C}, {name: A}, {name: B}]"},
		"a port on both protocols": {"ports: [{containerPort: 53}]", []string{"ports: [{containerPort: 53, protocol: UDP}]"},
			"ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]"},
		"TCP beside UDP": {"ports: [{containerPort: 53, protocol: UDP}]", []string{"ports: [{containerPort: 53}]"},
			"ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53}]"},
		"the only port of a number": {"ports: [{containerPort: 53, protocol: UDP}]", []string{"ports: [{containerPort: 53, hostPort: 53}]"},
			"ports: [{containerPort: 53, protocol: UDP, hostPort: 53}]"},
		"a port's name twice": {"ports: [{containerPort: 80, name: a}]", []string{"ports: [{containerPort: 81, name: a}]"},
			`error: spec.containers[web].ports: two ports are named "a"`},
		"value to valueFrom": {"env: [{name: A, value: a}]", []string{"env: [{name: A, " + node + "}]"}, "env: [{name: A, " + node + "}]"},
		"valueFrom to value": {"env: [{name: A, " + node + "}]", []string{"env: [{name: A, value: ''}]"}, "env: [{name: A}]"},
		"another source": {"", []string{"env: [{name: A, " + node + "}]", "env: [{name: A, " + secret + "}]"},
			"env: [{name: A, " + secret + "}]"},
		"both at once": {"", []string{"env: [{name: A, value: a, " + node + "}]"},
			"error: spec.containers[web].env[A]: value and valueFrom are alternatives"},
		"both in envFrom": {"", []string{"envFrom: [{configMapRef: {name: a}, secretRef: {name: a}}]"},
			"error: envFrom[0]: configMapRef and secretRef are alternatives"},
		"a probe": {"livenessProbe: {httpGet: {port: 1}, periodSeconds: 3}", []string{"livenessProbe: {grpc: {port: 2}}"},
			"livenessProbe: {grpc: {port: 2}, periodSeconds: 3}"},
		"a probe with no handler": {"", []string{"livenessProbe: {periodSeconds: 3}"}, "error: livenessProbe: set one of exec"},
		"a hook": {"lifecycle: {preStop: {exec: {command: [a]}}}", []string{"lifecycle: {preStop: {sleep: {seconds: 1}}}"},
			"lifecycle: {preStop: {sleep: {seconds: 1}}}"},
		"a sub-path": {"volumeMounts: [{name: v, mountPath: /v, subPath: a}]", []string{"volumeMounts: [{mountPath: /v, subPathExpr: b}]"},
			"volumeMounts: [{name: v, mountPath: /v, subPathExpr: b}]"},
		"a profile": {"securityContext: {seccompProfile: {type: Localhost, localhostProfile: p}}",
			[]string{"securityContext: {seccompProfile: {type: RuntimeDefault}}"}, "securityContext: {seccompProfile: {type: RuntimeDefault}}"},
		"removals": {"resources: {limits: {cpu: 1, memory: 1Gi}}, args: [a], livenessProbe: {grpc: {port: 1}}",
			[]string{"resources: {limits: {cpu: {$patch: delete}}}, args: {$patch: delete}, livenessProbe: {$patch: delete}"},
			"resources: {limits: {memory: 1Gi}}"},
		"a replacement of nothing": {"", []string{"resources: {$patch: replace, limits: {cpu: 0.5}}"}, "resources: {limits: {cpu: 500m}}"},
		"an argument goes":         {"args: [-v, a, -v, b]", []string{"$deleteFromPrimitiveList/args: [b]"}, "args: [-v, a, -v]"},
		"an item with no key":      {"", []string{"env: [{value: a}]"}, "error: spec.containers[web].env: an item has no name"},
		"an unknown directive":     {"", []string{"resources: {$patch: remove}"}, "error: use delete or replace"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			out := m.render(t, "template: {spec: {containers: [{name: web, image: a, %s}]}}", "template: {spec: {containers: [{name: web, %s}]}}")
			container := podOf(g, out).Containers[0]
			container.Name, container.Image = "", ""
			m.expect(g, out.Err, container)
		})
	}
}

func TestOverridesOfAPod(t *testing.T) {
	const hard, soft = "{topologyKey: z, whenUnsatisfiable: DoNotSchedule, maxSkew: 2}", "{topologyKey: z, whenUnsatisfiable: ScheduleAnyway, maxSkew: 1}"
	const spread = "topologySpreadConstraints: "
	for name, m := range map[string]merging{
		"the base's order": {"initContainers: [{name: a, image: a}, {name: b, image: b}]",
			[]string{"initContainers: [{name: b, image: d}, {name: a, image: c}]"}, "initContainers: [{name: a, image: c}, {name: b, image: d}]"},
		"two constraints on a key": {spread + "[" + hard + "]", []string{spread + "[" + soft + "]"}, spread + "[" + hard + ", " + soft + "]"},
		"half a constraint": {spread + "[" + hard + "]", []string{spread + "[{topologyKey: z, whenUnsatisfiable: ScheduleAnyway}]"},
			"error: needs maxSkew"},
		"a volume's source": {"volumes: [{name: v, emptyDir: {}}]", []string{"volumes: [{name: v, secret: {secretName: s}}]"},
			"volumes: [{name: v, secret: {secretName: s}}]"},
		"a bare emptyDir":       {"volumes: [{name: v, emptyDir: null}]", nil, "volumes: [{name: v, emptyDir: {}}]"},
		"an added bare one":     {"", []string{"volumes: [{name: v, emptyDir: null}]"}, "volumes: [{name: v, emptyDir: {}}]"},
		"a list without keys":   {"tolerations: [{key: a}]", []string{"tolerations: [{$patch: replace}, {key: b}]"}, "tolerations: [{key: b}]"},
		"a map is still merged": {"nodeSelector: {a: b}", []string{"nodeSelector: {c: d}"}, "nodeSelector: {a: b, c: d}"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			out := m.render(t, "template: {spec: {containers: [{name: web, image: a}], %s}}", "template: {spec: {%s}}")
			pod := podOf(g, out)
			pod.Containers = nil
			m.expect(g, out.Err, pod)
		})
	}
}

func TestOverridesOfCompanions(t *testing.T) {
	const tcp, udp = "{name: t, port: 53}", "{name: u, port: 53, protocol: UDP}"
	for kind, cases := range map[string][]merging{
		"apiVersion: v1, kind: Service": {
			{"ports: [" + tcp + "]", []string{"ports: [" + udp + "]"}, "ports: [" + tcp + ", " + udp + "]"},
			{"ports: [" + udp + "]", []string{"ports: [" + tcp + "]"}, "ports: [" + udp + ", " + tcp + "]"},
			{"ports: [" + udp + ", " + tcp + "]", []string{"ports: [{port: 53, targetPort: 1}]"},
				"ports: [" + udp + ", {name: t, port: 53, targetPort: 1}]"},
			{"ports: [" + tcp + ", " + udp + "]", []string{"ports: [{port: 53, protocol: UDP, $patch: delete}]"}, "ports: [" + tcp + "]"},
			{"ports: [{port: 53}]", []string{"ports: [" + udp + "]"}, "error: Service/a: spec.ports: a Service with several ports needs a name"},
			{"type: LoadBalancer, loadBalancerClass: c, externalTrafficPolicy: Local, ports: [{port: 1, nodePort: 30001}]",
				[]string{"type: ClusterIP"}, "type: ClusterIP, ports: [{port: 1}]"},
		},
		"apiVersion: policy/v1, kind: PodDisruptionBudget": {{"minAvailable: 1", []string{"maxUnavailable: 1"}, "maxUnavailable: 1"}},
	} {
		for _, m := range cases {
			t.Run(m.want, func(t *testing.T) {
				g, head := NewWithT(t), "resources: [{"+kind+", metadata: {name: a}, spec: {%s}}]"
				out := m.render(t, "image: a\n"+head, head)
				var got struct{ Spec map[string]any }
				for _, manifest := range out.Spec.Manifests {
					if !strings.Contains(string(manifest.Raw), "Deployment") {
						g.Expect(yaml.Unmarshal(manifest.Raw, &got)).To(Succeed())
					}
				}
				delete(got.Spec, "selector")
				m.expect(g, out.Err, got.Spec)
			})
		}
	}
}

func TestARemovalHidesNoConfigMap(t *testing.T) {
	_, configMaps := fixture(t)
	bar := barOf(t, `
template: {spec: {containers: [{name: web, image: a, resources: {limits: {cpu: 1}}}]}}
overrides:
- clusterSelector: {}
  template:
    spec:
      containers: [{name: web, resources: {limits: {cpu: {$patch: delete}}}}]
      volumes: [{name: v, configMap: {name: settings}}]`)
	NewWithT(t).Expect(NewRevision(&bar.Spec, configMaps).ConfigMaps).To(HaveKey("settings"))
}
