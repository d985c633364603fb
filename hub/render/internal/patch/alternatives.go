package patch

import (
	"slices"
)

const (
	core        = "io.k8s.api.core.v1."
	volume      = core + "Volume"
	serviceSpec = core + "ServiceSpec"
	budgetSpec  = "io.k8s.api.policy.v1.PodDisruptionBudgetSpec"
)

// choice is a group of fields of which at most one may be set.
type choice struct {
	// among lists the fields. If it is empty, they are all of the type's but name.
	among    []string
	required bool
}

// choices holds the alternatives by type. Kubernetes' schema does not mark them.
var choices = map[string]choice{
	core + "EnvVar":                {among: []string{"value", "valueFrom"}},
	core + "EnvVarSource":          {required: true},
	core + "EnvFromSource":         {among: []string{"configMapRef", "secretRef"}, required: true},
	core + "Probe":                 {among: []string{"exec", "grpc", "httpGet", "tcpSocket"}, required: true},
	core + "LifecycleHandler":      {required: true},
	volume:                         {},
	core + "VolumeProjection":      {},
	core + "VolumeMount":           {among: []string{"subPath", "subPathExpr"}},
	core + "DownwardAPIVolumeFile": {among: []string{"fieldRef", "resourceFieldRef"}},
	core + "PodResourceClaim":      {},
	budgetSpec:                     {among: []string{"maxUnavailable", "minAvailable"}},
}

// dependent lists fields that are valid only while another has one of some values.
type dependent struct {
	on     string
	values []string
	fields []string
}

var localProfile = []dependent{{"type", []string{"Localhost"}, []string{"localhostProfile"}}}

// exposed lists the types of Service that have node ports.
var exposed = []string{"NodePort", "LoadBalancer"}

var dependents = map[string][]dependent{
	core + "SeccompProfile":  localProfile,
	core + "AppArmorProfile": localProfile,
	serviceSpec: {
		{"sessionAffinity", []string{"ClientIP"}, []string{"sessionAffinityConfig"}},
		{"type", exposed, []string{"externalTrafficPolicy"}},
		{"type", []string{"LoadBalancer"}, []string{
			"allocateLoadBalancerNodePorts", "healthCheckNodePort", "loadBalancerClass", "loadBalancerSourceRanges",
		}},
		{"type", []string{"ClusterIP", "NodePort", "LoadBalancer"}, []string{
			"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy",
		}},
	},
}

// alternatives returns the fields of a type of which at most one may be set.
func (p place) alternatives() []string {
	c, found := choices[p.typeName]
	if !found || len(c.among) > 0 {
		return c.among
	}
	names := make([]string, 0, len(p.Fields))
	for _, field := range p.Fields {
		if field.Name != "name" {
			names = append(names, field.Name)
		}
	}
	return names
}

// displaced returns the fields that cannot stay beside what a patch sets, and that it does not name itself.
func displaced(patch object, at place) []string {
	var names []string
	if all := at.alternatives(); slices.ContainsFunc(all, func(name string) bool { return !removes(patch[name]) }) {
		names = append(names, all...)
	}
	for _, d := range dependents[at.typeName] {
		if value, stated := patch[d.on].(string); stated && !slices.Contains(d.values, value) {
			names = append(names, d.fields...)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		_, named := patch[name]
		return named
	})
}

// makeWay removes from a copy of the base what a patch displaces.
func makeWay(fields, patch object, at place) {
	for _, name := range displaced(patch, at) {
		// The policy also holds for the external IPs of a plain Service.
		if name != "externalTrafficPolicy" || fields["externalIPs"] == nil {
			delete(fields, name)
		}
	}
	if at.typeName == budgetSpec && patch["selector"] != nil {
		delete(fields, "selector") // Its Go type asks a strategic merge patch to replace it.
	}
	if ports, found := fields["ports"].([]any); found && hidesService(patch, at) {
		ports = slices.Clone(ports)
		for i, port := range ports {
			if port, ok := port.(object); ok {
				port = clone(port)
				delete(port, "nodePort")
				ports[i] = port
			}
		}
		fields["ports"] = ports
	}
}

// hidesService reports whether a patch gives a Service a type that has no node ports.
func hidesService(patch object, at place) bool {
	serviceType, stated := patch["type"].(string)
	return at.typeName == serviceSpec && stated && !slices.Contains(exposed, serviceType)
}

// stateSource gives a volume with no source the emptyDir that it would get by default.
func stateSource(fields object, at place) {
	if at.typeName == volume && len(chosen(fields, at)) == 0 {
		fields["emptyDir"] = object{}
	}
}

// chosen returns the alternatives that are set.
func chosen(fields object, at place) []string {
	var names []string
	for _, name := range at.alternatives() {
		if value := fields[name]; value != nil && value != "" {
			names = append(names, name)
		}
	}
	return names
}
