package render

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestStrayPorts(t *testing.T) {
	const (
		short = "image: nginx\n"
		pod   = "template: {metadata: {labels: {app: web}}, spec: {initContainers: [{name: proxy, ports: [{name: tls, containerPort: 443}]}], " +
			"containers: [{name: web, ports: [{name: http, containerPort: 8080}]}]}}\n"
	)
	service := func(spec string) string {
		return "resources: [{kind: Service, metadata: {name: web}, spec: {" + spec + "}}]\n"
	}
	typo := "ports: [{port: 80, targetPort: htpp}]"
	for name, c := range map[string]struct{ spec, stray string }{
		"declared names and numbers":     {pod + service("ports: [{port: 80, targetPort: http}, {port: 81, targetPort: tls}, {port: 8080}]"), ""},
		"a misspelt name":                {pod + service(typo), "htpp"},
		"a wrong number":                 {pod + service("ports: [{port: 80, targetPort: 8008}]"), "8008"},
		"a forgotten targetPort":         {pod + service("ports: [{port: 80}, {port: 80, protocol: UDP}]"), "80"},
		"a number and no declared port":  {short + service("ports: [{port: 80}]"), ""},
		"a name and no declared port":    {short + service(typo), "htpp"},
		"a selector for these pods":      {pod + service("selector: {app: web}, "+typo), "htpp"},
		"the workload's selector":        {short + "selector: {matchLabels: {app: web}}\n" + service("selector: {app: web}, "+typo), "htpp"},
		"a selector for other pods":      {pod + service("selector: {app: db}, "+typo), ""},
		"an external name":               {pod + service("type: ExternalName, "+typo), ""},
		"a port from an override":        {pod + service(typo) + "overrides: [{template: {spec: {containers: [{name: web, ports: [{name: htpp}]}]}}}]", ""},
		"patched ports":                  {pod + service(typo) + "overrides: [{" + service("ports: [{port: 80, targetPort: http}]") + "}]", ""},
		"a patched type":                 {pod + service(typo) + "overrides: [{" + service("type: NodePort") + "}]", "htpp"},
		"an empty targetPort":            {pod + service("ports: [{port: 8080, targetPort: ''}]"), ""},
		"the default selector":           {pod + service("selector: {barkeep.dev/bar: web}, "+typo), "htpp"},
		"a container that declares none": {"template: {spec: {containers: [{name: web}, {name: sidecar, ports: [{containerPort: 9100}]}]}}\n" + service("ports: [{port: 80}]"), ""},
		"a Service that does not parse":  {pod + service("ports: all"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			want := BeEmpty()
			if c.stray != "" {
				want = ConsistOf(c.stray + " of Service web")
			}
			NewWithT(t).Expect(StrayPorts(barOf(t, c.spec))).To(want)
		})
	}
}
