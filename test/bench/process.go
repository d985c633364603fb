package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// usage is what a process has used.
type usage struct {
	// cpu is in seconds, to a hundredth.
	cpu float64
	// anonymous and resident are the memory that it holds, and peak the most resident memory ever, in bytes.
	anonymous, resident, peak float64
}

func usageOf(pid int) (usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, fmt.Errorf("reading a process's usage, which takes Linux: %w", err)
	}
	stat, err1 := process.Stat()
	status, err2 := process.NewStatus()
	return usage{
		cpu:       stat.CPUTime(),
		anonymous: float64(status.RssAnon), resident: float64(status.VmRSS), peak: float64(status.VmHWM),
	}, errors.Join(err1, err2)
}

// meter gives the CPU time that a process has used since the meter was made.
type meter func() (float64, error)

func cpuMeter(pid int) meter {
	before, err1 := cpuTime(pid)
	return func() (float64, error) {
		after, err2 := cpuTime(pid)
		return (after - before).Seconds(), errors.Join(err1, err2)
	}
}

// cpuTime reads a process's CPU clock, since /proc counts only in hundredths of a second.
func cpuTime(pid int) (time.Duration, error) {
	const scheduled = 2 // The id is made as by clock_getcpuclockid(3) on Linux.
	var used unix.Timespec
	if err := unix.ClockGettime(^int32(pid)<<3|scheduled, &used); err != nil || pid == 0 {
		return 0, fmt.Errorf("reading the CPU time of process %d, which takes Linux: %w", pid, cmp.Or[error](err, unix.ESRCH))
	}
	return time.Duration(used.Nano()), nil
}

// hardware describes the machine, as far as /proc does.
func hardware(cores int) string {
	text := fmt.Sprintf("%d cores", cores)
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return text
	}
	if cpus, err := fs.CPUInfo(); err == nil && len(cpus) > 0 {
		text += " (" + cpus[0].ModelName + ")"
	}
	if memory, err := fs.Meminfo(); err == nil && memory.MemTotalBytes != nil {
		text += fmt.Sprintf(", %d GiB", *memory.MemTotalBytes>>30)
	}
	if load, err := fs.LoadAvg(); err == nil {
		text += fmt.Sprintf(" and a load of %.1f at the start", load.Load1)
	}
	return text
}

func (b *bench) leader(ctx context.Context, fleet *sandbox.Fleet) (sandbox.Process, error) {
	ctx, cancel := context.WithTimeout(ctx, b.deadline)
	defer cancel()
	return fleet.Leader(ctx)
}

// agentPID returns the id of the process of a spoke's agent, or 0.
func agentPID(spoke *sandbox.Cluster) int {
	for _, p := range spoke.Processes() {
		return p.PID
	}
	return 0
}
