// Package needs works out the grant that an application needs on clusters with Kubernetes' own roles.
package needs

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	psapi "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/convert/internal/remarks"
	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/system"
)

// Resource is one object of an application. It has a namespace only if that is not the Bar's.
type Resource struct {
	input.Object
	Typed kinds.Object
	Scope kinds.Scope
}

// Grant is what a namespace must be granted.
type Grant struct {
	Level api.GrantLevel
	// Secrets is true if some travel from the hub.
	Secrets bool
	// Privileged is true if some pods break the baseline Pod Security level.
	Privileged bool
}

// Command returns the command that gives the grant. set may be empty.
func (g Grant) Command(namespace, set string) string {
	command := api.GrantCommand(namespace, set, g.Level)
	if g.Secrets {
		command += " --secrets"
	}
	if g.Privileged {
		command += " --pod-security " + string(psapi.LevelPrivileged)
	}
	return command
}

// demand is a level and the reason for it. A doubtful one may turn out too low on some clusters.
type demand struct {
	level    api.GrantLevel
	because  string
	doubtful bool
}

// Of returns the least grant for resources in a Bar of a namespace, and notes what calls for it.
func Of(resources []Resource, namespace string, notes *remarks.List) (Grant, error) {
	grant := Grant{Level: levelOf(resources, namespace, notes), Secrets: slices.ContainsFunc(resources, travelsSealed)}
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err != nil {
		return grant, err
	}
	baseline := psapi.LevelVersion{Level: psapi.LevelBaseline, Version: psapi.LatestVersion()}
	for _, r := range resources {
		pod := Pod(r.Typed)
		if pod == nil {
			continue
		}
		result := policy.AggregateCheckResults(evaluator.EvaluatePod(baseline, &pod.ObjectMeta, &pod.Spec))
		if !result.Allowed {
			grant.Privileged = true
			notes.Note(r.Object, "its pods need --pod-security privileged, for %s", result.ForbiddenReason())
		}
	}
	return grant, nil
}

func travelsSealed(r Resource) bool {
	secret, isSecret := r.Typed.(*corev1.Secret)
	return isSecret && len(secret.Data) > 0
}

// Pod returns the template of an object's pods, the like for a bare Pod, or nil.
func Pod(obj kinds.Object) *corev1.PodTemplateSpec {
	if pod, ok := obj.(*corev1.Pod); ok {
		return &corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
	}
	return kinds.PodTemplate(obj)
}

func levelOf(resources []Resource, namespace string, notes *remarks.List) api.GrantLevel {
	if system.Namespace(namespace) {
		notes.Say("%s is a system namespace, so the Bar needs the level %s", namespace, api.LevelCluster)
		return api.LevelCluster
	}
	roles := sets.New[string]()
	for _, r := range resources {
		if role, ok := r.Typed.(*rbacv1.Role); ok {
			roles.Insert(role.Name)
		}
	}
	demands := make([]demand, len(resources))
	highest, cause := demand{level: api.LevelNone}, 0
	for i, r := range resources {
		demands[i] = demandOf(r, roles)
		if !highest.level.Covers(demands[i].level) {
			highest, cause = demands[i], i
		}
	}
	if highest.level != api.LevelNone && !highest.doubtful {
		notes.Note(resources[cause].Object, "%s, so the Bar needs the level %s%s", highest.because, highest.level, flagFor(highest.level))
	}
	for i, d := range demands {
		if d.doubtful && highest.level != api.LevelCluster {
			notes.Note(resources[i].Object, "the level %s is enough only if %s: otherwise grant --cluster-wide",
				d.level, d.because)
		}
	}
	return highest.level
}

// demandOf returns what one resource needs. roles are the application's own.
func demandOf(r Resource, roles sets.Set[string]) demand {
	kind := r.GroupVersionKind()
	traits := kinds.TraitsOf(kind.GroupKind())
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	switch {
	case r.Scope == kinds.ClusterScoped:
		return demand{level: api.LevelCluster, because: "it is cluster-scoped"}
	case r.GetNamespace() != "":
		return demand{level: api.LevelCluster, because: "it is in namespace " + r.GetNamespace()}
	case traits.Level == api.LevelNone, travelsSealed(r):
		return demand{level: api.LevelNone}
	case traits.Custom && r.Scope == kinds.Unknown && strings.HasPrefix(kind.Kind, "Cluster") && kind.Kind != "Cluster":
		return demand{level: api.LevelCluster, because: "by its name, its kind is cluster-scoped"}
	case traits.Custom:
		return demand{api.LevelNamespace, "its kind is namespaced and the clusters' admin role covers it", true}
	case traits.Level == api.LevelCluster || !adminMay("create", resource.Group, resource.Resource):
		return demand{level: api.LevelCluster, because: "a namespace's admin may not create this kind"}
	}
	var d demand
	switch typed := r.Typed.(type) {
	case *rbacv1.Role:
		d = forRules(typed.Rules)
	case *rbacv1.RoleBinding:
		d = forBinding(typed.RoleRef, roles)
	}
	if d.level == "" {
		return demand{level: api.LevelNamespace, because: "its kind needs a grant"}
	}
	return d
}

// forBinding returns what a binding needs beyond its kind. Nobody may bind a role whose rights they lack.
func forBinding(role rbacv1.RoleRef, own sets.Set[string]) demand {
	isShared := role.Kind == "ClusterRole"
	switch {
	case isShared && (role.Name == "admin" || role.Name == "edit" || role.Name == "view"),
		!isShared && own.Has(role.Name):
		return demand{}
	case isShared && (role.Name == "cluster-admin" || strings.HasPrefix(role.Name, "system:")):
		return demand{level: api.LevelCluster, because: fmt.Sprintf("it binds %s, which exceeds admin", role.Name)}
	}
	condition := fmt.Sprintf("%s/%s exists and gives no more than admin", role.Kind, role.Name)
	return demand{level: api.LevelNamespace, because: condition, doubtful: true}
}

// flagFor points from the level Cluster to --cluster-wide, since `barkeep grant` has no --level for it.
func flagFor(level api.GrantLevel) string {
	if level == api.LevelCluster {
		return ", which --cluster-wide grants"
	}
	return ""
}
