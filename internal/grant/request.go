// Package grant makes tenants, and takes their levels away again. It reads the hub once, plans a change
// from what it has read, and writes plain objects: a Namespace, a BarGrant, ManagedClusterSetBindings,
// the RoleBinding by which the hub reads Secrets, and the binding of the policy that protects its Bars.
package grant

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

var (
	// Levels are the levels of a grant, from the one that allows least.
	Levels = []string{string(api.LevelNone), string(api.LevelNamespace), string(api.LevelCluster)}
	// PodSecurityLevels are Kubernetes' Pod Security levels, from the one that allows least.
	PodSecurityLevels = []string{"restricted", "baseline", "privileged"}
)

// Request is what a grant gives, or what a revocation takes away.
type Request struct {
	// Namespace is the tenant.
	Namespace string
	// Sets name cluster sets. None means those that the tenant has.
	Sets []string
	// Level is empty if the command names none.
	Level api.GrantLevel
	// PodSecurity is empty if the command names no Pod Security level.
	PodSecurity string
	// Secrets is true if the command names the namespace's Secrets.
	Secrets bool
	// Protect is true if the command names the namespace's protection.
	Protect bool
}

// namesNoRight reports whether a request is about no set, no level and no Secrets.
func (r Request) namesNoRight() bool {
	return len(r.Sets) == 0 && r.Level == "" && r.PodSecurity == "" && !r.Secrets
}

// onlyProtection reports whether a request is about the protection alone.
func (r Request) onlyProtection() bool { return r.Protect && r.namesNoRight() }

// Validate refuses a request that no hub could meet.
func (r Request) Validate() error {
	if len(validation.IsDNS1123Label(r.Namespace)) > 0 {
		return fmt.Errorf("%q is not the name of a namespace: use lower-case letters, digits and '-'", r.Namespace)
	}
	for _, set := range r.Sets {
		if len(validation.IsDNS1123Subdomain(set)) > 0 {
			return fmt.Errorf("%q is not the name of a cluster set: `kubectl get managedclustersets` lists them", set)
		}
	}
	if r.Level != "" && !slices.Contains(Levels, string(r.Level)) {
		return fmt.Errorf("%q is not a level: use --level Namespace, or --cluster-wide", r.Level)
	}
	if r.PodSecurity != "" && !slices.Contains(PodSecurityLevels, r.PodSecurity) {
		return fmt.Errorf("%q is not a Pod Security level: use one of %s",
			r.PodSecurity, strings.Join(PodSecurityLevels, ", "))
	}
	return nil
}

// revokeCommand returns the command that takes a set's level away.
func revokeCommand(namespace, set string) string {
	return "barkeep revoke " + namespace + " --cluster-set " + set
}
