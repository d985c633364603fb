package delivery

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/internal/bundle"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/envelope"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Secrets is what the hub has of the Secrets in a Bar's namespace. With the zero value, every cluster
// keeps the envelopes that it has.
type Secrets struct {
	Access Access
	// Sources are those that have the sync label, by name.
	Sources map[string]*envelope.Source
	// Certificates are render.Certificates of the namespace's Ingresses.
	Certificates map[string][]string
}

// Access is whether the hub may read a namespace's Secrets.
type Access int

// The kinds of access.
const (
	// AccessUnknown is that of a plan whose maker has not looked.
	AccessUnknown Access = iota
	AccessGranted
	// AccessDenied lacks the grant, or the RoleBinding that comes with it.
	AccessDenied
)

// renderingsFor returns each rendering of a revision that some target has or would get.
func (p *Plan) renderingsFor(revision string) []*Rendering {
	return p.renderingsOn(revision, func(s *Slot) bool { return s.Standing == Target })
}

func (p *Plan) renderingsOn(revision string, chosen func(*Slot) bool) []*Rendering {
	var all []*Rendering
	seen := sets.New[*Rendering]()
	for i := range p.Slots {
		if s := &p.Slots[i]; chosen(s) {
			if r := p.Render(revision, s.Cluster); r.usable() && !seen.Has(r) {
				seen.Insert(r)
				all = append(all, r)
			}
		}
	}
	return all
}

// checkSecrets stalls a Bar whose spec needs a Secret that cannot be sent.
func (p *Plan) checkSecrets() {
	nothingToSend := len(p.Secrets.Sources)+len(p.Bar.Spec.Secrets) == 0
	if p.stalled() || p.Secrets.Access == AccessUnknown || nothingToSend {
		return
	}
	for _, ref := range p.Bar.Spec.Secrets {
		if source := p.Secrets.Sources[ref.Name]; !source.Sendable() && (source == nil || source.Refusal == "") {
			p.Stall = p.whyNotSent(ref.Name)
			return
		}
	}
	for _, r := range p.renderingsFor(p.Catalog.Hash) {
		if refusal := p.refuseSecrets(r); refusal != "" {
			p.Stall = summary.Cause{Reason: api.ReasonSecretRefused, Message: refusal}
			return
		}
	}
}

// refuseSecrets says why a rendering's Secrets cannot travel, or nothing if they can.
func (p *Plan) refuseSecrets(r *Rendering) string {
	var names []string
	for _, need := range p.needs(r) {
		source := p.Secrets.Sources[need.Name]
		if source != nil && source.Refusal != "" {
			return source.Refusal
		}
		if source.Sendable() {
			names = append(names, need.Name)
		}
	}
	switch size := p.sealedSize(r); {
	case len(names) > envelope.MaxPerWork:
		return fmt.Sprintf("the Bar has %d Secrets (%s), and at most %d can travel: split the Bar",
			len(names), text.Names(names), envelope.MaxPerWork)
	case size > 0 && size+r.storedSize() > bundle.MaxCompressedSize:
		return fmt.Sprintf("sealed, Secret %s would take %d KiB, and with the manifests over %d KiB: split the Bar",
			text.Names(names), size>>10, bundle.MaxCompressedSize>>10)
	}
	return ""
}

// sealedSize returns how many bytes a rendering's envelopes take in each work.
func (p *Plan) sealedSize(r *Rendering) int {
	size := 0
	for _, need := range p.needs(r) {
		size += p.Secrets.Sources[need.Name].Size()
	}
	return size
}

// whyNotSent explains a Secret that the hub does not have, with the fix.
func (p *Plan) whyNotSent(name string) summary.Cause {
	namespace := p.Bar.Namespace
	if p.Secrets.Access == AccessDenied {
		return cause(api.ReasonSecretsNotGranted, "the hub may not read Secret %s: "+
			"have an administrator run `barkeep grant %s --secrets`", name, namespace)
	}
	return cause(api.ReasonSecretMissing, "Secret %s is not on the hub, or is not labelled for sync: create it if need be, and run "+
		"`kubectl label secret %[1]s -n %s --overwrite %s=true`", name, namespace, api.LabelSync)
}

// secretsDigest identifies the values that a rollout of a revision brings. It is empty if there are none.
func (p *Plan) secretsDigest(revision string) string {
	if len(p.Secrets.Sources) == 0 || p.Bar.Spec.Rollout == nil {
		return ""
	}
	versions := map[string]string{}
	for _, r := range p.renderingsOn(revision, (*Slot).Counted) {
		for _, need := range p.needs(r) {
			if source := p.Secrets.Sources[need.Name]; source.Sendable() {
				versions[need.Name] = source.Version
			}
		}
	}
	if len(versions) == 0 {
		return ""
	}
	return canonical.Hash(versions)
}

// secretStatuses counts, for each Secret that travels, the targets that have its current value and those that lag.
func (p *Plan) secretStatuses() []api.SecretStatus {
	if p.Secrets.Access == AccessUnknown {
		return p.Bar.Status.Secrets
	}
	byName := map[string]api.SecretStatus{}
	for i := range p.Slots {
		s := &p.Slots[i]
		for name, current := range p.secretsOn(s) {
			status := byName[name]
			status.Name = name
			if source := p.Secrets.Sources[name]; source != nil {
				status.Version, status.ObservedResourceVersion = source.Version, source.ResourceVersion
			}
			if current {
				status.Current++
			} else {
				status.Lagging++
				status.LaggingClusters = append(status.LaggingClusters, s.Name)[:min(int(status.Lagging), summary.MaxNames)]
			}
			byName[name] = status
		}
	}
	return fitStatuses(slices.Collect(maps.Values(byName)))
}

// fitStatuses returns as many as a status holds, in name order. With a Secret for each cluster there may
// be more, and then those that lag most are kept.
func fitStatuses(all []api.SecretStatus) []api.SecretStatus {
	byName := func(a, b api.SecretStatus) int { return strings.Compare(a.Name, b.Name) }
	slices.SortFunc(all, func(a, b api.SecretStatus) int { return cmp.Or(cmp.Compare(b.Lagging, a.Lagging), byName(a, b)) })
	all = all[:min(len(all), envelope.MaxPerWork)]
	slices.SortFunc(all, byName)
	return all
}

// secretsOn returns, for each Secret that a cluster has or should have, whether it has the current value.
func (p *Plan) secretsOn(s *Slot) map[string]bool {
	if !s.Counted() || len(p.Secrets.Sources) == 0 && (s.Has == nil || len(s.Has.Spec.Secrets) == 0) {
		return nil
	}
	var needs []render.SecretNeed
	if r := p.Render(cmp.Or(s.revision(), p.Rollout.Revision), s.Cluster); r.usable() {
		needs = p.needs(r)
	} else if s.holdsBar() {
		needs = asSent(s).Secrets
	}
	current := map[string]bool{}
	for _, need := range needs {
		source, had := p.Secrets.Sources[need.Name], s.envelope(need.SecretRef)
		if !source.Sendable() && had == nil {
			continue
		}
		others, seen := current[need.Name]
		upToDate := source.Sendable() && had != nil && had.Version == source.Version && Delivered(s.Has, had)
		current[need.Name] = upToDate && (others || !seen)
	}
	return current
}

// Delivered reports whether a BarWork's agent has said that one of its envelopes is in force.
func Delivered(w *api.BarWork, e *api.Envelope) bool {
	report := summary.Report(w)
	if report == nil || report.Hash != w.Spec.Hash || report.Reason == api.ReasonPaused || report.Outcome == api.OutcomeRefused {
		return false
	}
	return !slices.ContainsFunc(report.PendingSecrets, func(p api.PendingSecret) bool { return p.SecretRef == e.SecretRef })
}
