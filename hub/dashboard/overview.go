package dashboard

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/summary"
)

const problemsPerPage = 4

// standstills are the reasons for which a Bar that is not stalled still needs attention.
var standstills = []string{
	api.ReasonAwaitingApproval, api.ReasonCheckInconclusive, api.ReasonNoTargets, api.ReasonStageIdle, api.ReasonHubError,
}

// overview is the first page.
type overview struct {
	Bars     map[api.Compliance]int     `json:"bars"`
	Rollouts map[fleet.RolloutState]int `json:"rollouts"`
	// Agents counts the clusters that have the addon, and Connected those of them that are heard from.
	Agents    int `json:"agents"`
	Connected int `json:"connected"`
	// States has the first letter of each cluster's compliance, in the order of Names.
	Names    []string       `json:"names"`
	States   string         `json:"states"`
	Problems paged[problem] `json:"problems"`
	Map      grid           `json:"map"`
	// Drained are those of Names that the replicas of spread Bars are to leave.
	Drained []string `json:"drained"`
}

// problem is one reason to look at a Bar or, if Bar is empty, at some clusters.
type problem struct {
	api.Problem `json:",inline"`
	Compliance  api.Compliance `json:"compliance"`
	Namespace   string         `json:"namespace,omitempty"`
	Bar         string         `json:"bar,omitempty"`
	// Orphaned is true if it is about what a missing Bar has left, which the map does not show.
	Orphaned bool `json:"orphaned,omitempty"`

	// quoted is true once the message names the cluster that it is from.
	quoted bool
	// stalled is true if it keeps its Bar from going on.
	stalled bool
}

// urgency is lowest for what has failed. What is not known may have, and so comes before what only waits.
func (p *problem) urgency() int {
	switch {
	case p.Compliance == api.NonCompliant:
		return 0
	case p.stalled:
		return 1
	case p.Compliance == api.Unknown:
		return 2
	}
	return 3
}

func overviewOf(s *fleet.Snapshot, r *http.Request) any {
	query := r.URL.Query()
	o := overview{
		Bars: map[api.Compliance]int{}, Rollouts: map[fleet.RolloutState]int{}, Names: []string{}, Drained: drainedClusters(s),
		Problems: paginate(fleetProblems(s), problemsPerPage, query.Get("problemPage")), Map: newGrid(s, query),
	}
	for i := range s.Bars {
		o.Bars[s.Bars[i].Compliance]++
		o.Rollouts[rolloutOf(&s.Bars[i])]++
	}
	var states []byte
	for i := range s.Clusters {
		c := &s.Clusters[i]
		o.Names, states = append(o.Names, c.Name), append(states, c.Compliance[0])
		if c.HasAddon {
			o.Agents++
		}
		if c.Connected {
			o.Connected++
		}
	}
	o.States = string(states)
	return o
}

// fleetProblems lists all problems, the worst and then the widest first. A cluster that is not
// heard from is listed once, and not again for each of its Bars.
func fleetProblems(s *fleet.Snapshot) []problem {
	all := clusterProblems(s)
	listed := map[string]bool{}
	for _, p := range all {
		listed[p.Reason] = true
	}
	for i := range s.Bars {
		b := &s.Bars[i]
		add := func(reason, message string, compliance api.Compliance) {
			all = append(all, problem{Problem: api.Problem{Reason: reason, Message: message}, Compliance: compliance, Namespace: b.Namespace, Bar: b.Name})
		}
		if b.Stalled || slices.Contains(standstills, b.Reason) {
			add(b.Reason, b.Message, b.Compliance)
			all[len(all)-1].stalled = b.Stalled
		}
		for _, notice := range b.Notices {
			add(notice.Reason, notice.Message, api.Pending)
		}
		all = append(all, slices.DeleteFunc(barProblems(b), func(p problem) bool { return listed[p.Reason] })...)
	}
	all = append(all, orphanProblems(s)...)
	slices.SortStableFunc(all, func(a, b problem) int {
		return cmp.Or(a.urgency()-b.urgency(), cmp.Compare(b.Count, a.Count))
	})
	return all
}

func barProblems(b *fleet.Bar) []problem {
	all := make([]problem, len(b.Problems))
	for i, p := range b.Problems {
		all[i] = problem{Problem: p, Compliance: api.Unknown, Namespace: b.Namespace, Bar: b.Name}
		if p.Reason == api.ReasonAwaitingWindow {
			all[i].Message = cmp.Or(b.Windows, p.Message)
		}
		if j := slices.IndexFunc(p.Clusters, func(name string) bool { return b.Row(name) != nil }); j >= 0 {
			all[i].Compliance = b.Row(p.Clusters[j]).Compliance
		}
		if p.Reason == api.ReasonPinned && all[i].Compliance == api.Compliant {
			all[i].Compliance = api.Pending // The first may lack nothing, and another lag.
		}
	}
	return all
}

func clusterProblems(s *fleet.Snapshot) []problem {
	var all []problem
	for i := range s.Clusters {
		if c := &s.Clusters[i]; c.HasAddon && !c.Connected && (s.Stale == nil || c.Reason != s.Stale.Reason) {
			all = tally(all, c.Name, c.Reason, c.Message, func(p problem) bool { return p.Reason == c.Reason })
		}
	}
	return all
}

func orphanProblems(s *fleet.Snapshot) []problem {
	var all []problem
	for _, o := range s.Orphans {
		message := fmt.Sprintf("%s/%s: %s", o.Source.Namespace, o.Source.Name, o.Advice())
		all = tally(all, o.Cluster, "Missing "+string(o.Source.Kind), message, func(p problem) bool { return p.Message == message })
	}
	for i := range all {
		all[i].Orphaned = true
	}
	return all
}

// tally counts a cluster towards the problem that is alike, or else towards a new one.
func tally(all []problem, cluster, reason, message string, alike func(problem) bool) []problem {
	i := slices.IndexFunc(all, alike)
	if i < 0 {
		i, all = len(all), append(all, problem{Problem: api.Problem{Reason: reason, Message: message}, Compliance: api.Unknown})
	}
	if p := &all[i]; !p.quoted && p.Message != message {
		p.Message, p.quoted = summary.Quote(p.Clusters[0], p.Message), true
	}
	if all[i].Count++; len(all[i].Clusters) < summary.MaxNames {
		all[i].Clusters = append(all[i].Clusters, cluster)
	}
	return all
}
