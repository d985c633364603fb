package fleet

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Choice picks Bars by their names or by their labels. The zero value picks all.
type Choice struct {
	Names    []string
	Selector labels.Selector
}

// All reports whether the choice leaves nothing out.
func (c Choice) All() bool { return len(c.Names) == 0 && c.Selector == nil }

// Has reports whether a Bar with this name and these labels is chosen.
func (c Choice) Has(name string, barLabels map[string]string) bool {
	named := len(c.Names) == 0 || slices.Contains(c.Names, name)
	return named && (c.Selector == nil || c.Selector.Matches(labels.Set(barLabels)))
}

// narrow returns an Input without the other Bars, and without their BarWorks, which would seem to be orphans.
// What a missing Bar has left behind stays only if the Bar is named, since it has no labels.
func (c Choice) narrow(whole *Input) *Input {
	if c.All() {
		return whole
	}
	in := *whole
	in.Bars, in.Works, in.held, in.Ingresses = nil, nil, nil, nil
	in.Gaps = slices.DeleteFunc(slices.Clone(whole.Gaps), func(gap Gap) bool { return gap.Part == PartIngresses })
	chosen := sets.New[api.Source]()
	for i := range whole.Bars {
		if bar := &whole.Bars[i]; c.Has(bar.Name, bar.Labels) {
			in.Bars = append(in.Bars, *bar)
			chosen.Insert(api.Source{Kind: api.SourceBar, Namespace: bar.Namespace, Name: bar.Name})
		}
	}
	for _, w := range whole.allWorks() {
		source := w.Spec.Source
		named := c.Selector == nil && source.Kind == api.SourceBar && slices.Contains(c.Names, source.Name)
		if named || chosen.Has(source) {
			in.held = append(in.held, w)
		}
	}
	return &in
}

// WatchChosen is Watch of only some of a scope's Bars.
func (c *Client) WatchChosen(ctx context.Context, scope Scope, choice Choice, show func(*Snapshot)) error {
	return c.watch(ctx, scope, func(m *Moment) { show(Build(choice.narrow(m.whole()))) })
}
