package grant

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

const (
	// localClusterLabel is how the products that are built on OCM mark the hub's own cluster.
	localClusterLabel = "local-cluster"
	// clusterIDClaim is by convention the UID of a cluster's namespace kube-system.
	clusterIDClaim = "id.k8s.io"
)

// State is what a hub holds about one tenant. The zero value is a hub that has never heard of it.
type State struct {
	// Namespace and Grant are nil if they do not exist.
	Namespace *corev1.Namespace
	Grant     *api.BarGrant
	// Bound are the sets that have a binding in the namespace, in name order.
	Bound []string
	// Sets are the hub's cluster sets, by name.
	Sets map[string]Set
	// Local are the clusters that are the hub itself.
	Local []string
	// ClusterWide is true if the installation offers the level Cluster. Read leaves it to the caller.
	ClusterWide bool
	// Reader is the RoleBinding by which the hub reads Secrets. It is nil if there is none, or if
	// ReaderHidden says that it may not be read.
	Reader       *rbacv1.RoleBinding
	ReaderHidden bool
	// LacksReaderRole is true on a hub whose release cannot send Secrets.
	LacksReaderRole bool
	Protection      Protection
}

// Set is a ManagedClusterSet.
type Set struct {
	// Clusters are its members, in name order.
	Clusters []string
	// Everything is true if it holds every cluster, whatever its labels.
	Everything bool
	// Exclusive is true if OCM checks who puts a cluster into it.
	Exclusive bool
}

// Read returns a tenant's state.
func Read(ctx context.Context, hub client.Reader, namespace string) (*State, error) {
	s := &State{}
	if err := s.readSets(ctx, hub); meta.IsNoMatchError(err) {
		return nil, errors.New("this cluster is not an Open Cluster Management hub: " +
			"point --kubeconfig or --context at the hub")
	} else if err != nil {
		return nil, err
	}
	var err error
	if s.Grant, err = find(ctx, hub, namespace, &api.BarGrant{}); meta.IsNoMatchError(err) {
		return nil, errors.New("this hub has no BarGrant API: run `barkeep install` first")
	} else if err != nil {
		return nil, fmt.Errorf("reading BarGrant %s: %w", namespace, err)
	}
	if s.Namespace, err = find(ctx, hub, namespace, &corev1.Namespace{}); err != nil {
		return nil, fmt.Errorf("reading namespace %s: %w", namespace, err)
	}
	if err := s.readReader(ctx, hub, namespace); err != nil {
		return nil, err
	}
	if err := s.Protection.read(ctx, hub, namespace); err != nil {
		return nil, err
	}
	var bindings clusterv1beta2.ManagedClusterSetBindingList
	if err := hub.List(ctx, &bindings, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("listing ManagedClusterSetBindings: %w", err)
	}
	for _, binding := range bindings.Items {
		// The hub controller counts a binding only under its set's name, as OCM's webhook does.
		if binding.Name == binding.Spec.ClusterSet && binding.DeletionTimestamp == nil {
			s.Bound = append(s.Bound, binding.Name)
		}
	}
	slices.Sort(s.Bound)
	return s, nil
}

// find returns a cluster-scoped object, or nil if there is none.
func find[T client.Object](ctx context.Context, hub client.Reader, name string, obj T) (none T, _ error) {
	if err := hub.Get(ctx, client.ObjectKey{Name: name}, obj); err != nil {
		return none, client.IgnoreNotFound(err)
	}
	return obj, nil
}

func (s *State) readSets(ctx context.Context, hub client.Reader) error {
	var sets clusterv1beta2.ManagedClusterSetList
	if err := hub.List(ctx, &sets); err != nil {
		return fmt.Errorf("listing ManagedClusterSets: %w", err)
	}
	var clusters clusterv1.ManagedClusterList
	if err := hub.List(ctx, &clusters); err != nil {
		return fmt.Errorf("listing ManagedClusters: %w", err)
	}
	s.Sets = map[string]Set{}
	for i := range sets.Items {
		if set := &sets.Items[i]; set.DeletionTimestamp == nil {
			s.Sets[set.Name] = newSet(set, clusters.Items)
		}
	}
	// Someone who may not read this namespace still has the label to go by.
	system := &corev1.Namespace{}
	err := hub.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, system)
	if client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("reading namespace %s: %w", metav1.NamespaceSystem, err)
	}
	for i := range clusters.Items {
		if isHub(&clusters.Items[i], system.UID) {
			s.Local = append(s.Local, clusters.Items[i].Name)
		}
	}
	return nil
}

func newSet(set *clusterv1beta2.ManagedClusterSet, clusters []clusterv1.ManagedCluster) Set {
	out := Set{Exclusive: set.Spec.ClusterSelector.SelectorType != clusterv1beta2.LabelSelector}
	by := set.Spec.ClusterSelector.LabelSelector
	if out.Exclusive {
		by = &metav1.LabelSelector{MatchLabels: map[string]string{clusterv1beta2.ClusterSetLabel: set.Name}}
	}
	selector, err := metav1.LabelSelectorAsSelector(by)
	if err != nil {
		return out // Such a set holds no cluster for the hub controller either.
	}
	out.Everything = selector.Empty()
	for i := range clusters {
		if selector.Matches(labels.Set(clusters[i].Labels)) {
			out.Clusters = append(out.Clusters, clusters[i].Name)
		}
	}
	slices.Sort(out.Clusters)
	return out
}

// isHub reports whether a cluster is marked as the hub's own, or claims the hub's identity.
func isHub(cluster *clusterv1.ManagedCluster, hubID types.UID) bool {
	claim := clusterv1.ManagedClusterClaim{Name: clusterIDClaim, Value: string(hubID)}
	return cluster.Labels[localClusterLabel] == "true" ||
		hubID != "" && slices.Contains(cluster.Status.ClusterClaims, claim)
}

// Unseen returns the state to plan from when there is no hub to ask: whatever a request names is taken to exist.
func Unseen(r Request) *State {
	s := &State{Sets: map[string]Set{}, ClusterWide: true}
	for _, name := range r.Sets {
		s.Sets[name] = Set{Exclusive: true}
	}
	s.Sets[globalSet] = Set{Everything: true}
	return s
}
