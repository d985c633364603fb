package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/manifests"
)

// The kinds among the manifests that are treated specially.
const (
	kindCRD        = "CustomResourceDefinition"
	kindDeployment = "Deployment"
	kindNamespace  = "Namespace"
	kindTemplate   = "AddOnTemplate"
	kindAddon      = "ClusterManagementAddOn"
	kindPolicy     = "ValidatingAdmissionPolicy"
)

// The Deployments on the hub.
const hubDeployment, dashboardDeployment = "barkeep-hub", "barkeep-dashboard"

// templates is the resource by which OCM's configs name an AddOnTemplate.
const templates = "addontemplates"

// agentManifests is the path of the objects that an AddOnTemplate puts on each cluster.
var agentManifests = []string{"spec", "agentSpec", "workload", "manifests"}

// Options are the choices that an installation offers. The zero value installs the release as shipped.
type Options struct {
	// Image replaces the image of the hub, the agent and the hook.
	Image string
	// PullSecrets name image pull Secrets, each in the namespace of the pod that uses it.
	PullSecrets []string
	// HubArgs follow the hub controller's shipped arguments.
	HubArgs []string
	// AllowClusterWide lets agents act as cluster-admin for the tenants that are granted the level Cluster.
	AllowClusterWide bool
	// Dashboard runs the hosted dashboard, and DashboardArgs follow its shipped arguments.
	Dashboard     bool
	DashboardArgs []string
	// TenantLogs lets whoever may get pods/log in a namespace read the pod logs of its Bars.
	TenantLogs bool
	// Governance has the hub controller keep an OCM Policy for each Bar.
	Governance bool
}

// args returns what follows the shipped arguments of each subcommand that runs on the hub.
func (o Options) args() map[string][]string {
	hub := o.HubArgs
	if o.Governance {
		hub = append([]string{"--governance"}, hub...)
	}
	return map[string][]string{"hub": hub, "dashboard-server": o.DashboardArgs}
}

func (o Options) validate() error {
	if _, err := reference.ParseNormalizedNamed(cmp.Or(o.Image, manifests.Image)); err != nil {
		return fmt.Errorf("%q is not an image such as registry.example/barkeep:%s: %w", o.Image, manifests.Release, err)
	}
	for _, name := range o.PullSecrets {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return fmt.Errorf("%q is not the name of a Secret: use lower-case letters, digits, '-' and '.'", name)
		}
	}
	return nil
}

// Bundle is everything that an installation applies.
type Bundle struct {
	// Objects are in the order to apply them in.
	Objects []*unstructured.Unstructured `json:"-"`
	Image   string                       `json:"image"`
	// Template names the AddOnTemplate after its content. OCM paces and tracks an upgrade by that
	// name, and renders a cluster's hook from the template that the cluster is on.
	Template string `json:"template"`
	// Options are the optional parts among the objects. An installation removes the others.
	Options []manifests.Option `json:"options,omitempty"`
}

// NewBundle returns the shipped manifests with the options worked in. It needs no cluster.
func NewBundle(o Options) (*Bundle, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	objects, err := hubObjects(o.chosen())
	if err != nil {
		return nil, err
	}
	b := &Bundle{Objects: objects, Image: cmp.Or(o.Image, manifests.Image), Options: o.chosen()}
	for _, obj := range objects {
		switch obj.GetKind() {
		case kindTemplate:
			for _, manifest := range items(obj.Object, agentManifests...) {
				b.customize(manifest, o.PullSecrets, nil)
			}
			if o.AllowClusterWide {
				if err := allowClusterWide(obj); err != nil {
					return nil, err
				}
			}
			b.Template = obj.GetName() + "-" + canonical.Hash(obj.Object["spec"])[:8]
			obj.SetName(b.Template)
		case kindAddon:
			for _, config := range items(obj.Object, "spec", "supportedConfigs") {
				if config["resource"] == templates {
					config["defaultConfig"] = map[string]any{"name": b.Template}
				}
			}
		default:
			b.customize(obj.Object, o.PullSecrets, o.args())
		}
	}
	return b, nil
}

// customize changes the pod template of a manifest, if it has one.
func (b *Bundle) customize(manifest map[string]any, pullSecrets []string, extraArgs map[string][]string) {
	found, _, _ := unstructured.NestedFieldNoCopy(manifest, "spec", "template", "spec")
	pod, ok := found.(map[string]any)
	if !ok {
		return
	}
	for _, container := range items(pod, "containers") {
		image, _ := container["image"].(string)
		container["image"] = strings.Replace(image, manifests.Image, b.Image, 1)
		if args, _ := container["args"].([]any); len(args) > 0 {
			subcommand, _ := args[0].(string)
			for _, arg := range extraArgs[subcommand] {
				args = append(args, arg)
			}
			container["args"] = args
		}
	}
	for _, name := range pullSecrets {
		if !slices.ContainsFunc(items(pod, "imagePullSecrets"), func(ref map[string]any) bool { return ref["name"] == name }) {
			refs, _ := pod["imagePullSecrets"].([]any)
			pod["imagePullSecrets"] = append(refs, map[string]any{"name": name})
		}
	}
}

// items returns the objects in the list at a path. They are not copies.
func items(obj map[string]any, path ...string) []map[string]any {
	found, _, _ := unstructured.NestedFieldNoCopy(obj, path...)
	list, _ := found.([]any)
	var out []map[string]any
	for _, item := range list {
		if fields, ok := item.(map[string]any); ok {
			out = append(out, fields)
		}
	}
	return out
}

// split returns the objects of some kinds, and the others.
func split(objects []*unstructured.Unstructured, kinds ...string) (of, others []*unstructured.Unstructured) {
	for _, obj := range objects {
		if slices.Contains(kinds, obj.GetKind()) {
			of = append(of, obj)
		} else {
			others = append(others, obj)
		}
	}
	return of, others
}

// shipped tells a template that came with a release from one that somebody made.
func shipped(template string) bool {
	version, ok := strings.CutPrefix(template, api.AddonName+"-v")
	return ok && version != "" && '0' <= version[0] && version[0] <= '9'
}
