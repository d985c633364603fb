package manual

import "strings"

// exceptions are the examples that no test runs as they are written, by how they begin. Their
// barkeep and sandbox command lines are still parsed, and their make targets must exist.
var exceptions = map[string]string{
	"make ":                                 "these run the tests, start a fleet beside theirs, or need a container engine or the reader's registry",
	"bin/sandbox up --ocm-bin":              "it needs OCM's programs, which the reader supplies",
	"# 1. Save the ManifestWorkReplicaSet":  "it needs real OCM, on which `make test-apps` runs it as it is written",
	"clusteradm ":                           "it needs OCM's own command line; docs/bars.md has the same binding as YAML",
	"barkeep dashboard":                     "it holds a fixed port until it is interrupted; the browser tests run it on a free one",
	"kubectl apply -k manifests/monitoring": "it needs the Prometheus Operator's CRDs; the metrics tests scrape by these files",
	"kubectl port-forward":                  "it holds a fixed port until it is interrupted; the sandbox serves the dashboard on a free one",
	"kubectl create secret generic barkeep-dashboard-oidc": "it names the reader's OIDC provider; the dashboard's tests run one on loopback",
	"kubectl get policies":                                 "it needs OCM's policy framework; TestBarsShowAsPolicies reads the same objects",
	"kubectl describe policy":                              "it needs OCM's policy framework; TestBarsShowAsPolicies reads the same objects",
	"apiVersion: wgpolicyk8s.io":                           "it is Barkeep's output, of a kind that the hub need not have",
	"{CheckSuspended, suspended}":                          "it is a fragment of Go, from the hub's plan",
	"global(\"scheduling.":                                 "it is a fragment of Go, from the table of kinds",
	"fleet, err := sandbox.Start":                          "it is a fragment of Go; the end-to-end suite starts its fleet this way",
}

// Exception returns why a block or a command is not run, or "" if it must be.
func Exception(text string) string {
	for prefix, reason := range exceptions {
		if strings.HasPrefix(text, prefix) {
			return reason
		}
	}
	return ""
}
