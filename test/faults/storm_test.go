package faults

import (
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/test/faults/proxy"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const (
	// tick is the time between two steps of a storm.
	tick = 50 * time.Millisecond
	// Each process has up to maxArmed faults waiting for its requests, and each of those lets fewer than maxSkip
	// pass. So however seldom a process calls, most of its requests get through.
	maxArmed, maxSkip = 2, 9
)

// The kinds of fault that do not come from the proxy.
const (
	partition = "partition"
	restart   = "kill at any moment"
)

// storm injects random faults, step by step. Its seed decides which are drawn and in what order.
// Whether one is armed, and which request it strikes, depends on timing.
type storm struct {
	*env
	rand *rand.Rand
	// severity multiplies how often processes are killed or cut off.
	severity int
	step     int
	// due holds what is to end at a later step, and versions the resourceVersion at each step so far.
	due      map[int][]func()
	versions []string
	// armed holds the faults that wait for each cluster's requests, and cuts how many partitions it is in.
	armed map[*sandbox.Cluster][]*proxy.Fault
	cuts  map[*sandbox.Cluster]int
	// struck counts the faults that have met a request or a process, by kind.
	struck map[string]int
}

func newStorm(e *env, seed uint64) *storm {
	return &storm{
		env: e, rand: rand.New(rand.NewPCG(seed, 0)), severity: 1 + int(seed%2), due: map[int][]func(){},
		armed: map[*sandbox.Cluster][]*proxy.Fault{}, cuts: map[*sandbox.Cluster]int{}, struck: map[string]int{},
	}
}

func choose[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// blow takes so many steps, and calls meanwhile in each. At the end it has lifted its faults.
func (s *storm) blow(steps int, meanwhile func()) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for end := s.step + steps; s.step < end; s.step++ {
		<-ticker.C
		s.versions = append(s.versions, recorder.Version())
		s.endAt(s.step)
		meanwhile()
		for _, c := range fleet.Clusters() {
			s.spoilRequest(c)
		}
		victim := choose(s.rand, fleet.Clusters()...)
		switch roll := s.rand.IntN(1000); {
		case roll < 5*s.severity:
			s.inject(&proxy.Fault{Kind: choose(s.rand, kills...), Skip: s.rand.IntN(maxSkip), Match: forTenants(victim, true)})
		case roll < 7*s.severity:
			s.restartStale(victim)
		case roll < 11*s.severity:
			s.later(50, s.cut(victim))
		case roll >= 920:
			s.spoilWatch()
		}
	}
	for step := range s.due {
		s.endAt(step)
	}
	for _, f := range s.lift() {
		s.struck[string(f.Kind)]++
	}
	clear(s.armed)
}

// later ends something after up to so many steps.
func (s *storm) later(steps int, end func()) {
	at := s.step + 1 + s.rand.IntN(steps)
	s.due[at] = append(s.due[at], end)
}

func (s *storm) endAt(step int) {
	for _, end := range s.due[step] {
		end()
	}
	delete(s.due, step)
}

// forTenants matches the writes, or else the reads, that a cluster's process makes for any tenant.
func forTenants(from *sandbox.Cluster, writes bool) func(proxy.Request) bool {
	return func(r proxy.Request) bool { return r.From == from.Name && r.Tenant != "" && r.Write == writes }
}

// spoilRequest sets a fault for one of a process's next requests, unless enough are waiting.
func (s *storm) spoilRequest(from *sandbox.Cluster) {
	writes, reads := forTenants(from, true), forTenants(from, false)
	f := &proxy.Fault{Kind: choose(s.rand, proxy.DropReply, proxy.DropReply, proxy.Conflict, proxy.Throttle, proxy.Fail)}
	f.Skip, f.Match = s.rand.IntN(maxSkip), writes
	if f.Kind == proxy.Throttle || f.Kind == proxy.Fail {
		f.Match = func(r proxy.Request) bool { return writes(r) || reads(r) }
	}
	s.armed[from] = slices.DeleteFunc(s.armed[from], func(earlier *proxy.Fault) bool {
		spent := earlier.Struck() != nil
		if spent {
			earlier.Clear()
		}
		return spent
	})
	if len(s.armed[from]) < maxArmed {
		s.armed[from] = append(s.armed[from], s.inject(f))
	}
}

// What the hub controller and the agents watch. What changes often is there twice.
var (
	hubWatches = []string{
		"bars", "bars", "barworks", "barworks", "configmaps", "controllerrevisions", "leases", "secrets", "baragents",
		"bargrants", "managedclusters", "ingresses",
	}
	agentWatches = []string{
		"barworks", "barworks", "appliedbars", "appliedbars", "deployments", "deployments", "configmaps", "services", "secrets",
		"daemonsets", "statefulsets", "jobs", "ingresses",
	}
)

func (s *storm) spoilWatch() {
	from, resource := hub, choose(s.rand, hubWatches...)
	if s.rand.IntN(3) > 0 {
		from, resource = choose(s.rand, fleet.Spokes...), choose(s.rand, agentWatches...)
	}
	kind := choose(s.rand, proxy.StallWatch, proxy.StallWatch, proxy.ExpireWatch)
	s.later(50, s.inject(&proxy.Fault{Kind: kind, Match: calls(from, resource, "watch")}).Clear)
}

// cut cuts a cluster's Barkeep pods off from the hub, until heal is called and no other partition lasts.
func (s *storm) cut(c *sandbox.Cluster) (heal func()) {
	if s.cuts[c] == 0 {
		c.Partition()
		s.struck[partition]++
	}
	s.cuts[c]++
	return func() {
		s.cuts[c]--
		if s.cuts[c] == 0 {
			s.Expect(c.Heal()).To(Succeed())
		}
	}
}

// restartStale restarts a cluster's process on an API server that lags.
func (s *storm) restartStale(c *sandbox.Cluster) {
	past, resource := choose(s.rand, s.versions...), choose(s.rand, "barworks", "appliedbars", "deployments", "secrets")
	if c == hub {
		resource = choose(s.rand, "barworks", "bars", "configmaps", "secrets", "bargrants")
	}
	s.later(40, s.inject(&proxy.Fault{Kind: proxy.StaleList, Version: past, Match: calls(c, resource, "list", "watch")}).Clear)
	s.restart(c)
	s.struck[restart]++
}
