package delivery

import (
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/system"
)

// terms are the parts of a work that come from the cluster's situation, and not from a revision.
type terms struct {
	level   api.GrantLevel
	attempt string
}

// termsFor returns the terms on which a cluster gets an output. has is its BarWork, or nil.
func (p *Plan) termsFor(c *targets.Cluster, has *api.BarWork, out *render.Output) terms {
	t := terms{level: p.levelFor(c, has, out)}
	if !out.HasJobs {
		return t
	}
	// A retry is sent along with a revision, or by itself where a Job has failed.
	retry := p.Bar.Annotations[api.AnnotationRetry]
	if has != nil && has.Spec.Revision == out.Spec.Revision && (!jobFailed(has) || retry == "") {
		t.attempt = has.Spec.Attempt
	} else if retry != "" {
		t.attempt = canonical.Hash(retry)
	}
	return t
}

// levelFor returns the level that a work states. One that release 0.1 could have made states none, unless
// it has had one: it may take that level to remove what the work no longer holds.
func (p *Plan) levelFor(c *targets.Cluster, has *api.BarWork, out *render.Output) api.GrantLevel {
	var had api.GrantLevel
	if has != nil {
		had = has.Spec.Level
	}
	granted := had.AtMost(api.LevelCluster)
	if p.levels != nil {
		granted = p.levels(c)
	}
	useful := had != "" || granted == api.LevelCluster && system.Namespace(p.Bar.Namespace)
	understood := p.levels == nil || slices.Contains(c.Features, api.FeatureApplications)
	if out.Spec.Level != "" || useful && understood {
		return granted
	}
	return ""
}

func jobFailed(w *api.BarWork) bool {
	report := summary.Report(w)
	failed := func(obj api.ObjectStatus) bool { return obj.Reason == api.ReasonJobFailed }
	return report != nil && (report.Reason == api.ReasonJobFailed || slices.ContainsFunc(report.Objects, failed))
}

// Revocations returns the changes that bring works down to what is granted. They pass every hold and stall,
// and reach orders and the works of a Bar that is gone.
func Revocations(world *targets.World, works work.Set) work.Changes {
	changes := work.Changes{}
	if world.GrantUnknown {
		return changes
	}
	levels := targets.Levels(world)
	for name, w := range works {
		granted := api.LevelNone
		if api.LevelNone.Covers(w.Spec.Level) {
			continue
		}
		if c := world.Clusters[name]; c != nil {
			granted = levels(c)
		}
		if !granted.Covers(w.Spec.Level) {
			changes[name] = work.Change{SetLevel: granted}
		}
	}
	return changes
}

// revoke puts each revocation in place of its cluster's write, which follows in the next plan.
func (p *Plan) revoke() {
	revocations := Revocations(p.World, p.Works)
	for i := range p.Slots {
		if change, revoked := revocations[p.Slots[i].Name]; revoked {
			p.Slots[i].Write, p.Slots[i].writes = &change, Intent{}
		}
	}
}
