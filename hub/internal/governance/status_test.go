package governance

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

var (
	start                   = time.Unix(1_800_000_000, 0)
	healthy, broken, silent = verdict{api.Compliant, "Healthy"}, verdict{api.NonCompliant, "Rejected"}, verdict{api.Pending, "AgentSilent"}
)

func byHub(v verdict) shown { return shownIn(new(v.status("p", start))) }

func byCluster(state api.Compliance) shown { return shownIn(&policyStatus{Compliant: state}) }

func TestWhenTheHubWritesAStatus(t *testing.T) {
	for name, tc := range map[string]struct {
		shown         shown
		verdict       verdict
		atOnce, later bool
	}{
		"a cluster's Compliant is withdrawn":  {byCluster(api.Compliant), silent, false, true},
		"a cluster's Compliant is refuted":    {byCluster(api.Compliant), broken, false, true},
		"a cluster's Compliant is right":      {byCluster(api.Compliant), healthy, false, false},
		"a cluster's bad news stays":          {byCluster(api.NonCompliant), healthy, false, false},
		"an addon has yet to reach a verdict": {shownIn(&policyStatus{Details: []templateStatus{{}}}), healthy, false, false},
		"nobody has written":                  {byCluster(""), healthy, false, true},
		"the hub's own is right":              {byHub(broken), broken, false, false},
		"the hub's own has another state":     {byHub(healthy), silent, true, true},
		"the hub's own has another cause":     {byHub(verdict{api.NonCompliant, "Other"}), broken, true, true},
	} {
		all, replicas := verdicts{"c": tc.verdict}, map[string]shown{"c": tc.shown}
		first := planCorrections(all, replicas, nil, start)
		second := planCorrections(all, replicas, first.disputes, start.Add(grace))
		got := []bool{len(first.clusters) > 0, len(second.clusters) > 0, first.next.Equal(start.Add(grace))}
		NewWithT(t).Expect(got).To(Equal([]bool{tc.atOnce, tc.later, tc.later && !tc.atOnce}), name)
	}
}

func TestTheHubBacksOffFromAnAddonThatInsists(t *testing.T) {
	g, insists := NewWithT(t), map[string]shown{"c": byCluster(api.Compliant)}
	var plan corrections
	writes, now := 0, start
	for ; now.Before(start.Add(time.Hour)); now = now.Add(time.Second) {
		if plan = planCorrections(verdicts{"c": broken}, insists, plan.disputes, now); len(plan.clusters) > 0 {
			writes++
			plan.wrote("c", insists["c"])
			plan = planCorrections(verdicts{"c": broken}, map[string]shown{"c": byHub(broken)}, plan.disputes, now)
		}
	}
	g.Expect(writes).To(Equal(9))
	g.Expect(planCorrections(verdicts{"c": silent}, insists, plan.disputes, now).clusters).To(ConsistOf("c"), "a new state waits")
}

func TestFalseCompliantsAreCorrectedFirst(t *testing.T) {
	g, all, replicas := NewWithT(t), verdicts{"z": silent}, map[string]shown{"z": byHub(healthy)}
	for i := range maxCorrections {
		all[fmt.Sprint(i)], replicas[fmt.Sprint(i)] = healthy, byHub(silent)
	}
	plan := planCorrections(all, replicas, nil, start)
	g.Expect(plan.clusters).To(HaveLen(maxCorrections))
	g.Expect(plan.clusters[0]).To(Equal("z"))
	g.Expect(plan.next).To(Equal(start))
}
