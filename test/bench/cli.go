package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/barkeep-dev/barkeep/test/bench/report"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const (
	// manyWorks is the number of BarWorks from which `barkeep status` has a target. Below it, starting the program takes much of the time.
	manyWorks = 10000
	// leastStatusRuns is how often that command is timed at least.
	leastStatusRuns = 3
)

// cli has the builds' programs read Barkeep's hub in turn, so that they meet the same data and the same load.
func (s *scaleFleet) cli(ctx context.Context) ([]report.Row, error) {
	var rows []report.Row
	var target float64
	if s.size.clusters*s.size.bars >= manyWorks {
		target = 0.5
	}
	for _, command := range []struct {
		row  report.Row
		runs int
		args []string
	}{
		{report.Row{Title: "`barkeep status`", MaxBaselineRatio: target}, max(s.scaleRuns, leastStatusRuns), []string{"status"}},
		{report.Row{Title: "`barkeep status BAR`"}, s.scaleRuns, []string{"status", s.bars[0]}},
		// It prints its link when it has the snapshot.
		{report.Row{Title: "`barkeep dashboard` to its first snapshot"}, s.scaleRuns, []string{"dashboard", "--address=127.0.0.1:0"}},
	} {
		timed, err := s.compare(command.runs, func(c *contender) ([]report.Row, error) {
			took, err := s.firstLine(ctx, c.fleet.BarkeepBinary(), command.args)
			command.row.Unit, command.row.Barkeep = report.Seconds, report.Figure{took}
			return []report.Row{command.row}, err
		})
		if err != nil {
			return rows, err
		}
		rows = append(rows, timed...)
	}
	return rows, nil
}

// barkeepCommand prepares a fleet's barkeep to run as the administrator of its hub.
func barkeepCommand(ctx context.Context, fleet *sandbox.Fleet, args ...string) *exec.Cmd {
	return adminCommand(ctx, fleet, fleet.BarkeepBinary(), args...)
}

// adminCommand prepares a program to run as the administrator of a fleet's hub.
func adminCommand(ctx context.Context, fleet *sandbox.Fleet, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+fleet.Hub.Kubeconfig, "KUBECACHEDIR="+filepath.Join(fleet.LogDir(), "cache"))
	return cmd
}

// firstLine times a build of barkeep from its start to the first line of its output, and then ends it.
func (s *scaleFleet) firstLine(ctx context.Context, program string, args []string) (report.Sample, error) {
	ctx, cancel := context.WithTimeout(ctx, s.deadline)
	defer cancel()
	var stderr bytes.Buffer
	cmd := adminCommand(ctx, s.fleet, program, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	start := time.Now()
	if err := errors.Join(err, cmd.Start()); err != nil {
		return report.Sample{}, err
	}
	_, err = bufio.NewReader(stdout).ReadString('\n')
	took := report.Sample{Value: time.Since(start).Seconds(), More: ctx.Err() != nil}
	cancel()
	_ = cmd.Wait() // It has been killed.
	if err != nil && !took.More {
		return took, fmt.Errorf("barkeep %s: %s", args[0], &stderr)
	}
	return took, nil
}
