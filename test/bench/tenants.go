package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/barkeep-dev/barkeep/test/bench/report"
)

const (
	// tenantAllowance is how many seconds longer an edit or a repair may take beside another tenant's load.
	tenantAllowance = 1.0
	// tenantPatience ends a wait that has missed the allowance by far. It outlasts webhookTimeout.
	tenantPatience = 15 * time.Second
)

// tenantWorkload is what the quiet tenant edits.
var tenantWorkload = workload{name: "tenant", canary: true}

// tenantFigures are the quiet tenant's times under one load.
type tenantFigures struct{ edits, repairs figures }

// tenants measures a quiet tenant alone, and then beside each of a neighbour's loads. The builds take
// whole turns under load, since one's load would slow the other down.
func (r *realFleet) tenants(ctx context.Context) ([]report.Row, error) {
	alone := tenantFigures{figures{}, figures{}}
	victims := numbered("alone", r.tenantRuns)
	err := alternate(r.builds(), r.tenantRuns, func(c *contender, run int) error {
		if run == 0 {
			if err := c.ensure(ctx, tenantWorkload, append(victims, tenantWorkload.name)...); err != nil {
				return err
			}
		}
		return r.sampleTenant(ctx, c, victims[run], alone)
	})
	rows := []report.Row{
		alone.edits.in(report.Row{Title: "A tenant's hub edit to spoke spec, alone", Unit: report.Seconds}),
		alone.repairs.in(report.Row{Title: "Its deleted Deployment restored, alone", Unit: report.Seconds}),
	}
	if err != nil {
		return rows, err
	}
	for _, l := range loads {
		beside := tenantFigures{figures{}, figures{}}
		for _, c := range r.builds() {
			err = errors.Join(err, r.tenantTurn(ctx, c, l, beside))
		}
		rows = append(rows,
			loadedRow("That edit while "+l.about, beside.edits, alone.edits),
			loadedRow("That repair while "+l.about, beside.repairs, alone.repairs))
	}
	return rows, err
}

// loadedRow holds the worst time under load to the median time alone, plus the allowance.
func loadedRow(title string, beside, alone figures) report.Row {
	limit := alone[barkeep].Quantile(0.5).Value + tenantAllowance
	return beside.in(report.Row{Title: title + ", worst", Unit: report.Seconds, Quantile: 1, Max: &limit})
}

// tenantTurn samples one build under one load.
func (r *realFleet) tenantTurn(ctx context.Context, c *contender, l load, f tenantFigures) error {
	// Each Deployment is deleted only once, since an agent that must restore one again and again backs off.
	victims := numbered(l.namespace, r.tenantRuns)
	if err := c.ensure(ctx, tenantWorkload, append(victims, tenantWorkload.name)...); err != nil {
		return err
	}
	n, err := newNeighbour(ctx, r.bench, c, l.namespace)
	if err != nil {
		return err
	}
	costs := breakdown(c.fleet)
	err = l.during(n, ctx, func() error {
		for _, victim := range victims {
			if err := r.sampleTenant(ctx, c, victim, f); err != nil {
				return err
			}
		}
		r.progress("%s beside the %s Bars: %s", c.role, l.namespace, costs())
		return nil
	})
	if err != nil {
		return fmt.Errorf("%s beside the %s Bars: %w", c.role, l.namespace, err)
	}
	return nil
}

// sampleTenant times one edit and one repair. Each is left out once a wait for it has expired.
func (r *realFleet) sampleTenant(ctx context.Context, c *contender, victim string, f tenantFigures) error {
	patience := min(tenantPatience, r.deadline)
	if !f.edits[c.role].Expired() {
		_, start, err := c.deliver(ctx, tenantWorkload)
		if err != nil {
			return err
		}
		f.edits.add(c, c.elapsed(ctx, start, patience, c.facts(applied, tenantWorkload.name)...))
		pause(ctx, shortRest)
	}
	if !f.repairs[c.role].Expired() {
		start, err := c.deleteDeployment(ctx, victim)
		if err != nil {
			return err
		}
		f.repairs.add(c, c.elapsed(ctx, start, patience, c.facts(applied, victim)...))
		pause(ctx, shortRest)
	}
	return nil
}
