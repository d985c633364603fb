package delivery

import (
	"fmt"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// spreadNotices returns what a person should know of a spread Bar's counts. One with no message does not apply.
func (p *Plan) spreadNotices() []api.Notice {
	if p.Spread == nil {
		return nil
	}
	return []api.Notice{
		{Reason: api.ReasonSharesOffTotal, Message: p.boundsNotice()},
		{Reason: api.ReasonReplicasUnplaced, Message: p.unplacedNotice()},
		{Reason: api.ReasonSilenceDoubted, Message: p.doubtNotice()},
		{Reason: api.ReasonStageWithoutShare, Message: p.sharelessStageNotice()},
	}
}

func (p *Plan) boundsNotice() string {
	switch status := &p.Spread.Status; {
	case status.Excess > 0:
		return fmt.Sprintf("the minimums pass the total of %d by %d, and are kept: raise spec.replicas, or lower a min in spec.spread",
			status.Total, status.Excess)
	case status.Shortfall > 0:
		return fmt.Sprintf("the maximums fall short of the total of %d by %d: raise a max in spec.spread, or select more clusters",
			status.Total, status.Shortfall)
	case p.Spread.Weightless:
		return "every selected cluster is a standby, so they share the total alike: give some a weight in spec.spread"
	}
	return ""
}

func (p *Plan) unplacedNotice() string {
	if status := &p.Spread.Status; status.Unplaced > 0 && status.ClusterCount > 0 {
		return fmt.Sprintf("there is nowhere to go for %s, since the other clusters are silent, drained, held, full or at their max: "+
			"make room on one, raise a max, or select another", text.Count(status.Unplaced, "replica"))
	}
	return ""
}

func (p *Plan) doubtNotice() string {
	var names []string
	for _, share := range p.Spread.Status.Clusters {
		if share.Reason == api.ShareDoubted {
			names = append(names, share.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("most clusters fell silent together, so the fault may be the hub's, and nothing moves off %s: "+
		"check the hub's network, or if they are down run `barkeep drain` for each", text.Names(names))
}

// sharelessStageNotice tells of the stages that have clusters, and no replica to try a change on.
func (p *Plan) sharelessStageNotice() string {
	policy := p.Bar.Spec.Rollout
	if policy == nil || p.Spread.Status.Total == 0 {
		return ""
	}
	shares := map[string]int32{}
	for _, share := range p.Spread.Status.Clusters {
		shares[p.stageOf(p.World.Clusters[share.Name]).Name] += share.Share
	}
	var names []string
	for _, stage := range policy.Stages {
		if share, hasClusters := shares[stage.Name]; hasClusters && share == 0 {
			names = append(names, stage.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("no cluster of stage %s has a share, so it tries no change: give one a min in spec.spread", text.Names(names))
}
