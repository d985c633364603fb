package v1alpha1

import (
	"cmp"
	"math"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Dependency is another Bar of the namespace, which must be healthy on a cluster before this one changes there.
type Dependency struct {
	// name is that Bar's.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",message="use the name of a Bar in the same namespace"
	// +required
	Name string `json:"name"`

	// version is the spec.version that it must run there, exactly. When omitted any will do.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Version string `json:"version,omitempty"`
}

// DependencyStatus says which clusters wait for one dependency.
type DependencyStatus struct {
	Dependency `json:",inline"`

	// waiting is how many clusters have a change that waits for it.
	// +required
	Waiting int32 `json:"waiting"`

	// clusters are the first ten of those by name.
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=63
	// +listType=atomic
	// +optional
	Clusters []string `json:"clusters,omitempty"`

	// message is the chain of what the first of them waits for, or says that the Bar does not exist.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`
}

// Check is a query that each cluster of a stage asks its own metrics, once it is healthy on the revision.
// +kubebuilder:validation:XValidation:rule="has(self.min) || has(self.max)",message="a check needs a limit: set max, min or both"
// +kubebuilder:validation:XValidation:rule="!has(self.min) || !has(self.max) || self.min <= self.max",message="no value can pass, since min is above max: correct one of them"
type Check struct {
	// name identifies the check in status.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +required
	Name string `json:"name"`

	// source is a name from the agent variable METRIC_SOURCES.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",message="use a name from the agent variable METRIC_SOURCES, such as prometheus, and no address"
	// +required
	Source string `json:"source"`

	// query is in PromQL, and may use the Bar's variables as text. Every series that it returns must be within the limits.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	// +required
	Query string `json:"query"`

	// max is the highest value that passes.
	// +optional
	Max *float64 `json:"max,omitempty"`

	// min is the lowest value that passes.
	// +optional
	Min *float64 `json:"min,omitempty"`

	// samples is how many times the query must pass. One that does not fails the cluster. When omitted it is 3.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	Samples int32 `json:"samples,omitempty"`

	// interval is the time before each sample. When omitted it is 30s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(s|m|h)){1,3}$') && duration(self) >= duration('1s') && duration(self) <= duration('24h')",message="use a duration from 1s to 24h, such as 30s or 5m"
	// +optional
	Interval *metav1.Duration `json:"interval,omitempty"`
}

// SampleCount returns samples, or its default.
func (c *Check) SampleCount() int32 { return cmp.Or(c.Samples, 3) }

// SampleInterval returns interval, or its default.
func (c *Check) SampleInterval() time.Duration {
	if c.Interval == nil {
		return 30 * time.Second
	}
	return c.Interval.Duration
}

// Excess returns how far a value is past a limit. It is zero or less for one that passes.
func (c *Check) Excess(value float64) float64 {
	switch {
	case c.Min != nil && c.Max != nil:
		return max(*c.Min-value, value-*c.Max)
	case c.Min != nil:
		return *c.Min - value
	case c.Max != nil:
		return value - *c.Max
	}
	return math.Inf(1) // The API refuses a check with no limit.
}

// Limit returns the limits in words, such as "at most 0.01".
func (c *Check) Limit() string {
	number := func(limit *float64) string { return strconv.FormatFloat(*limit, 'g', 15, 64) }
	switch {
	case c.Min != nil && c.Max != nil:
		return "from " + number(c.Min) + " to " + number(c.Max)
	case c.Min != nil:
		return "at least " + number(c.Min)
	case c.Max != nil:
		return "at most " + number(c.Max)
	}
	return "no limit"
}

// Trial asks an agent to run a stage's checks.
type Trial struct {
	// id tells this trial from every other. A sample counts only for the trial that it was taken for.
	// +kubebuilder:validation:MaxLength=64
	// +required
	ID string `json:"id"`

	// stage is the one that has the checks.
	// +kubebuilder:validation:MaxLength=63
	// +required
	Stage string `json:"stage"`

	// checks are the stage's.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +required
	Checks []Check `json:"checks"`

	// values are the cluster's, for the variables that the queries use.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	Values map[string]string `json:"values,omitempty"`
}

// TrialStatus is how far an agent is with a trial.
type TrialStatus struct {
	// id is the trial's.
	// +kubebuilder:validation:MaxLength=64
	// +required
	ID string `json:"id"`

	// checks are in the trial's order.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +required
	Checks []CheckResult `json:"checks"`
}

// CheckResult is what one check has found on one cluster.
type CheckResult struct {
	// name is the check's.
	// +kubebuilder:validation:MaxLength=63
	// +required
	Name string `json:"name"`

	// outcome is Measuring, Inconclusive, Passed or Failed.
	// +required
	Outcome CheckOutcome `json:"outcome"`

	// passedSamples is how many samples were within the limits.
	// +optional
	PassedSamples int32 `json:"passedSamples,omitempty"`

	// value is that of the last sample that had one, for the series that came nearest to a limit or furthest past it.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Value string `json:"value,omitempty"`

	// message says why it is inconclusive, or what its first sample waits for.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Message string `json:"message,omitempty"`
}

// CheckOutcome is where a check stands.
// +kubebuilder:validation:Enum=Measuring;Inconclusive;Passed;Failed
type CheckOutcome string

// The outcomes of a check. Passed and Failed are final.
const (
	// CheckMeasuring has more samples to take.
	CheckMeasuring CheckOutcome = "Measuring"
	// CheckInconclusive had no data, NaN or an error in its last sample. It goes on sampling.
	CheckInconclusive CheckOutcome = "Inconclusive"
	CheckPassed       CheckOutcome = "Passed"
	CheckFailed       CheckOutcome = "Failed"
)

// Final reports whether a check with this outcome takes no more samples.
func (o CheckOutcome) Final() bool { return o == CheckPassed || o == CheckFailed }

// CheckStatus sums up one check over the clusters of its stage, by the result that is furthest from passing.
type CheckStatus struct {
	CheckResult `json:",inline"`

	// stage is the one that has the check.
	// +kubebuilder:validation:MaxLength=63
	// +required
	Stage string `json:"stage"`

	// limit is the check's, in words.
	// +kubebuilder:validation:MaxLength=128
	// +required
	Limit string `json:"limit"`

	// samples is how many each cluster must pass.
	// +required
	Samples int32 `json:"samples"`

	// cluster is the one whose result this is.
	// +kubebuilder:validation:MaxLength=63
	// +required
	Cluster string `json:"cluster"`

	// clusters is how many have been asked to run the check.
	// +required
	Clusters int32 `json:"clusters"`

	// passedClusters is on how many it has passed.
	// +required
	PassedClusters int32 `json:"passedClusters"`
}

// Record is one thing that has happened to a revision.
type Record struct {
	// action is Approve, Undo, Retry, Restart, Now, Pin, Unpin or Prune for a request, or Fail.
	// +required
	Action Action `json:"action"`

	// revision is the one that it happened to.
	// +kubebuilder:validation:MaxLength=64
	// +required
	Revision string `json:"revision"`

	// detail is the approved stage, the revision that an undo returned to, the pinned clusters, or the cause of a failure.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Detail string `json:"detail,omitempty"`

	// resend is the serial of the resend that was approved or has failed, if it was one.
	// +optional
	Resend int32 `json:"resend,omitempty"`

	// time is when the hub acted.
	// +required
	Time metav1.Time `json:"time"`

	// by is the name in the annotation barkeep.dev/requested-by, if there was one.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	By string `json:"by,omitempty"`

	// verified is true if the API server vouched for that name, as it does in a protected namespace.
	// +optional
	Verified bool `json:"verified,omitempty"`
}

// Action is what a Record is of.
// +kubebuilder:validation:MaxLength=32
type Action string

// The actions.
const (
	ActionApprove Action = "Approve"
	ActionUndo    Action = "Undo"
	ActionRetry   Action = "Retry"
	ActionRestart Action = "Restart"
	ActionNow     Action = "Now"
	ActionPin     Action = "Pin"
	ActionUnpin   Action = "Unpin"
	ActionPrune   Action = "Prune"
	ActionFail    Action = "Fail"
)

// MaxRecords is how many records a Bar's status keeps.
const MaxRecords = 64

// The annotations about gates.
const (
	// AnnotationRequestedBy, on a Bar, is the user name of whoever made its latest request.
	AnnotationRequestedBy = "barkeep.dev/requested-by"
	// AnnotationChangeCause, on a Bar, says why its spec was changed. The hub copies it to that revision.
	AnnotationChangeCause = "kubernetes.io/change-cause"
	// AnnotationBarVersion, on a BarWork, is the spec.version of the revision that it holds.
	AnnotationBarVersion = "barkeep.dev/bar-version"
	// AnnotationDependsOn, on an order, lists the Bars that its Bar depended on. Later orders for those wait for it.
	AnnotationDependsOn = "barkeep.dev/depends-on"
)

// The names of the objects that gates need.
const (
	// ProtectionPolicy is the ValidatingAdmissionPolicy that protects a namespace.
	ProtectionPolicy = "barkeep-protect"
	// MetricCredentialsName is the Secret, in the agent's namespace, that holds the tokens and CAs of its metric sources.
	MetricCredentialsName = "barkeep-metric-sources" //nolint:gosec // It is no credential.
)

// ProtectionBinding returns the name of the ValidatingAdmissionPolicyBinding that protects a namespace.
func ProtectionBinding(namespace string) string { return ProtectionPolicy + "." + namespace }
