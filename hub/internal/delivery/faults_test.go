package delivery_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
)

var minFaults = flag.Int("faults", 0, "fail unless so many faults strike in the simulated histories")

// The kinds of simulated fault.
const (
	hubCrash        = "The hub controller crashes or restarts"
	partition       = "A cluster that holds the Bar is cut off"
	refusedWrites   = "A cluster's BarWork cannot be written"
	agentRestart    = "An agent restarts during its checks"
	sourceOutage    = "A metric source gives no data"
	lostKeys        = "An agent loses its keys"
	damagedEnvelope = "A sealed Secret is damaged"
)

// strikes counts the faults that a history has met. One that lasts counts once, however often it is met.
type strikes struct {
	counts  map[string]int
	lasting map[[2]string]bool
}

func (s *strikes) add(kind string) {
	if s.counts == nil {
		s.counts, s.lasting = map[string]int{}, map[[2]string]bool{}
	}
	s.counts[kind]++
}

// meet notes whether an attempt on a cluster has met a lasting fault.
func (s *strikes) meet(kind, cluster string, met bool) {
	key := [2]string{kind, cluster}
	switch {
	case !met:
		delete(s.lasting, key)
	case !s.lasting[key]:
		s.add(kind)
		s.lasting[key] = true
	}
}

// struck sums up the strikes of the histories that have kept every promise.
var struck = map[string]int{}

func TestMain(m *testing.M) {
	status := m.Run()
	if *minFaults > 0 {
		if err := reportFaults(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			status = 1
		}
	}
	os.Exit(status)
}

// reportFaults prints the table that docs/reliability.md has, and returns an error if too few faults have struck.
func reportFaults() error {
	total := 0
	fmt.Println("| Fault | Struck |\n|---|---|")
	for _, kind := range slices.Sorted(maps.Keys(struck)) {
		fmt.Printf("| %s | %d |\n", kind, struck[kind])
		total += struck[kind]
	}
	fmt.Printf("| **All simulated faults** | **%d** |\n", total)
	if total < *minFaults {
		return fmt.Errorf("only %d of %d simulated faults have struck: raise -histories", total, *minFaults)
	}
	return nil
}

func TestALastingFaultCountsOnceUntilItHasEnded(t *testing.T) {
	var s strikes
	for _, met := range []bool{false, true, true, false, true} {
		s.meet(partition, "c1", met)
	}
	s.meet(partition, "c2", true)
	NewWithT(t).Expect(s.counts).To(Equal(map[string]int{partition: 3}))
}
