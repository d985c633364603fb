package metrics

import (
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/changes"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

func TestOnlyKnownCountsOfSpreadBarsAreExported(t *testing.T) {
	r := newRig(t)
	r.Expect(r.scrape("barkeep_bar_replicas")).To(BeEmpty())
	s, _ := r.read()
	s.Bars[0].Replicas = &fleet.Replicas{Total: 12, Ready: new(int32(8)), Unplaced: 3}
	for name, want := range map[string]float64{"replicas": 12, "replicas_ready": 8, "replicas_unplaced": 3} {
		r.Expect(r.scrape("barkeep_bar_" + name)).To(Equal(map[string]float64{"web shop": want}))
	}
	s.Bars[0].Replicas.Ready = nil
	r.Expect(r.scrape("barkeep_bar_replicas_ready")).To(BeEmpty())
}

func TestEachMoveCountsOnce(t *testing.T) {
	r := newRig(t)
	moved := func(moves ...api.Move) *api.Bar {
		return &api.Bar{Status: api.BarStatus{Spread: &api.SpreadStatus{Moves: moves}}}
	}
	old, first, second := api.Move{Cause: api.MoveDrain}, api.Move{Cause: api.MoveFailover}, api.Move{Cause: api.MoveFailback}
	for _, change := range []changes.Change[api.Bar]{
		{After: moved(old), Initial: true},
		{Before: moved(old), After: moved(old, first)},
		{Before: moved(old, first), After: moved(old, first)},
		{Before: moved(old, first), After: moved(first, second)},
		{Before: moved(first, second)},
	} {
		r.activity.barChanged(change)
	}
	r.Expect(r.scrape("barkeep_replica_moves_total")).To(Equal(map[string]float64{
		"Failover": 1, "Failback": 1, "Spill": 0, "Drain": 0, "Rebalance": 0,
	}))
}
