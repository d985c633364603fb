package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// cpuByProgram returns the CPU seconds that the harness and the fleet's programs have used.
func cpuByProgram(fleet *sandbox.Fleet) map[string]float64 {
	names := map[int]string{os.Getpid(): "harness"}
	for _, c := range fleet.Clusters() {
		server, controller := "spokes' API servers", "Barkeep's agents"
		if c == fleet.Hub {
			server, controller = "hub's API server", "Barkeep's hub"
		}
		names[c.APIServerPID()] = server
		for _, p := range c.Processes() {
			names[p.PID] = controller
		}
	}
	seconds := map[string]float64{}
	processes, _ := procfs.AllProcs() // Without /proc there is nothing to tell.
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil && (stat.PID == os.Getpid() || stat.PPID == os.Getpid()) {
			seconds[cmp.Or(names[stat.PID], stat.Comm)] += stat.CPUTime()
		}
	}
	return seconds
}

// breakdown returns a function that says where the CPU time since this call has gone.
func breakdown(fleet *sandbox.Fleet) func() string {
	before := cpuByProgram(fleet)
	return func() string {
		used := cpuByProgram(fleet)
		for name := range used {
			if used[name] -= before[name]; used[name] < 0.1 {
				delete(used, name)
			}
		}
		var parts []string
		for _, name := range slices.SortedFunc(maps.Keys(used), func(a, b string) int { return cmp.Compare(used[b], used[a]) }) {
			parts = append(parts, fmt.Sprintf("%s %.1f", name, used[name]))
		}
		return "CPU seconds: " + strings.Join(parts, ", ")
	}
}
