package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/changes"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/internal/spread"
)

var (
	replicasTotal    = ofBar("replicas", "The replicas that a spread Bar asks for, over all its clusters.")
	replicasReady    = ofBar("replicas_ready", "A spread Bar's available pods on the clusters that are heard from.")
	replicasUnplaced = ofBar("replicas_unplaced", "A spread Bar's replicas that no cluster can take.")
)

// collectReplicas exports a spread Bar's counts. One that is not known has no series, since 0 would read as an outage.
func collectReplicas(send sender, b *fleet.Bar) {
	r := b.Replicas
	if r == nil {
		return
	}
	send(replicasTotal, float64(r.Total))
	if r.Ready != nil {
		send(replicasReady, float64(*r.Ready))
		send(replicasUnplaced, float64(r.Unplaced))
	}
}

func newMoveCounter() *prometheus.CounterVec {
	moves := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "barkeep_replica_moves_total", Help: "Changes that the hub has ordered to the counts of spread Bars.",
	}, []string{"cause"})
	for _, cause := range []api.MoveCause{api.MoveFailover, api.MoveFailback, api.MoveSpill, api.MoveDrain, api.MoveRebalance} {
		moves.WithLabelValues(string(cause))
	}
	return moves
}

// countMoves counts the moves that a Bar's status has gained. Those that a Bar comes with were not made by this leader.
func (a *activity) countMoves(c changes.Change[api.Bar]) {
	if c.Initial || c.Before == nil || c.After == nil {
		return
	}
	for _, move := range spread.NewMoves(c.Before.Status.Spread, c.After.Status.Spread) {
		a.moves.WithLabelValues(string(move.Cause)).Inc()
	}
}
