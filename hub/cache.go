package hub

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/intern"
	"github.com/barkeep-dev/barkeep/hub/liveness"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/daemon"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// cacheOptions limits the cache to the objects, and the parts of them, that the hub reads.
func cacheOptions() cache.Options {
	named := func(name string) fields.Selector { return fields.OneTermEqualSelector(work.NameField, name) }
	return cache.Options{
		NewInformer:      newInformer,
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&api.BarWork{}:                       {Transform: daemon.Trim(trimWork)},
			&corev1.ConfigMap{}:                  {Label: daemon.HasLabel(api.LabelSync)},
			&corev1.Namespace{}:                  {Transform: daemon.Trim(trimNamespace)},
			&appsv1.ControllerRevision{}:         {Label: daemon.HasLabel(api.LabelRevisionOf)},
			&coordinationv1.Lease{}:              {Field: named(api.HeartbeatLease), Transform: daemon.Trim(trimLease)},
			&api.BarAgent{}:                      {Field: named(api.AddonName), Transform: daemon.Trim(trimAgent)},
			&rbacv1.RoleBinding{}:                {Field: named(api.AgentName), Transform: daemon.Trim(trimBinding)},
			&addonv1alpha1.ManagedClusterAddOn{}: {Field: named(api.AddonName), Transform: daemon.Trim(trimAddon)},
			&clusterv1.ManagedCluster{}:          {Transform: daemon.Trim(trimCluster)},
		},
	}
}

func trimWork(w *api.BarWork) {
	work.Condense(w)
	intern.Metadata(&w.TypeMeta, &w.ObjectMeta)
	spec, status := &w.Spec, &w.Status
	intern.Strings(&spec.Source.Namespace, &spec.Source.Name, &spec.Revision, &spec.Hash)
	intern.Strings(&status.Hash, &status.SettledRevision, &status.Reason, &status.Message)
	intern.Strings(&spec.State)
	intern.Strings(&spec.RemediationAction)
	intern.Strings(&status.Outcome)
}

// trimNamespace keeps the Pod Security level alone. Each cluster has a namespace too.
func trimNamespace(ns *corev1.Namespace) {
	level, enforced := ns.Labels[kinds.PodSecurityLabel]
	*ns = corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns.Name, UID: ns.UID, ResourceVersion: ns.ResourceVersion}}
	if enforced {
		ns.Labels = map[string]string{kinds.PodSecurityLabel: level}
	}
}

func trimLease(lease *coordinationv1.Lease) {
	liveness.TrimLease(lease)
	intern.Metadata(&lease.TypeMeta, &lease.ObjectMeta)
}

func trimAgent(agent *api.BarAgent) {
	agent.ManagedFields, agent.Labels, agent.Annotations = nil, nil, nil
	intern.Metadata(&agent.TypeMeta, &agent.ObjectMeta)
	for i := range agent.Status.Features {
		intern.Strings(&agent.Status.Features[i])
	}
}

func trimBinding(binding *rbacv1.RoleBinding) {
	binding.ManagedFields = nil
	intern.Metadata(&binding.TypeMeta, &binding.ObjectMeta)
	intern.Strings(&binding.RoleRef.APIGroup, &binding.RoleRef.Kind, &binding.RoleRef.Name)
}

func trimAddon(addon *addonv1alpha1.ManagedClusterAddOn) {
	addon.ManagedFields, addon.Status = nil, addonv1alpha1.ManagedClusterAddOnStatus{Conditions: addon.Status.Conditions}
	intern.Metadata(&addon.TypeMeta, &addon.ObjectMeta)
	intern.Conditions(addon.Status.Conditions)
}

func trimCluster(cluster *clusterv1.ManagedCluster) {
	targets.Trim(cluster)
	intern.Metadata(&cluster.TypeMeta, &cluster.ObjectMeta)
	intern.Conditions(cluster.Status.Conditions)
}

// newInformer leaves out the index by namespace for the kinds that have one object for each cluster.
// Nothing lists those by namespace, and the index would take as much memory as the objects.
func newInformer(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	switch kind.(type) {
	case *coordinationv1.Lease, *api.BarAgent, *rbacv1.RoleBinding, *addonv1alpha1.ManagedClusterAddOn:
		indexers = toolscache.Indexers{}
	}
	return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
}

// addIndexes lets the cache answer the same queries by name as the API server.
func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	for _, obj := range []client.Object{&api.BarWork{}, &addonv1alpha1.ManagedClusterAddOn{}} {
		if err := indexer.IndexField(ctx, obj, work.NameField, func(obj client.Object) []string { return []string{obj.GetName()} }); err != nil {
			return err
		}
	}
	return nil
}
