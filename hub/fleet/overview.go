package fleet

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/work"
)

const (
	// sampledBars is how many Bars are looked at to find those with the most clusters.
	sampledBars = 500
	// maxSelectorBytes keeps a request's URL within the 8 KiB that proxies commonly allow.
	maxSelectorBytes = 5000
)

// ReadOverview is Read for a list of Bars, clusters and orphans. A Bar's rows are only those that its
// status names, and no cluster has a compliance. That spares the API server from encoding most BarWorks.
func (c *Client) ReadOverview(ctx context.Context, scope Scope) (*Snapshot, error) {
	sources, gaps, err := c.sources(ctx, scope)
	if err != nil {
		return nil, err
	}
	var sample api.BarList
	// If this fails, no BarWork is left out, and the read of all Bars says why.
	_ = c.kube.List(ctx, &sample, client.InNamespace(scope.Namespace), client.Limit(sampledBars))
	for i := range sources {
		if s := &sources[i]; s.part == PartRows && scope.Name == "" {
			s.options = append(s.options, client.MatchingFieldsSelector{Selector: withoutWorksOf(sample.Items)})
		}
	}
	in, err := c.readInput(ctx, sources, gaps)
	if err != nil {
		return nil, err
	}
	in.overview = true
	return Build(in), nil
}

// withoutWorksOf returns a selector that leaves out the Bars' BarWorks. If not all fit into it, it takes
// the Bars with the most clusters. It sorts the Bars.
func withoutWorksOf(bars []api.Bar) fields.Selector {
	slices.SortStableFunc(bars, func(a, b api.Bar) int { return cmp.Compare(total(&b), total(&a)) })
	var terms []fields.Selector
	size := 0
	for i := range bars {
		name := api.Source{Kind: api.SourceBar, Namespace: bars[i].Namespace, Name: bars[i].Name}.WorkName()
		term := fields.OneTermNotEqualSelector(work.NameField, name)
		if size += len(term.String()); size > maxSelectorBytes {
			break
		}
		terms = append(terms, term)
	}
	return fields.AndSelectors(terms...)
}
