// Package system knows which namespaces belong to a cluster's platform.
package system

import "strings"

// Namespace reports whether a namespace is that of Kubernetes, OpenShift or OCM.
func Namespace(name string) bool {
	return strings.HasPrefix(name, "kube-") ||
		name == "openshift" || strings.HasPrefix(name, "openshift-") ||
		strings.HasPrefix(name, "open-cluster-management")
}
