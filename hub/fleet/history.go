package fleet

import (
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/internal/canonical"
)

// Revision is one entry of a Bar's history.
type Revision struct {
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	// Version is its spec.version, and Cause the Bar's annotation kubernetes.io/change-cause at the time.
	Version string  `json:"version,omitempty"`
	Cause   string  `json:"cause,omitempty"`
	Outcome Outcome `json:"outcome"`
	// Records are the requests and failures that the Bar's status still has of it, oldest first.
	Records []Record `json:"records,omitempty"`
	// Images is empty if the stored revision cannot be read.
	Images []string `json:"images,omitempty"`
	// NewImages are those of Images that the entry before did not have.
	NewImages []string `json:"newImages,omitempty"`
	// Changed names the fields, objects and ConfigMaps that differ from the entry before.
	Changed []string `json:"changed,omitempty"`
	// Current is the one that clusters are being brought to, and InSpec the one that the spec asks for.
	Current bool `json:"current,omitempty"`
	InSpec  bool `json:"inSpec,omitempty"`
	// Probation is true if it has passed every stage, and can still be rolled back.
	Probation bool `json:"probation,omitempty"`
	// NewValues names the Secrets whose values are being rolled out with it. No value is part of a revision.
	NewValues []string `json:"newValues,omitempty"`
	// Restarting is true while a restart of its pods is under way or halted.
	Restarting bool `json:"restarting,omitempty"`
	// Open is true while windows and freezes are lifted for it.
	Open bool `json:"open,omitempty"`
	// AwaitingWindow counts the clusters that wait for a window to get it, and Pinned those that a pin holds.
	AwaitingWindow int32 `json:"awaitingWindow,omitempty"`
	Pinned         int32 `json:"pinned,omitempty"`
	// AwaitingDependency counts those that wait for another Bar.
	AwaitingDependency int32 `json:"awaitingDependency,omitempty"`
	// Halted is true if its rollout, or a resend of it, is halted.
	Halted bool `json:"halted,omitempty"`
	// RolledOut is true if it has been rolled out in full and was healthy.
	RolledOut      bool   `json:"rolledOut,omitempty"`
	BlockedBecause string `json:"blockedBecause,omitempty"`
}

// Revisions describes a Bar's history, oldest first.
func Revisions(bar *api.Bar, history revision.History) []Revision {
	state, all := &bar.Status.Rollout, make([]Revision, len(history))
	var before map[string]string
	for i := range history {
		entry, r := &history[i], &all[i]
		*r = Revision{Name: entry.Hash(), Created: entry.CreationTimestamp.Time, RolledOut: entry.RolledOut()}
		r.Current, r.InSpec = r.Name == state.Revision, r.Name == state.SpecRevision
		r.Probation = r.Current && state.Probation != nil
		r.RolledOut = r.RolledOut || r.Probation || r.InSpec && r.Name == state.LastGoodRevision
		if r.Current {
			r.NewValues, r.Halted = newValues(bar, nil), rollout.PhaseOf(&state.RolloutState) == rollout.PhaseHalted
			r.Restarting, r.Open = resendIsRestart(bar), state.OpenFor == r.Name
			r.AwaitingWindow, r.Pinned = countsOf(bar).AwaitingWindow, countsOf(bar).Pinned
			r.AwaitingDependency = countsOf(bar).AwaitingDependency
		}
		if r.Name == state.BlockedRevision {
			r.BlockedBecause = state.BlockedBecause
		}
		r.Cause, r.Records = entry.Cause(), recordsOf(&state.RolloutState, r.Name)
		r.Outcome = outcomeOf(r, &state.RolloutState)
		content, err := entry.Decode()
		if err != nil {
			before = nil
			continue
		}
		after, workloads := partsOf(content, bar.Namespace)
		r.Version, r.Images = content.Version, withImagesOf(Images(content.Image, content.Template), workloads)
		if before != nil {
			r.Changed = slices.DeleteFunc(sets.List(sets.KeySet(before).Union(sets.KeySet(after))), func(part string) bool {
				return before[part] == after[part]
			})
			r.Changed = workloadsFirst(r.Changed, workloads)
			r.NewImages = slices.DeleteFunc(slices.Clone(r.Images), sets.New(all[i-1].Images...).Has)
		}
		before = after
	}
	return all
}

// workloadsFirst keeps the parts that matter most from being cut off a short list.
func workloadsFirst(parts []string, workloads []Workload) []string {
	var first, rest []string
	for _, part := range parts {
		if slices.ContainsFunc(workloads, func(w Workload) bool { return w.String() == part }) {
			first = append(first, part)
		} else {
			rest = append(rest, part)
		}
	}
	return append(first, rest...)
}

// partsOf splits a revision into its fields, with each ConfigMap and each object as a part of its own.
// It also returns the workloads among the objects.
func partsOf(content *render.Revision, home string) (map[string]string, []Workload) {
	rest := *content
	rest.ConfigMaps, rest.Resources, rest.ResourcesFrom = nil, nil, nil
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(canonical.JSON(&rest), &fields) // It is an object, just encoded.
	parts := map[string]string{}
	for name, value := range fields {
		parts[name] = string(value)
	}
	for name, config := range content.ConfigMaps {
		parts["ConfigMap/"+name] = canonical.Hash(config)
	}
	var workloads []Workload
	for _, obj := range content.Objects() {
		ref := obj.ObjectRef
		if ref.Namespace == home {
			ref.Namespace = ""
		}
		parts[ref.String()] += canonical.Hash(json.RawMessage(obj.JSON))
		if w, ok := workloadIn(ref, obj.JSON); ok {
			workloads = append(workloads, w)
		}
	}
	return parts, workloads
}
