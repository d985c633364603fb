package governance

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// kind is one kind of object that a Bar's Policy is made of.
type kind struct {
	name     string
	resource schema.GroupVersionResource
}

var (
	policyAPI  = schema.GroupVersion{Group: "policy.open-cluster-management.io", Version: "v1"}
	clusterAPI = schema.GroupVersion{Group: "cluster.open-cluster-management.io", Version: "v1beta1"}

	policies   = kind{"Policy", policyAPI.WithResource("policies")}
	bindings   = kind{"PlacementBinding", policyAPI.WithResource("placementbindings")}
	placements = kind{"Placement", clusterAPI.WithResource("placements")}
	decisions  = kind{"PlacementDecision", clusterAPI.WithResource("placementdecisions")}
	configMaps = kind{"ConfigMap", corev1.SchemeGroupVersion.WithResource("configmaps")}
)

// The types below have the fields of the policy framework's API that Barkeep uses.

type policyBody struct {
	Spec policySpec `json:"spec"`
}

type policySpec struct {
	Disabled           bool             `json:"disabled"`
	CopyPolicyMetadata bool             `json:"copyPolicyMetadata"`
	RemediationAction  string           `json:"remediationAction"`
	Templates          []policyTemplate `json:"policy-templates"`
}

type policyTemplate struct {
	ObjectDefinition  configurationPolicy `json:"objectDefinition"`
	ExtraDependencies []dependency        `json:"extraDependencies,omitempty"`
}

type dependency struct {
	metav1.TypeMeta `json:",inline"`
	Name            string         `json:"name"`
	Compliance      api.Compliance `json:"compliance"`
}

type nameOnly struct {
	Name string `json:"name"`
}

// namedObject is an object with no more than a kind and a name.
type namedObject struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        nameOnly `json:"metadata"`
}

type configurationPolicy struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        nameOnly          `json:"metadata"`
	Spec            configurationSpec `json:"spec"`
}

type configurationSpec struct {
	RemediationAction string           `json:"remediationAction"`
	Severity          string           `json:"severity"`
	CustomMessage     customMessage    `json:"customMessage"`
	ObjectTemplates   []objectTemplate `json:"object-templates"`
}

type customMessage struct {
	Compliant    string `json:"compliant"`
	NonCompliant string `json:"noncompliant"`
}

type objectTemplate struct {
	ComplianceType   string      `json:"complianceType"`
	ObjectDefinition namedObject `json:"objectDefinition"`
}

type bindingBody struct {
	PlacementRef subject   `json:"placementRef"`
	Subjects     []subject `json:"subjects"`
}

type subject struct {
	APIGroup string `json:"apiGroup"`
	Kind     string `json:"kind"`
	Name     string `json:"name"`
}

type placementBody struct {
	Spec struct{} `json:"spec"`
}

type configMapBody struct {
	Data map[string]string `json:"data"`
}

// policyStatus is that of a replicated Policy: the copy in a cluster's namespace.
type policyStatus struct {
	Compliant api.Compliance   `json:"compliant"`
	Details   []templateStatus `json:"details"`
}

type templateStatus struct {
	TemplateMeta nameOnly       `json:"templateMeta"`
	Compliant    api.Compliance `json:"compliant"`
	History      []historyEntry `json:"history"`
}

type historyEntry struct {
	LastTimestamp metav1.Time `json:"lastTimestamp"`
	Message       string      `json:"message"`
	EventName     string      `json:"eventName"`
}
