package delivery

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// secretNotice tells of the first Secret that does not travel, though a cluster has had it or waits for it.
func (p *Plan) secretNotice() string {
	if p.Secrets.Access == AccessUnknown || p.stalled() {
		return ""
	}
	for i := range p.Slots {
		s := &p.Slots[i]
		if !s.holdsBar() {
			continue
		}
		for _, had := range s.Has.Spec.Secrets {
			if source := p.Secrets.Sources[had.Name]; !source.Sendable() && (source == nil || !source.Disowned) {
				return "the clusters keep the last value that they were sent, since " + p.whyNotSent(had.Name).Message
			}
		}
		if name := p.awaitedSecret(s); name != "" {
			return "pods may be waiting for a Secret that is left to the clusters. If it is meant to come from the hub: " +
				p.whyNotSent(name).Message
		}
		if len(p.Secrets.Certificates) == 0 {
			continue
		}
		if held := p.Render(s.revision(), s.Cluster); held.usable() {
			if name := p.strayCertificate(s, p.needs(held)); name != "" {
				return "the clusters keep an Ingress's earlier certificate, since " + p.whyNotSent(name).Message
			}
		}
	}
	return ""
}

// awaitedSecret returns a Secret that does not travel and that a cluster's pods may be failing for, or "".
func (p *Plan) awaitedSecret(s *Slot) string {
	report := summary.Report(s.Has)
	if report == nil || report.Outcome != api.OutcomeFailed {
		return ""
	}
	held := p.Render(s.revision(), s.Cluster)
	if !held.usable() {
		return ""
	}
	cannotPull := report.Reason == api.ReasonImagePullBackOff && p.Secrets.Access == AccessGranted
	i := slices.IndexFunc(held.Secrets, func(need render.SecretNeed) bool {
		source := p.Secrets.Sources[need.Name]
		missed := need.Pulls && cannotPull || strings.Contains(report.Message, fmt.Sprintf("secret %q not found", need.Name))
		return missed && !source.Sendable() && (source == nil || !source.Disowned)
	})
	if i < 0 {
		return ""
	}
	return held.Secrets[i].Name
}

// overtakenNotice tells of the clusters that have a Secret's value from another Bar, and not yet from this one.
func (p *Plan) overtakenNotice() string {
	var name string
	var clusters []string
	for i := range p.Slots {
		s := &p.Slots[i]
		if !s.holdsBar() || summary.Report(s.Has) == nil {
			continue
		}
		for _, pending := range s.Has.Status.PendingSecrets {
			if pending.Superseded && (name == "" || name == pending.Name) {
				name, clusters = pending.Name, append(clusters, s.Name)
			}
		}
	}
	if name == "" {
		return ""
	}
	return fmt.Sprintf("another Bar has brought a later value of Secret %s to %s, so this Bar's pods have it there out of turn",
		name, text.Names(slices.Compact(clusters)))
}

// urgentNotice tells of the Secrets that travel with the Bar, and whose values skip its stages.
func (p *Plan) urgentNotice() string {
	if p.Bar.Spec.Rollout == nil {
		return ""
	}
	names := sets.New[string]()
	for i := range p.Slots {
		s := &p.Slots[i]
		if !s.holdsBar() {
			continue
		}
		for _, had := range s.Has.Spec.Secrets {
			if source := p.Secrets.Sources[had.Name]; source.Sendable() && source.Urgent {
				names.Insert(had.Name)
			}
		}
	}
	if names.Len() == 0 {
		return ""
	}
	return fmt.Sprintf("every new value of Secret %s skips the stages: once it has arrived, take %s off",
		text.Names(sets.List(names)), api.AnnotationUrgent)
}
