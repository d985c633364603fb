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

func (s *scaleFleet) cli(ctx context.Context) ([]report.Row, error) {
	var rows []report.Row
	for _, command := range []struct {
		title string
		args  []string
	}{
		{"`barkeep status`", []string{"status"}},
		{"`barkeep status BAR`", []string{"status", s.bars[0]}},
		// It prints its link when it has the snapshot.
		{"`barkeep dashboard` to its first snapshot", []string{"dashboard", "--address=127.0.0.1:0"}},
	} {
		taken, err := s.compare(s.scaleRuns, func(c *contender) ([]report.Row, error) {
			took, err := s.firstLine(ctx, c.fleet, command.args)
			return []report.Row{{Title: command.title, Unit: report.Seconds, Barkeep: report.Figure{took}}}, err
		})
		if err != nil {
			return rows, err
		}
		rows = append(rows, taken...)
	}
	return rows, nil
}

// barkeepCommand prepares a fleet's barkeep to run as the administrator of its hub.
func barkeepCommand(ctx context.Context, fleet *sandbox.Fleet, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, fleet.BarkeepBinary(), args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+fleet.Hub.Kubeconfig, "KUBECACHEDIR="+filepath.Join(fleet.LogDir(), "cache"))
	return cmd
}

// firstLine times barkeep from its start to the first line of its output, and then ends it.
func (s *scaleFleet) firstLine(ctx context.Context, fleet *sandbox.Fleet, args []string) (report.Sample, error) {
	ctx, cancel := context.WithTimeout(ctx, s.deadline)
	defer cancel()
	var stderr bytes.Buffer
	cmd := barkeepCommand(ctx, fleet, args...)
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
