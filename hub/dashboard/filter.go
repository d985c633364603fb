package dashboard

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/summary"
)

// filter is what a page's address asks to see. Empty fields admit everything.
type filter struct {
	// bar and cluster are parts of names.
	bar, cluster string
	labels       labels.Selector
	state        api.Compliance
	reason       string
	// mistake says why a selector, which then admits nothing, cannot be used.
	mistake string
}

func newFilter(s *fleet.Snapshot, query url.Values) *filter {
	part := func(name string) string { return strings.ToLower(strings.TrimSpace(query.Get(name))) }
	f := &filter{bar: part("bars"), cluster: part("clusters"), state: api.Compliance(query.Get("state")), reason: query.Get("reason")}
	var err error
	if f.labels, err = labels.Parse(query.Get("labels")); err != nil {
		f.labels, f.mistake = labels.Nothing(), fmt.Sprintf("Write a label selector such as env=prod,ring!=canary (%v).", err)
	} else if !f.labels.Empty() && s.Lacks(fleet.PartClusters) {
		f.labels, f.mistake = labels.Nothing(), "These are the labels of clusters, which you may not list."
	}
	return f
}

// picksClusters reports whether it asks for some clusters only.
func (f *filter) picksClusters() bool { return f.cluster != "" || !f.labels.Empty() }

func (f *filter) admitsBar(b *fleet.Bar) bool { return strings.Contains(b.Namespace+"/"+b.Name, f.bar) }

func (f *filter) admitsCluster(s *fleet.Snapshot, name string) bool {
	var set labels.Set
	if c := s.Cluster(name); c != nil {
		set = c.Labels
	}
	return strings.Contains(name, f.cluster) && f.labels.Matches(set)
}

func (f *filter) admitsVerdict(state api.Compliance, reason string) bool {
	return (f.state == "" || f.state == state) && (f.reason == "" || f.reason == reason)
}

// worstFirst orders two states.
func worstFirst(a, b api.Compliance) int { return summary.Severity(b) - summary.Severity(a) }

// paged is one page of a list.
type paged[T any] struct {
	Items []T `json:"items"`
	// Page counts from 1.
	Page  int `json:"page"`
	Pages int `json:"pages"`
	Total int `json:"total"`
}

// paginate returns the page with the given number, or else the nearest.
func paginate[T any](all []T, size int, number string) paged[T] {
	pages := max(1, (len(all)+size-1)/size)
	page, _ := strconv.Atoi(number) // Anything else is the first.
	page = min(max(page, 1), pages)
	return paged[T]{append([]T{}, all[(page-1)*size:min(page*size, len(all))]...), page, pages, len(all)}
}

// brief returns a Bar without the lists that grow with the fleet or are sent apart.
func brief(b *fleet.Bar) *fleet.Bar {
	short := *b
	short.Reason, short.Rollout.State = reasonOf(b), rolloutOf(b)
	short.Rows, short.Problems, short.Secrets, short.Pins = nil, nil, nil, nil
	if b.Replicas != nil {
		short.Replicas = new(*b.Replicas)
		short.Replicas.Shares = nil
	}
	return &short
}
