package delivery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/internal/bundle"
	"github.com/barkeep-dev/barkeep/internal/fielddiff"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// notices returns what a person should know of a state that has just taken in the Bar's edits and requests.
func (p *Plan) notices(state *api.RolloutState) []api.Notice {
	var all []api.Notice
	if state.Refusal != "" {
		all = append(all, api.Notice{Reason: api.ReasonRequestRefused, Message: state.Refusal})
	}
	for _, notice := range append([]api.Notice{
		{Reason: api.ReasonRepeatsFailure, Message: p.repeatedFailure(state)},
		{Reason: api.ReasonSecretNotSent, Message: p.secretNotice()},
		{Reason: api.ReasonSecretShared, Message: p.overtakenNotice()},
		{Reason: api.ReasonSecretUrgent, Message: p.urgentNotice()},
		{Reason: api.ReasonUnknownTimeZone, Message: p.zoneNotice()},
		{Reason: api.ReasonPinUnused, Message: p.strayPinNotice()},
		{Reason: api.ReasonDependencyMissing, Message: cmp.Or(p.missingDependencyNotice(), p.lostVersionNotice())},
		{Reason: api.ReasonProtectionMissing, Message: p.protectionNotice()},
	}, p.spreadNotices()...) {
		if notice.Message != "" {
			all = append(all, api.Notice{Reason: notice.Reason, Message: text.Message(notice.Message)})
		}
	}
	if names := p.emptiedUnstaged(state); len(names) > 0 {
		all = append(all, api.Notice{Reason: api.ReasonNoPods, Message: text.Message(
			fmt.Sprintf("revision %s has no pods on %s, where there were some: %s", state.Revision, text.Names(names), checkScheduling))})
	}
	return all
}

// emptiedUnstaged returns the clusters that have lost all their pods to a revision that no stage could stop.
func (p *Plan) emptiedUnstaged(state *api.RolloutState) []string {
	var names []string
	for i := range p.Slots {
		if s := &p.Slots[i]; state.Unstaged && s.lostPodsTo(state.Revision) && s.healthy() {
			names = append(names, s.Name)
		}
	}
	return names
}

// repeatedFailure says so if the spec's revision still makes the change that the blocked one failed with.
// It is worked out once for each revision, and stands until that revision is a good one.
func (p *Plan) repeatedFailure(state *api.RolloutState) string {
	stored := &p.Bar.Status
	switch {
	case state.SpecRevision == state.LastGoodRevision:
		return ""
	case state.SpecRevision == stored.Rollout.SpecRevision:
		i := slices.IndexFunc(stored.Notices, func(n api.Notice) bool { return n.Reason == api.ReasonRepeatsFailure })
		if i < 0 {
			return ""
		}
		return stored.Notices[i].Message
	case state.BlockedRevision == "", state.BlockedRevision == state.SpecRevision, rollout.LackedData(state):
		return ""
	}
	compared := map[[3]*Rendering]bool{}
	for i := range p.Slots {
		s := &p.Slots[i]
		if s.Standing != Target || state.FailedOn != "" && s.Name != state.FailedOn {
			continue
		}
		good := p.Render(p.wayBackFrom(state, s), s.Cluster)
		failed, next := p.Render(state.BlockedRevision, s.Cluster), p.Render(state.SpecRevision, s.Cluster)
		key := [3]*Rendering{good, failed, next}
		if compared[key] || !good.usable() || !failed.usable() || !next.usable() {
			continue
		}
		compared[key] = true
		if fields := untouched(changedFields(good, failed), changedFields(failed, next)); len(fields) > 0 {
			return fmt.Sprintf("revision %s still holds what revision %s was blocked for, in %s: %s",
				state.SpecRevision, state.BlockedRevision, text.Names(fields), state.BlockedBecause)
		}
	}
	return ""
}

// untouched returns the paths of a change, if a later change leaves every one of them alone.
func untouched(change, later []string) []string {
	for _, path := range change {
		overlaps := func(other string) bool { return within(path, other) || within(other, path) }
		if slices.ContainsFunc(later, overlaps) {
			return nil
		}
	}
	return change
}

func within(path, parent string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// changedFields returns the paths in which two renderings differ, each beginning with its object.
func changedFields(before, after *Rendering) []string {
	var paths []string
	for _, change := range fielddiff.Between(byObject(before), byObject(after)) {
		paths = append(paths, change.Path)
	}
	return paths
}

func byObject(r *Rendering) map[string]any {
	objects := map[string]any{}
	manifests, _ := bundle.Manifests(new(r.WholeSpec())) // The renderer has just made them.
	for _, manifest := range manifests {
		obj := &unstructured.Unstructured{}
		if obj.UnmarshalJSON(manifest.Raw) == nil {
			objects[kinds.Ref(obj, r.Spec.Source.Namespace).String()] = obj.Object
		}
	}
	return objects
}
