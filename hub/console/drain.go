package console

import (
	"fmt"

	"github.com/barkeep-dev/barkeep/hub/internal/drain"
	"github.com/barkeep-dev/barkeep/hub/request"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// DrainPreview says what a drain would move where, and what it would not.
func DrainPreview(r *request.DrainReport) string {
	p := &page{}
	for _, b := range r.Bars {
		if b.State == drain.Done {
			p.line("%s/%s: nothing to move", b.Namespace, b.Name)
			continue
		}
		p.line("%s/%s: %d of %s would leave %s", b.Namespace, b.Name, b.Count-b.Stuck, text.Count(b.Count, "replica"), r.Cluster)
		for _, gain := range b.Gains {
			p.line("  %s from %d to %d", gain.Cluster, gain.From, gain.To)
		}
		if b.Message != "" {
			p.line("  %s", b.Message)
		}
	}
	if len(r.Bars) == 0 {
		p.line("No spread Bar runs on %s.", r.Cluster)
	} else if r.Silent {
		p.line("%s is not heard from, so it would keep its order, and its pods may still run.", r.Cluster)
	}
	return p.String() + DrainStaying(r)
}

// DrainStaying lists the Bars that a drain leaves on the cluster.
func DrainStaying(r *request.DrainReport) string {
	p := &page{}
	if len(r.Staying) > 0 {
		p.line("Staying on %s:", r.Cluster)
	}
	for _, b := range r.Staying {
		p.line("  %s/%s: %s", b.Namespace, b.Name, b.Message)
	}
	return p.String()
}

// DrainProgress turns one report after another into lines about what has changed.
type DrainProgress struct {
	// Undo is true for an undrain.
	Undo  bool
	shown map[string]string
}

// Changes returns a line for each Bar that stands otherwise than in the last report.
func (d *DrainProgress) Changes(r *request.DrainReport) string {
	p, shown := &page{}, map[string]string{}
	for _, b := range r.Bars {
		name := b.Namespace + "/" + b.Name
		line := fmt.Sprintf("%s: %d wanted and %d ready on %s, %s ready elsewhere",
			b.State, b.Count, b.ReadyHere, r.Cluster, fraction(b.ReadyElsewhere, b.Total))
		if d.Undo {
			line = fmt.Sprintf("%s: %s ready on %s", b.State, fraction(b.ReadyHere, b.Share), r.Cluster)
		}
		if b.Message != "" {
			line += "; " + b.Message
		}
		if shown[name] = line; line != d.shown[name] {
			p.line("%s %s", name, line)
		}
	}
	d.shown = shown
	return p.String()
}

// DrainResult says how a drain or an undrain has ended. It names what is blocked, with the fix.
func DrainResult(r *request.DrainReport, undo bool) string {
	p := &page{}
	for _, b := range r.Bars {
		if b.State == drain.Blocked {
			p.line("%s/%s: %s", b.Namespace, b.Name, b.Message)
		}
	}
	done := text.Count(len(r.Names(drain.Done)), "spread Bar")
	switch {
	case !r.Settled():
	case undo:
		p.line("%s is no longer drained, and runs its share of %s.", r.Cluster, done)
	case len(r.Names(drain.Blocked)) > 0:
	case len(r.Bars) == 0:
		p.line("%s is drained. No spread Bar runs on it.", r.Cluster)
	default:
		p.line("%s is drained: the replicas of %s run elsewhere.", r.Cluster, done)
	}
	if r.Silent && !undo && len(r.Bars) > 0 {
		p.line("%s is not heard from, so it keeps its order until it is, and its pods may still run.", r.Cluster)
	}
	return p.String()
}
