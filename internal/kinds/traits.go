package kinds

import (
	"cmp"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The names of the kinds that code singles out.
const (
	ServiceAccount          = "ServiceAccount"
	ConfigMap               = "ConfigMap"
	NetworkPolicy           = "NetworkPolicy"
	Service                 = "Service"
	Deployment              = "Deployment"
	DaemonSet               = "DaemonSet"
	HorizontalPodAutoscaler = "HorizontalPodAutoscaler"
	PodDisruptionBudget     = "PodDisruptionBudget"
	Ingress                 = "Ingress"
)

// All has one row for each kind, in the order in which objects are written. A trait that a row
// leaves out has its zero value, which suits a plain object.
var All = []Kind{
	row(corev1.SchemeGroupVersion, &corev1.ServiceAccount{},
		Traits{Companion: true, Step: Prerequisites, Removal: WhenUnused, NoDefaults: true}),
	row(corev1.SchemeGroupVersion, &corev1.ConfigMap{},
		Traits{Companion: true, Step: Prerequisites, Change: ReplacedIfImmutable, Removal: WhenUnused, NoDefaults: true}),
	row(networkingv1.SchemeGroupVersion, &networkingv1.NetworkPolicy{}, Traits{Companion: true}),
	row(corev1.SchemeGroupVersion, &corev1.Service{}, Traits{Companion: true}),
	row(appsv1.SchemeGroupVersion, &appsv1.Deployment{}, Traits{Health: HasPods, Change: ReplacesPods}),
	row(appsv1.SchemeGroupVersion, &appsv1.DaemonSet{}, Traits{Health: HasPods, Change: ReplacesPods}),
	row(autoscalingv2.SchemeGroupVersion, &autoscalingv2.HorizontalPodAutoscaler{}, Traits{Companion: true}),
	row(policyv1.SchemeGroupVersion, &policyv1.PodDisruptionBudget{}, Traits{Companion: true, NoDefaults: true}),
	row(networkingv1.SchemeGroupVersion, &networkingv1.Ingress{}, Traits{Health: HasAddresses, NoDefaults: true}),
}

// Traits are all that the agent's plan needs to know of a kind.
type Traits struct {
	// Companion is true for the kinds that a Bar's resources may hold.
	Companion bool
	Step      Step
	Health    Health
	Change    Change
	Removal   Removal
	// NoDefaults is true if the API server derives no value in an update, which spares an edit some requests.
	NoDefaults bool
}

// Step is when an object is applied. A step that fails holds back changes in later ones.
type Step int

// The steps.
const (
	// Prerequisites are what pods cannot start without.
	Prerequisites Step = iota - 1
	// Main is everything else.
	Main
)

// Health is what says that an object works.
type Health int

// The kinds of health.
const (
	// Exists is healthy once it is applied.
	Exists Health = iota
	// HasPods is healthy once its pods are rolled out.
	HasPods
	// HasAddresses is healthy once it is applied, and reports its addresses.
	HasAddresses
)

// Change is what a new manifest does to an object.
type Change int

// The kinds of change.
const (
	// InPlace edits the object.
	InPlace Change = iota
	// ReplacesPods edits the object, which replaces its pods if their template differs.
	ReplacesPods
	// ReplacedIfImmutable deletes and creates an object that is marked immutable, and edits any other.
	ReplacedIfImmutable
)

// Removal is when an object that no manifest asks for any more is deleted.
type Removal int

// The kinds of removal.
const (
	// AtOnce is as soon as all the others are applied.
	AtOnce Removal = iota
	// WhenUnused is as soon as no pod needs it.
	WhenUnused
)

// Kind is one kind that Barkeep delivers.
type Kind struct {
	schema.GroupVersionKind
	Traits
	empty Object
}

func row(version schema.GroupVersion, empty Object, traits Traits) Kind {
	return Kind{GroupVersionKind: version.WithKind(nameOf(empty)), Traits: traits, empty: empty}
}

// nameOf returns the kind of a typed object, which is the name of its type.
func nameOf(obj runtime.Object) string { return reflect.TypeOf(obj).Elem().Name() }

// New returns an empty object of the kind.
func (k Kind) New() Object { return k.empty.DeepCopyObject().(Object) }

// Rank returns the place of the named kind in All, or -1.
func Rank(name string) int {
	return slices.IndexFunc(All, func(k Kind) bool { return k.Kind == name })
}

// Named returns the kind with the given name.
func Named(name string) (Kind, bool) {
	if i := Rank(name); i >= 0 {
		return All[i], true
	}
	return Kind{}, false
}

// TraitsOf returns the traits of the named kind, or those of a plain object if there is no such kind.
func TraitsOf(name string) Traits {
	kind, _ := Named(name)
	return kind.Traits
}

// Of returns the traits of a typed object's kind.
func Of(obj Object) Traits { return TraitsOf(nameOf(obj)) }

// IsWorkload reports whether the named kind runs pods.
func IsWorkload(name string) bool { return TraitsOf(name).Health == HasPods }

// Addresses returns the IP addresses and host names at which an Ingress is served, or nil for any other object.
func Addresses(obj Object) []string {
	ingress, ok := obj.(*networkingv1.Ingress)
	if !ok {
		return nil
	}
	var addresses []string
	for _, lb := range ingress.Status.LoadBalancer.Ingress {
		if address := cmp.Or(lb.IP, lb.Hostname); address != "" {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
