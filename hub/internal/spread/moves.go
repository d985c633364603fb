package spread

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Step is one cluster's change of count.
type Step struct {
	Cluster  string
	From, To int32
}

// Record adds to the status a move for each cause of the steps that have been ordered.
func (d *Decision) Record(steps []Step, now time.Time) {
	details := map[api.MoveCause][]string{}
	for _, step := range steps {
		if cause := d.Causes[step.Cluster]; cause != "" {
			details[cause] = append(details[cause], fmt.Sprintf("%s from %d to %d", step.Cluster, step.From, step.To))
		}
	}
	moves := slices.Clone(d.Status.Moves)
	for _, cause := range slices.Sorted(maps.Keys(details)) {
		detail := text.Message(text.Names(details[cause]))
		moves = append(moves, api.Move{Time: metav1.NewMicroTime(now.Truncate(time.Microsecond)), Cause: cause, Detail: detail})
	}
	d.Status.Moves = moves[max(0, len(moves)-api.MaxMoves):]
}

// NewMoves returns the moves that one status has and an earlier one lacks. Either may be nil.
func NewMoves(before, after *api.SpreadStatus) []api.Move {
	if after == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(after.Moves), func(move api.Move) bool {
		return before != nil && slices.ContainsFunc(before.Moves, func(old api.Move) bool {
			return old.Time.Equal(&move.Time) && old.Cause == move.Cause && old.Detail == move.Detail
		})
	})
}

// Describe puts some moves on one line.
func Describe(moves []api.Move) string {
	parts := make([]string, len(moves))
	for i, move := range moves {
		parts[i] = string(move.Cause) + ": " + move.Detail
	}
	return text.Message(strings.Join(parts, "; "))
}
