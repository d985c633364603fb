package history

import (
	"encoding/json"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// state is the fleet at one point of a history. What does not exist is nil.
type state struct {
	bar       *api.Bar
	config    *corev1.ConfigMap
	secret    *corev1.Secret
	revisions sets.Set[string]
	clusters  map[string]*cluster
}

type cluster struct {
	labels map[string]string
	// uninstalled is true from when the addon's deletion begins.
	uninstalled bool
	work        *api.BarWork
	applied     *api.AppliedBar
	deployment  *appsv1.Deployment
	objects     map[api.ObjectRef]client.Object
	// released are the objects that the cluster was told to keep.
	released sets.Set[types.UID]
	// value is the Secret's latest here, or 0, and podsValue what that was when the pods were last made.
	value, podsValue int
}

func newState(clusters map[string]map[string]string) *state {
	s := &state{revisions: sets.New[string](), clusters: map[string]*cluster{}}
	for name, labels := range clusters {
		s.clusters[name] = &cluster{labels: labels, objects: map[api.ObjectRef]client.Object{}, released: sets.New[types.UID]()}
	}
	return s
}

func unlessGone[T any](e Event, obj *T) *T {
	if e.Gone {
		return nil
	}
	return obj
}

func (s *state) apply(e Event) {
	if e.Cluster != Hub {
		s.clusters[e.Cluster].apply(e)
		return
	}
	switch o := e.Object.(type) {
	case *api.Bar:
		s.bar = unlessGone(e, o)
	case *corev1.ConfigMap:
		s.config = unlessGone(e, o)
	case *corev1.Secret:
		s.secret = unlessGone(e, o)
	case *appsv1.ControllerRevision:
		if s.revisions.Insert(o.Name); e.Gone {
			s.revisions.Delete(o.Name)
		}
	case *api.BarWork:
		s.clusters[o.Namespace].work = unlessGone(e, o)
	case *addonv1alpha1.ManagedClusterAddOn:
		s.clusters[o.Namespace].uninstalled = e.Gone || o.DeletionTimestamp != nil
	}
}

func (c *cluster) apply(e Event) {
	switch o := e.Object.(type) {
	case *api.AppliedBar:
		c.applied = unlessGone(e, o)
		if e.Gone && (o.Spec.State == api.StateReleased || c.uninstalled && o.Spec.UninstallPolicy != api.RemovalDelete) {
			for _, obj := range c.objects {
				c.released.Insert(obj.GetUID())
			}
		}
		return
	case *corev1.Secret:
		c.value = valueOf(o)
	case *appsv1.Deployment:
		if c.deployment == nil || !equality.Semantic.DeepEqual(c.deployment.Spec.Template, o.Spec.Template) {
			c.podsValue = c.value
		}
		c.deployment = unlessGone(e, o)
	}
	ref := api.ObjectRef{Kind: kindOf(e.Object), Name: e.Object.GetName()}
	if c.objects[ref] = e.Object; e.Gone {
		delete(c.objects, ref)
	}
}

// wants reports whether a Bar, which may be nil, asks to run on a cluster.
func wants(bar *api.Bar, c *cluster) bool {
	return bar != nil && bar.DeletionTimestamp == nil && matches(bar.Spec.ClusterSelector, c)
}

func matches(selector *metav1.LabelSelector, c *cluster) bool {
	s, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && s.Matches(labels.Set(c.labels))
}

// shape is what a Bar's spec says of its Deployment.
type shape struct {
	image    string
	replicas int32
}

func shapeAskedBy(bar *api.Bar) shape {
	return shape{bar.Spec.Template.Spec.Containers[0].Image, ptr.Deref(bar.Spec.Replicas, 1)}
}

func shapeOf(d *appsv1.Deployment) shape {
	return shape{d.Spec.Template.Spec.Containers[0].Image, ptr.Deref(d.Spec.Replicas, 1)}
}

// Erring begins the name of an image whose pods are ready, and fail their checks.
const Erring = "example.com/erring:"

// fails reports whether the sandbox makes pods of this shape crash, or they fail their checks.
func (s shape) fails() bool {
	return strings.Contains(s.image, "/broken:") || strings.HasPrefix(s.image, Erring)
}

// configOf returns the name of the ConfigMap that a Deployment, which may be nil, mounts.
func configOf(d *appsv1.Deployment) string {
	if d == nil || len(d.Spec.Template.Spec.Volumes) == 0 {
		return ""
	}
	return d.Spec.Template.Spec.Volumes[0].ConfigMap.Name
}

// releaseOf identifies a Deployment's pods by what tests vary, so a manifest and its object agree on it.
func releaseOf(d *appsv1.Deployment) string { return shapeOf(d).image + " " + configOf(d) }

func rolledOut(d *appsv1.Deployment) bool {
	n, status := shapeOf(d).replicas, &d.Status
	return status.ObservedGeneration == d.Generation && status.Replicas == n && status.UpdatedReplicas == n && status.AvailableReplicas == n
}

// manifestsOf returns the objects that a work asks for, and the release among them.
func manifestsOf(spec *api.WorkSpec) (refs sets.Set[api.ObjectRef], release string) {
	refs = sets.New[api.ObjectRef]()
	for _, manifest := range expanded(spec) {
		var d appsv1.Deployment
		_ = json.Unmarshal(manifest.Raw, &d) // Of any other kind it reads the kind and the name.
		if refs.Insert(api.ObjectRef{Kind: d.Kind, Name: d.Name}); d.Kind == "Deployment" {
			release = releaseOf(&d)
		}
	}
	for _, e := range spec.Secrets {
		refs.Insert(api.ObjectRef{Kind: "Secret", Name: e.Name})
	}
	return refs, release
}

// current reports whether an AppliedBar's status is about its spec.
func current(applied *api.AppliedBar) bool {
	return applied.Status.ObservedGeneration == applied.Generation
}
