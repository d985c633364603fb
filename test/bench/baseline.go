package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/barkeep-dev/barkeep/test/bench/report"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// newBaseline starts a second fleet for the baseline, since two builds cannot share a hub. The
// baseline installs itself, so that it runs with its own CRDs and arguments.
func (b *bench) newBaseline(ctx context.Context, o sandbox.Options) (*contender, error) {
	o.Dir, o.Barkeep, o.SkipInstall = o.Dir+"-"+string(baseline), b.baselineBin, true
	fleet, err := sandbox.Start(ctx, o)
	if err != nil {
		return nil, err
	}
	b.progress("Installing the baseline")
	limited, cancel := context.WithTimeout(ctx, b.deadline)
	defer cancel()
	var c *contender
	if err = install(limited, fleet); err == nil {
		fleet.StopStandIn()
		c, err = b.newBarkeep(ctx, fleet, baseline)
	}
	if err != nil {
		fleet.Close()
		return nil, fmt.Errorf("installing the baseline (logs are in %s): %w", fleet.LogDir(), err)
	}
	return c, nil
}

func install(ctx context.Context, fleet *sandbox.Fleet) error {
	if output, err := barkeepCommand(ctx, fleet, "install").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	_, err := fleet.Leader(ctx)
	return errors.Join(err, each(ctx, fleet.Spokes, func(ctx context.Context, spoke *sandbox.Cluster) error {
		if err := spoke.EnableAddon(ctx); err != nil {
			return err
		}
		return spoke.WaitForAgent(ctx)
	}))
}

// checkBaseline returns an error unless a file is a program.
func checkBaseline(path string) error {
	if !strings.Contains(path, "/") {
		path = "./" + path // LookPath would search PATH for a bare name.
	}
	if _, err := exec.LookPath(path); err != nil {
		return fmt.Errorf("--baseline must be a barkeep program: %w", err)
	}
	return nil
}

// alternate gives each contender so many turns. Every other round is in reverse order, so that a
// machine that grows steadily faster or slower favours none.
func alternate(contenders []*contender, rounds int, turn func(c *contender, round int) error) error {
	order := slices.Clone(contenders)
	for round := range rounds {
		for _, c := range order {
			if err := turn(c, round); err != nil {
				return err
			}
		}
		slices.Reverse(order)
	}
	return nil
}

// compare takes a measure of each build in turn, and joins the rows that have the same title. take
// puts its samples in the column Barkeep, whichever build it is given. A build drops out when a wait expires.
func (a *arena) compare(rounds int, take func(*contender) ([]report.Row, error)) ([]report.Row, error) {
	var rows []report.Row
	expired := map[role]bool{}
	err := alternate(a.builds(), rounds, func(c *contender, _ int) error {
		if expired[c.role] {
			return nil
		}
		taken, err := take(c)
		for _, row := range taken {
			rows = join(rows, row, c.role)
			expired[c.role] = expired[c.role] || row.Barkeep.Expired()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.role, err)
		}
		return nil
	})
	return rows, err
}

// join adds a row's samples to a build's column in the row of the same title, which it appends if there is none.
func join(rows []report.Row, row report.Row, build role) []report.Row {
	samples := row.Barkeep
	i := slices.IndexFunc(rows, func(other report.Row) bool { return other.Title == row.Title })
	if i < 0 {
		row.Barkeep = nil
		i, rows = len(rows), append(rows, row)
	}
	if build == baseline {
		rows[i].Baseline = append(rows[i].Baseline, samples...)
	} else {
		rows[i].Barkeep = append(rows[i].Barkeep, samples...)
	}
	return rows
}

// comparisonSummary lists the rows in which Barkeep is worse than the baseline.
func comparisonSummary(worse []string) string {
	heading := "\n## Beside the baseline\n\n"
	if len(worse) == 0 {
		return fmt.Sprintf("%sNo figure that was taken is over %d%% worse.", heading, report.TolerancePercent)
	}
	return fmt.Sprintf("%sOver %d%% worse:\n\n- %s", heading, report.TolerancePercent, strings.Join(worse, "\n- "))
}
