package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/request"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/internal/text"
)

const editsSpec = "This edits spec.suspend, so a GitOps tool that sets that field will change it back."

func approve(s subject) (*Plan, error) {
	steering, err := request.Approve(s.bar, "", "")
	if err != nil {
		return nil, err
	}
	state, stage := &s.bar.Status.Rollout, steering.Request().Argument
	steering.AtSerial(state.Serial)
	var clusters int32
	for _, counts := range state.Stages {
		if counts.Name == stage {
			clusters = counts.Total
		}
	}
	plan := &Plan{
		Title:   fmt.Sprintf("Approve %s for stage %s", rollout.Subject(&state.RolloutState), stage),
		Changes: []string{fmt.Sprintf("It goes to the %s of stage %s.", text.Count(clusters, "cluster"), stage)},
		send:    s.sending(steering),
	}
	if state.Resend != nil {
		plan.Changes = append(plan.Changes, "The revision stays. A resend brings a Secret's new value, a changed variable or a restart.")
	} else {
		plan.Changes = append(plan.Changes, s.difference(state.LastGoodRevision, state.Revision)...)
	}
	return plan, nil
}

func retry(s subject) (*Plan, error) {
	steering, err := request.Retry(s.bar)
	if err != nil {
		return nil, err
	}
	state, aim := &s.bar.Status.Rollout, steering.Request().Revision
	first := "It rolls out again from the first stage, and needs its approvals again."
	if !rollout.Blocked(&state.RolloutState) && rollout.PhaseOf(&state.RolloutState) != rollout.PhaseHalted {
		first = "The Jobs that have failed run again."
	}
	return &Plan{
		Title:   "Retry revision " + aim,
		Changes: append([]string{first}, s.difference(state.Revision, aim)...),
		send:    s.sending(steering),
	}, nil
}

func undo(s subject) (*Plan, error) {
	steering, err := request.Undo(s.bar, s.Revision, s.history)
	if err != nil {
		return nil, err
	}
	asked, counts := steering.Request(), s.counts()
	changes := []string{fmt.Sprintf("The Bar goes back on its %s at once, past stages and windows.", text.Count(counts.Total, "cluster"))}
	changes = append(changes, s.difference(s.bar.Status.Rollout.Revision, asked.Argument)...)
	if counts.Pinned > 0 {
		changes = append(changes, "A pinned cluster keeps what it has.")
	}
	if len(s.bar.Status.Secrets) > 0 {
		changes = append(changes, "No Secret changes.")
	}
	changes = append(changes, fmt.Sprintf("The spec's revision %s is blocked until you retry it or change the spec.", asked.Revision))
	return &Plan{Title: "Undo to revision " + asked.Argument, Changes: changes, send: s.sending(steering)}, nil
}

func suspend(s subject) (*Plan, error) {
	if s.bar.Spec.Suspend {
		return nil, errors.New("the Bar is suspended already")
	}
	clusters := text.Count(s.counts().Total, "cluster")
	effect := fmt.Sprintf("The hub sends no change to its %s until it is resumed. What runs there stays.", clusters)
	return &Plan{Title: "Suspend the Bar", Changes: []string{effect, editsSpec}, send: s.suspending(true, "The Bar is suspended.")}, nil
}

func resume(s subject) (*Plan, error) {
	if !s.bar.Spec.Suspend {
		return nil, errors.New("the Bar is not suspended")
	}
	state := &s.bar.Status.Rollout
	changes := []string{fmt.Sprintf("The hub sends changes to its %s again.", text.Count(s.counts().Total, "cluster"))}
	if state.SpecRevision != state.BlockedRevision {
		changes = append(changes, s.difference(state.Revision, state.SpecRevision)...)
	}
	return &Plan{Title: "Resume the Bar", Changes: append(changes, editsSpec), send: s.suspending(false, "The Bar is resumed.")}, nil
}

func pin(s subject) (*Plan, error) {
	pinning, err := request.Pin([]string{s.Cluster}, s.Reason, s.Until, s.now)
	if err == nil {
		err = pinning.Try(s.bar)
	}
	if err != nil {
		return nil, err
	}
	end := "it is unpinned"
	if !s.Until.IsZero() {
		end = s.Until.UTC().Format(time.RFC3339)
	}
	changes := []string{
		fmt.Sprintf("It keeps the revision that it has until %s, through releases, restarts and rollbacks.", end),
		"Repairs, scaling and urgent values of Secrets go on.",
	}
	return &Plan{Title: "Pin cluster " + s.Cluster, Changes: changes, send: s.sending(pinning)}, nil
}

func unpin(s subject) (*Plan, error) {
	unpinning := request.Unpin([]string{s.Cluster}, s.now)
	if err := unpinning.Try(s.bar); err != nil {
		return nil, err
	}
	catchUp := fmt.Sprintf("It catches up with the others, which are on revision %s or on their way to it.", s.bar.Status.Rollout.Revision)
	return &Plan{Title: "Unpin cluster " + s.Cluster, Changes: []string{catchUp}, send: s.sending(unpinning)}, nil
}

// difference says how one revision differs from another, as far as the person may read them.
func (s subject) difference(from, to string) []string {
	if from == to {
		return nil
	}
	history, err := s.history()
	if err != nil {
		return []string{fmt.Sprintf("What revision %s brings is not shown: the Bar's history cannot be read with your rights.", to)}
	}
	before, after := history.Find(from), history.Find(to)
	switch {
	case after == nil:
		return nil
	case before == nil:
		only := fleet.Revisions(s.bar, revision.History{*after})[0]
		return []string{"There is no earlier revision to compare it with.", fmt.Sprintf("Images: %s.", cmp.Or(text.Names(only.Images), "none"))}
	}
	pair := fleet.Revisions(s.bar, revision.History{*before, *after})
	var lines []string
	if pair[0].Version != pair[1].Version {
		lines = append(lines, fmt.Sprintf("Version: %s in place of %s.", cmp.Or(pair[1].Version, "none"), cmp.Or(pair[0].Version, "none")))
	}
	if len(pair[1].NewImages) > 0 {
		lines = append(lines, fmt.Sprintf("Images: %s.", text.Names(pair[1].NewImages)))
	}
	if len(pair[1].Changed) > 0 {
		lines = append(lines, fmt.Sprintf("It differs from revision %s in %s.", from, text.Names(pair[1].Changed)))
	}
	return lines
}

func (s subject) counts() api.ClusterCounts {
	return ptr.Deref(s.bar.Status.Clusters, api.ClusterCounts{})
}

// sender is a request that waits for the hub's answer.
type sender interface {
	Send(context.Context, client.Client, client.ObjectKey) (string, *api.Bar, error)
}

func (s subject) sending(asked sender) func(context.Context, client.Client) (string, error) {
	return func(ctx context.Context, c client.Client) (string, error) {
		sentence, after, err := asked.Send(ctx, c, client.ObjectKeyFromObject(s.bar))
		if err != nil || s.Cluster == "" {
			return sentence, err
		}
		// Whoever may not list clusters learns of a mistyped name only from the hub controller.
		if unused := request.UnusedPins(after); unused != "" {
			sentence += "\nWarning: " + unused
		}
		return sentence, nil
	}
}

func (s subject) suspending(suspend bool, sentence string) func(context.Context, client.Client) (string, error) {
	return func(ctx context.Context, c client.Client) (string, error) {
		return sentence, request.Suspend(ctx, c, s.bar, suspend)
	}
}
