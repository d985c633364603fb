package faults

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/test/faults/history"
	"github.com/barkeep-dev/barkeep/test/faults/proxy"
)

// The lengths of a random run, in steps. A full one begins with a cluster cut off for long enough to fail over.
const shortSteps, cutOffSteps, fullSteps = 80, 240, 1400

// mix is one random run: a storm of faults, in which tenants edit their Bars.
type mix struct {
	*storm
	roles   map[*tenant]*role
	damaged map[*tenant]int
	edits   int
	// mayLoseKeys is false while a cluster must repair its Secrets with no hub to seal them again.
	mayLoseKeys bool
}

func pick[T any](m *mix, choices ...T) T { return choose(m.rand, choices...) }

// newMix makes a tenant for each role.
func newMix(e *env, seed uint64, roles []*role) *mix {
	m := &mix{storm: newStorm(e, seed), roles: map[*tenant]*role{}, damaged: map[*tenant]int{}, mayLoseKeys: true}
	for _, r := range roles {
		m.roles[r.begin(e, r.name)] = r
	}
	return m
}

func (m *mix) editSometimes() {
	if m.rand.IntN(100) < 15+len(m.roles) {
		n := pick(m, m.tenants[:len(m.roles)]...)
		m.roles[n].edit(m, n, pick(m, fleet.Spokes...))
		m.edits++
	}
}

// repairWhileCutOff keeps a cluster from the hub until it has repaired every plain tenant's Bar, amid the other faults.
func (m *mix) repairWhileCutOff() {
	c := pick(m, fleet.Spokes...)
	plain := slices.DeleteFunc(slices.Clone(m.tenants), func(n *tenant) bool { return n.hasApplication })
	heal := m.cut(c)
	m.mayLoseKeys = false
	m.blow(cutOffSteps, func() {
		if m.step < len(plain) {
			n := plain[m.step]
			m.damage(n, c, n.deployment(), n.service(), n.secret())
		}
		m.editSometimes()
	})
	for _, n := range plain {
		m.Eventually(func() []history.Violation { return n.history().Unrepaired(c.Name) }).
			Should(BeEmpty(), func() string { return n.history().String() })
	}
	m.mayLoseKeys = true
	heal()
}

func (m *mix) rollouts() (ended int) {
	for _, n := range m.tenants {
		ended += n.history().Rollouts()
	}
	return ended
}

// end has every tenant stop waiting for anything.
func (m *mix) end() {
	m.mend()
	for n, r := range m.roles {
		if r.end != nil {
			r.end(m, n)
		}
	}
}

// runFull makes a run with every role twice. With an old agent, Bars with Secrets wait until it is upgraded at the end.
func runFull(e *env, seed uint64, oldAgent bool) {
	roles := slices.Repeat(slices.Concat(plainRoles, featureRoles), 2)
	if oldAgent {
		e.useOldAgent()
		roles = slices.DeleteFunc(roles, func(r *role) bool { return r.needsNewAgent })
	}
	m := newMix(e, seed, roles)
	served := slices.DeleteFunc(slices.Clone(m.tenants), func(n *tenant) bool { return oldAgent && n.value > 0 && n.unbound == nil })
	m.settleFor(0, served...)
	before, began := m.rollouts(), time.Now()
	m.repairWhileCutOff()
	m.blow(fullSteps-cutOffSteps, m.editSometimes)
	rollouts := m.rollouts() - before
	e.t.Logf("%d faults struck in %.0f s, with %d edits and %d rollouts", sum(m.struck), time.Since(began).Seconds(), m.edits, rollouts)
	e.Expect(rollouts).To(BeNumerically(">=", len(roles)), "Barkeep has made too little progress for the checks to mean much")
	m.end()
	if oldAgent {
		m.settle(served...)
		e.upgradeAgent()
	}
	m.settle(m.tenants...)
	m.expectValuesSeenOnlyInSecrets()
	figures.runs, figures.edits, figures.rollouts = figures.runs+1, figures.edits+m.edits, figures.rollouts+rollouts
	for kind, n := range m.struck {
		figures.faults[kind] += n
	}
}

// expectValuesSeenOnlyInSecrets checks that the search for Secrets' values finds those that agents deliver, and none in a log.
func (m *mix) expectValuesSeenOnlyInSecrets() {
	delivers := func(n *tenant) bool {
		return slices.ContainsFunc(faults.Writes(n.ns), func(r proxy.Request) bool { return r.Reveals })
	}
	m.Expect(slices.ContainsFunc(m.tenants, delivers)).To(BeTrue(), "no write was seen to deliver a value")
	for _, c := range fleet.Clusters() {
		for _, p := range c.Processes() {
			log, err := os.ReadFile(p.LogPath)
			m.Expect(err).NotTo(HaveOccurred())
			m.Expect(history.Reveals(log)).To(BeFalse(), "%s has a Secret's value", p.LogPath)
		}
	}
}

func TestRandomEditsAndFaultsBreakNoPromise(t *testing.T) {
	if !*full {
		m := newMix(begin(t), *seed, plainRoles)
		m.settleFor(0, m.tenants...)
		m.blow(shortSteps, m.editSometimes)
		m.end()
		m.settle(m.tenants...)
		m.expectValuesSeenOnlyInSecrets()
		t.Log("Struck:", m.struck)
		return
	}
	for seed := *seed; sum(figures.faults) < *minFaults; seed++ {
		before := sum(figures.faults)
		passed := t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { runFull(begin(t), seed, *released != "" && seed%4 == 0) })
		if !passed || sum(figures.faults) == before {
			t.Fatalf("only %d of %d faults have struck against real API servers", before, *minFaults)
		}
	}
}
