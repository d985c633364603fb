package fleet

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/reasons"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Verdict is what someone who waits for a rollout should do.
type Verdict string

// The verdicts.
const (
	Waiting   Verdict = "Waiting"
	Succeeded Verdict = "Succeeded"
	// Failed will not succeed unless a person changes something.
	Failed Verdict = "Failed"
)

// Progress is how far a Bar is from running what its spec asks for.
type Progress struct {
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Verdict   Verdict `json:"verdict"`
	Notice    `json:",inline"`
	Counts    api.ClusterCounts `json:"counts"`
	// Version is the spec's, and Protected is the Bar's.
	Version   string `json:"version,omitempty"`
	Protected bool   `json:"protected,omitempty"`
	// Compliant is how many clusters are known to be healthy on the rollout's revision.
	Compliant int32   `json:"compliant"`
	Rollout   Rollout `json:"rollout"`
	// Windows sums up the clusters that wait for a window, and Pins are the Bar's.
	Windows string `json:"windows,omitempty"`
	Pins    []Pin  `json:"pins,omitempty"`
	// Dependencies are the Bar's.
	Dependencies []Dependency `json:"dependencies,omitempty"`
	// Notices are those of the Bar's status.
	Notices []api.Notice `json:"notices,omitempty"`
	Secrets []Secret     `json:"secrets,omitempty"`
	// Awaited are those of Secrets whose lag is worth a note.
	Awaited []Secret `json:"-"`
	// NeedsPerson is true if nothing is broken, and the rollout waits for someone's decision. See Result.
	NeedsPerson bool `json:"-"`
}

// Progress judges the rollout of one of the snapshot's Bars.
func (s *Snapshot) Progress(b *Bar) *Progress {
	p := &Progress{Namespace: b.Namespace, Name: b.Name, Verdict: Waiting, Notice: Notice{b.Reason, b.Message}, Counts: b.Counts, Rollout: b.Rollout}
	p.Notices, p.Secrets, p.Awaited = b.Notices, b.Secrets, b.awaitedSecrets()
	p.Windows, p.Pins, p.Compliant = b.Windows, b.Pins, b.compliant()
	p.Version, p.Protected, p.Dependencies = b.Version, b.Protected, b.Dependencies
	broken := slices.IndexFunc(b.Problems, func(p api.Problem) bool {
		meaning := reasons.Of(p.Reason)
		return meaning.Compliance == api.NonCompliant && meaning.Rollout != reasons.FailsAtDeadline && !p.Retrying
	})
	switch {
	case b.Deleting:
		p.Verdict, p.Notice = Failed, Notice{api.ReasonDeleting, "the Bar is being deleted"}
	case s.Stale != nil:
		p.Notice = *s.Stale
	case !b.Observed:
	case b.Rollout.State == RolloutRollingBack && !b.Stalled:
	case b.Stalled:
		p.Verdict = Failed
	case b.Reason == api.ReasonSuspended:
		p.Verdict, p.Message = Failed, b.Message+": set spec.suspend to false"
	case b.Rollout.Resend > 0 && b.Suspended:
		p.Verdict = Failed
		p.Notice = Notice{api.ReasonSuspended, fmt.Sprintf("resend %d is suspended: set spec.suspend to false", b.Rollout.Resend)}
	case b.Rollout.Resend > 0:
		// The hub ends a resend or halts it, whatever its clusters say meanwhile.
	case b.Reason == api.ReasonClustersFailing && broken >= 0:
		p.Verdict, p.Message = Failed, summary.Describe(b.Problems[broken])
	case b.Ready == metav1.ConditionTrue:
		p.Verdict, p.Notice = Succeeded, Notice{api.ReasonRolledOut, fmt.Sprintf("revision %s, %s", b.Rollout.Revision, b.Message)}
		p.Awaited = b.Secrets // No report is on its way any more.
		if names, count := b.heldByPins(); count > 0 {
			p.Message += "; held back by a pin: " + text.NamesOf(names, int(count))
		}
	}
	p.NeedsPerson = s.Stale == nil && b.Observed && p.needsPerson(broken >= 0)
	return p
}

// compliant counts the clusters that are known to be healthy on all that they should have.
func (b *Bar) compliant() int32 {
	counts := &b.Counts
	if b.Ready == metav1.ConditionTrue {
		_, pinned := b.heldByPins()
		return max(0, counts.Ready-pinned)
	}
	held := counts.AwaitingWindow + counts.AwaitingDependency + counts.Pinned
	// Counts.Ready includes clusters on an earlier revision, so assume that all of those are in it.
	return max(0, counts.Ready-(counts.Total-counts.Updated)-min(b.withheld, held))
}
