package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/barkeep-dev/barkeep/test/bench/report"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// The names that select every measure on one kind of fleet.
const realGroup, scaleGroup, appsGroup = "real", "scale", "apps"

// measure is something that can be measured on a fleet of type F.
type measure[F any] struct {
	name, about string
	take        func(F, context.Context) ([]report.Row, error)
}

func namesOf[F any](measures []measure[F]) []string {
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	return names
}

func wanted[F any](o *options, group string, measures []measure[F]) []measure[F] {
	return slices.DeleteFunc(slices.Clone(measures), func(m measure[F]) bool { return !o.wants(group, m.name) })
}

func describeMeasures() string {
	return describe(realGroup+", on real clusters", realMeasures) +
		describe(scaleGroup+", on simulated clusters", scaleMeasures) +
		describe(appsGroup+", on the files of --apps", appMeasures) +
		describe("Secrets, on simulated clusters", secretMeasures) +
		describe("Variables and windows, on simulated clusters", termsMeasures) +
		describe("Dependencies between Bars, on simulated clusters", dependsMeasures) +
		describe("Failover, on four simulated clusters", failoverMeasures) +
		describe("Very many Bars, on two simulated clusters", barsMeasures) +
		describe("The hosted dashboard, on simulated clusters", dashboardMeasures)
}

func describe[F any](heading string, measures []measure[F]) string {
	text := "\n" + heading + ":\n"
	for _, m := range measures {
		text += fmt.Sprintf("  %-10s %s\n", m.name, m.about)
	}
	return text
}

// bench is one run.
type bench struct {
	*options
	out *report.Writer
	// failed are the measures that ended in an error.
	failed []string
	// worse are the rows in which Barkeep is worse than the baseline.
	worse []string
	// finishProfiles ends the profiles of the present measure.
	finishProfiles func()
}

func run(ctx context.Context, o *options, stdout io.Writer) error {
	if err := os.MkdirAll(o.dir, 0o700); err != nil {
		return err
	}
	results, err := os.OpenFile(filepath.Join(o.dir, "results.jsonl"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer results.Close()
	b := &bench{options: o, out: &report.Writer{Markdown: stdout, JSON: results, Run: time.Now().Truncate(time.Second)}}
	b.out.WithBaseline = o.baselineBin != ""
	fmt.Fprintln(stdout, b.preamble())
	err = b.runReal(ctx)
	if ctx.Err() == nil {
		err = errors.Join(err, b.runScale(ctx))
	}
	if ctx.Err() == nil {
		err = errors.Join(err, b.runApps(ctx))
	}
	if ctx.Err() == nil {
		err = errors.Join(err, b.runSecrets(ctx))
	}
	if ctx.Err() == nil {
		err = errors.Join(err, b.runTerms(ctx))
	}
	if ctx.Err() == nil {
		err = errors.Join(err, b.runDepends(ctx))
	}
	if ctx.Err() == nil {
		err = errors.Join(err, b.runFailover(ctx))
	}
	if ctx.Err() == nil {
		err = errors.Join(err, b.runDashboard(ctx))
	}
	if ctx.Err() == nil {
		err = errors.Join(err, b.runBars(ctx))
	}
	if b.out.WithBaseline && err == nil {
		fmt.Fprintln(stdout, comparisonSummary(b.worse))
	}
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case len(b.failed) > 0:
		return errors.Join(err, fmt.Errorf("could not measure %s: the logs are in %s", strings.Join(b.failed, ", "), o.dir))
	}
	return err
}

func (b *bench) preamble() string {
	limits := "its client rate limits lifted"
	if b.peerDefaults {
		limits = "its default client rate limits"
	}
	peer := "The peer is not measured: that takes --ocm-bin."
	if b.ocmBin != "" {
		peer = "The peer is OCM's ManifestWorkReplicaSet, with feedbackScrapeType Watch and " + limits + "."
	}
	if b.wantsKarmada() {
		peer += " Karmada runs in pull mode with " + limits + ", on a fleet of its own that runs at the same time."
	}
	var compared string
	if b.baselineBin != "" {
		compared = fmt.Sprintf(" The baseline is %s, on a second fleet that runs at the same time. "+
			"%s marks a figure that is over %d%% larger than the baseline's.", b.baselineBin, report.Worse, report.TolerancePercent)
	}
	return fmt.Sprintf("# bench %s\n\nOne machine runs everything, with %s; etcd does not sync to disk. %s "+
		"The floor is Barkeep's chain of API writes with no controller in between, on copies of its CRDs. "+
		"Times come from watches. A figure is the median unless it says otherwise, with the range and the number of samples. "+
		"Each ratio is Barkeep's figure over the other's.%s",
		strings.Join(os.Args[1:], " "), hardware(runtime.NumCPU()), peer, compared)
}

func (b *bench) progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "[%s] %s\n", time.Since(b.out.Run).Round(time.Second), fmt.Sprintf(format, args...))
}

// take takes one measure and writes its rows. One that fails stops no other.
func (b *bench) take(ctx context.Context, fleet *sandbox.Fleet, name string, take func(context.Context) ([]report.Row, error)) error {
	b.progress("%s", name)
	b.finishProfiles = sync.OnceFunc(b.startProfiles(ctx, fleet, name))
	rows, failure := take(ctx)
	b.finishProfiles()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return b.write(name, rows, failure)
}

func (b *bench) write(name string, rows []report.Row, failure error) error {
	var err error
	for _, row := range rows {
		row.Measure = name
		err = errors.Join(err, b.out.Row(row))
		if row.Compare() == report.Worse {
			b.worse = append(b.worse, strings.TrimSpace(fmt.Sprintf("%s: %s %s", name, row.Title, row.BaselineRatio())))
		}
	}
	if failure != nil {
		b.failed = append(b.failed, name)
		err = errors.Join(err, b.out.Failure(name, failure))
	}
	return err
}

// figures are the samples of one row, by contender.
type figures map[role]report.Figure

func (f figures) add(c *contender, samples ...report.Sample) {
	f[c.role] = append(f[c.role], samples...)
}

// in returns the row with these figures.
func (f figures) in(row report.Row) report.Row {
	row.Barkeep, row.Baseline, row.Floor = f[barkeep], f[baseline], f[floor]
	row.Peer, row.Karmada = f[peer], f[karmada]
	return row
}
