package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// testSwitch moves the agent, and then both hub controllers, to another program and back.
func testSwitch(t *testing.T, fleet *Fleet) {
	other := filepath.Join(t.TempDir(), "other")
	must(t, os.Symlink(fleet.BarkeepBinary(), other))
	for _, c := range []*Cluster{fleet.Spokes[0], fleet.Hub} {
		must(t, c.UseBarkeep(other))
		expectRunning(t, c, fleet.BarkeepBinary())
		must(t, c.SwitchBarkeep(other))
		expectRunning(t, c, other)
		if err := c.SwitchBarkeep(other + "-absent"); err == nil {
			t.Errorf("%s took a program that does not exist", c.Name)
		}
		expectRunning(t, c, other)
		must(t, c.SwitchBarkeep(fleet.BarkeepBinary()))
	}
	must(t, fleet.waitForBarkeep(t.Context()))
}

func expectRunning(t *testing.T, c *Cluster, program string) {
	t.Helper()
	processes := c.Processes()
	if len(processes) == 0 {
		t.Errorf("%s runs nothing", c.Name)
	}
	for _, p := range processes {
		if p.PID == 0 || p.Binary != program {
			t.Errorf("%s has %+v, want it to run %s", c.Name, p, program)
		}
	}
}

func TestAProgramForOneClusterIsCheckedBeforeTheStart(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	for want, programs := range map[string]map[string]string{
		`no cluster "cluster2"`:   {"cluster2": self},
		"absent is not a program": {HubName: "absent"},
	} {
		_, err := Start(t.Context(), Options{Dir: t.TempDir(), Clusters: 1, BarkeepOn: programs})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("starting with %v: got %v, want %q", programs, err, want)
		}
	}
}
