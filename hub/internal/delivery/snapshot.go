package delivery

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/window"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Snapshot is all that a plan is made from.
type Snapshot struct {
	Bar *api.Bar
	// Catalog renders the spec's revision and those in History.
	Catalog *Catalog
	History revision.History
	// Stall is why the spec's revision must not be sent, if there is a reason.
	Stall summary.Cause
	// World must have its clusters' Features.
	World *targets.World
	// StorageBudget is how many bytes of manifests the Bar's works may hold, or 0 for any number.
	StorageBudget int64
	// Works must have been through work.Condense.
	Works    work.Set
	Secrets  Secrets
	Siblings Siblings
	// PolicyMissing is true if the API server is known to lack what it takes to protect the namespace.
	PolicyMissing bool

	Memory Memory
	Timing Timing
}

// Memory is what one plan leaves for the next. Losing it costs time, never safety.
type Memory struct {
	// DeselectedSince is when each deselected cluster was first seen so.
	DeselectedSince map[string]time.Time
	// Confirmed are the held removals that a person has confirmed and that are not yet ordered.
	Confirmed sets.Set[string]
	// Failing are the BarWorks that could not be written.
	Failing map[string]Failure
	// Spread is a spread Bar's status, with every cluster, and before it is stored.
	Spread *api.SpreadStatus
}

// Failure is a run of failed attempts to write one spec to a BarWork.
type Failure struct {
	// Hash is the rendering's.
	Hash  string
	Since time.Time
	// Message is the latest error.
	Message string
}

// Timing is the hub's clock, its timers and what it has heard.
type Timing struct {
	Now time.Time
	// Calm is the time from which the hub acts on the agents' silence and on its timers.
	Calm time.Time
	// Heard returns when a cluster's agent was last heard from.
	Heard func(cluster string) time.Time
	// Timeout is how long an agent may be silent before it is no longer Connected.
	Timeout time.Duration
	// Still is true for a plan that is only looked at. It shows the counts that a spread Bar will end with.
	Still bool
	// RemovalDelay is how long a cluster must stay deselected before the Bar is removed from it.
	RemovalDelay time.Duration
	// TrustAfter is how long a staged revision must be healthy before it is the last good one.
	TrustAfter time.Duration
}

// NeedsFeatures reports whether a Bar is likely to use something that not every agent can read.
func NeedsFeatures(bar *api.Bar) bool {
	spec := &bar.Spec
	return spec.DriftPolicy == api.DriftExact || window.Any(spec) || hasChecks(spec) ||
		len(spec.Resources)+len(spec.ResourcesFrom)+len(spec.HealthChecks)+len(spec.Secrets) > 0
}

func hasChecks(spec *api.BarSpec) bool {
	return spec.Rollout != nil && slices.ContainsFunc(spec.Rollout.Stages, func(stage api.Stage) bool { return len(stage.Checks) > 0 })
}

// HasDepartures reports whether some cluster holds the Bar and is not selected.
func (s *Snapshot) HasDepartures() bool {
	slots, _ := Survey(s.Bar, s.World, s.Works)
	return slices.ContainsFunc(slots, func(slot Slot) bool { return slot.departing() })
}

// Knows reports whether the Bar's status, history or BarWorks name a revision.
func (s *Snapshot) Knows(hash string) bool {
	if s.Bar.Status.Rollout.SpecRevision == hash || s.History.Find(hash) != nil {
		return true
	}
	for _, w := range s.Works {
		if w.Spec.Revision == hash {
			return true
		}
	}
	return false
}

// Check returns why a spec's revision must not be sent, if there is a reason. configMaps are those that it was made from.
func Check(bar *api.Bar, spec *render.Revision, history revision.History, configMaps []corev1.ConfigMap) summary.Cause {
	if err := render.Validate(bar, spec); errors.Is(err, render.ErrConfigMapMissing) {
		return summary.Cause{Reason: api.ReasonConfigMapMissing, Message: err.Error()}
	} else if err != nil {
		return summary.Cause{Reason: api.ReasonInvalidSpec, Message: err.Error()}
	}
	entry := history.Find(bar.Status.Rollout.SpecRevision)
	if entry == nil || spec.ConfigMapRefs().Len() == 0 {
		return summary.Cause{}
	}
	earlier, err := entry.Decode()
	if err != nil {
		return summary.Cause{}
	}
	if lost := spec.LostConfigMaps(earlier, configMaps); len(lost) > 0 {
		return cause(api.ReasonConfigMapMissing,
			"ConfigMap %s is gone or has lost its label: restore it with %s=true, or label it false to use the clusters' own",
			text.Names(lost), api.LabelSync)
	}
	return summary.Cause{}
}
