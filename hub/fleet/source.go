package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/selection"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/pages"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
)

const (
	// hubNamespace is where the hub controller is installed.
	hubNamespace = "barkeep-system"
	// inFlight is how many namespaces are tried at once.
	inFlight = 16
)

// Scope says which Bars to read. The zero value is all of them.
type Scope struct {
	// Namespace narrows it to one namespace, and Name to one Bar there.
	Namespace, Name string
	// Fallback is for a user who may not list Bars in all namespaces. If it is set, they get that
	// namespace and any other that they can find and read. If not, they get an error.
	Fallback string
}

// source is one list of objects that a Snapshot is made from.
type source struct {
	empty   client.ObjectList
	object  client.Object
	options []client.ListOption
	// what names the objects in messages.
	what string
	// part is what a Snapshot lacks without them, and effect what that means. Bars have neither.
	part   Part
	effect string
}

// sources returns what to read for a scope, and the gap if it had to be narrowed.
func (c *Client) sources(ctx context.Context, scope Scope) ([]source, []Gap, error) {
	namespaces, gaps := []string{scope.Namespace}, []Gap(nil)
	if scope.Namespace == "" && scope.Fallback != "" && c.forbidden(ctx, "") {
		namespaces = c.readable(ctx, scope.Fallback)
		gaps = []Gap{onlyIn(namespaces)}
	}
	named := func(name string) []client.ListOption {
		return []client.ListOption{client.MatchingFields{work.NameField: name}}
	}
	var all []source
	for _, namespace := range namespaces {
		bars := source{empty: &api.BarList{}, object: &api.Bar{}, what: "Bars in all namespaces"}
		if namespace != "" {
			bars.what, bars.options = "Bars in namespace "+namespace, []client.ListOption{client.InNamespace(namespace)}
		}
		if scope.Name != "" {
			bars.options = append(bars.options, named(scope.Name)...)
		}
		all = append(all, bars)
		if scope.Name == "" {
			all = append(all, source{
				&networkingv1.IngressList{}, &networkingv1.Ingress{}, bars.options,
				"Ingresses", PartIngresses, "what a missing one has left behind is not shown",
			})
		}
	}

	var works []client.ListOption
	if scope.Name != "" {
		works = named(api.Source{Kind: api.SourceBar, Namespace: scope.Namespace, Name: scope.Name}.WorkName())
	} else if namespaces[0] != "" {
		within, err := labels.NewRequirement(api.LabelNamespace, selection.In, namespaces)
		if err != nil {
			return nil, nil, fmt.Errorf("%q is not the name of a namespace", strings.Join(namespaces, ","))
		}
		works = []client.ListOption{client.MatchingLabelsSelector{Selector: labels.NewSelector().Add(*within)}}
	}
	all = append(all, selectionSources(namespaces)...)
	const onlyProblems = "a Bar shows only the clusters that its status names"
	return append(all,
		source{&api.BarWorkList{}, &api.BarWork{}, works, "BarWorks", PartRows, onlyProblems},
		source{&clusterv1.ManagedClusterList{}, &clusterv1.ManagedCluster{}, nil, "ManagedClusters", PartClusters, "no clusters are listed"},
		source{&addonv1alpha1.ManagedClusterAddOnList{}, &addonv1alpha1.ManagedClusterAddOn{}, named(api.AddonName), "ManagedClusterAddOns", PartClusters, "no clusters are listed"},
		source{&coordinationv1.LeaseList{}, &coordinationv1.Lease{}, named(api.HeartbeatLease), "the agents' Leases", PartHeartbeats, "their versions and last heartbeats are not shown"},
		source{
			&coordinationv1.LeaseList{}, &coordinationv1.Lease{}, append(named(api.LeaderLease), client.InNamespace(hubNamespace)),
			"Leases in namespace " + hubNamespace, PartController, "a stopped hub controller would go unnoticed",
		},
	), gaps, nil
}

func (c *Client) forbidden(ctx context.Context, namespace string) bool {
	return apierrors.IsForbidden(c.kube.List(ctx, &api.BarList{}, client.InNamespace(namespace), client.Limit(1)))
}

// readable returns the namespaces whose Bars the user may list, or else the fallback.
func (c *Client) readable(ctx context.Context, fallback string) []string {
	var list corev1.NamespaceList
	if err := c.kube.List(ctx, &list); err != nil {
		return []string{fallback}
	}
	names := make([]string, len(list.Items))
	var group errgroup.Group
	group.SetLimit(inFlight)
	for i := range list.Items {
		group.Go(func() error {
			if name := list.Items[i].Name; !c.forbidden(ctx, name) {
				names[i] = name
			}
			return nil
		})
	}
	_ = group.Wait() // There are no errors.
	if names = slices.DeleteFunc(names, func(name string) bool { return name == "" }); len(names) == 0 {
		return []string{fallback}
	}
	return names
}

// list reads the objects page by page, so that their manifests are never all in memory.
func (s *source) list(ctx context.Context, reader client.Reader) (objects []runtime.Object, version string, err error) {
	version, err = pages.Each(ctx, reader, s.empty, s.options, func(obj runtime.Object) {
		objects = append(objects, trim(obj))
	})
	if err != nil {
		return nil, "", err
	}
	return objects, version, nil
}

// explain turns a failure to read into a gap if a Snapshot can do without the source, else into an error.
func (s *source) explain(err error) (*Gap, error) {
	switch forbidden := apierrors.IsForbidden(err); {
	case forbidden && s.part != "":
		return s.forbiddenGap(), nil
	case forbidden:
		return nil, fmt.Errorf("you may not read %s: pass --namespace, or ask for the role barkeep-view: %w", s.what, err)
	case s.part != "" && (meta.IsNoMatchError(err) || apierrors.IsNotFound(err)):
		return &Gap{s.part, "the hub does not serve " + s.what + ", so " + s.effect}, nil
	}
	return nil, fmt.Errorf("reading %s: %w", s.what, err)
}

func (s *source) forbiddenGap() *Gap {
	return &Gap{s.part, "you may not read " + s.what + ", so " + s.effect}
}

// right returns what it takes to list the objects.
func (s *source) right(scheme *runtime.Scheme) (Right, error) {
	kind, err := apiutil.GVKForObject(s.object, scheme)
	if err != nil {
		return Right{}, err
	}
	resource, _ := meta.UnsafeGuessKindToResource(kind) // It is right for these kinds, and needs none to be served.
	options := (&client.ListOptions{}).ApplyOptions(s.options)
	right := Right{Verb: "list", Group: resource.Group, Resource: resource.Resource, Namespace: options.Namespace}
	if options.FieldSelector != nil {
		right.Name, _ = options.FieldSelector.RequiresExactMatch(work.NameField)
	}
	return right, nil
}

// trim drops, in place, the bulk that a Snapshot does not need.
func trim(obj runtime.Object) runtime.Object {
	if object, ok := obj.(client.Object); ok {
		object.SetManagedFields(nil)
	}
	switch obj := obj.(type) {
	case *api.Bar:
		maps.DeleteFunc(obj.Annotations, func(key, _ string) bool {
			return key != api.AnnotationRetry && key != api.AnnotationPin && key != api.AnnotationRestart
		})
	case *networkingv1.Ingress:
		obj.Spec.Rules, obj.Spec.TLS = nil, nil
	case *api.BarWork:
		dropManifests(obj)
	case *clusterv1.ManagedCluster:
		targets.Trim(obj)
	case *addonv1alpha1.ManagedClusterAddOn:
		obj.Status = addonv1alpha1.ManagedClusterAddOnStatus{Conditions: obj.Status.Conditions}
	}
	return obj
}
