package harness

import (
	"slices"
	"sync"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// History watches a list's kind on the hub until the test ends. The function that it returns gives each
// version of each object so far, in the order in which they were stored.
func History[T client.Object](n Tenant, list client.ObjectList, options ...client.ListOption) func() []T {
	n.T.Helper()
	// A watch from no version fails if the API server's cache lags for long.
	fromCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	events, err := n.Fleet.Hub.Client.Watch(n.Ctx, list, append(options, fromCache)...)
	n.Expect(err).NotTo(HaveOccurred())
	n.T.Cleanup(events.Stop)
	var mu sync.Mutex
	var all []T
	go func() {
		for event := range events.ResultChan() {
			if obj, isObject := event.Object.(T); isObject {
				mu.Lock()
				all = append(all, obj)
				mu.Unlock()
			}
		}
	}()
	return func() []T {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(all)
	}
}

// Arrivals follows the namespace's BarWorks. The function that it returns lists, in order, when a cluster
// was first sent each Bar and first healthy on it, as in "db sent" and "db healthy".
func (n Tenant) Arrivals() func(*sandbox.Cluster) []string {
	n.T.Helper()
	works := History[*api.BarWork](n, &api.BarWorkList{}, client.MatchingLabels{api.LabelNamespace: n.NS})
	return func(c *sandbox.Cluster) (steps []string) {
		for _, work := range works() {
			step := work.Spec.Source.Name + " sent"
			if work.Status.Outcome == api.OutcomeHealthy {
				step = work.Spec.Source.Name + " healthy"
			}
			if work.Namespace == c.Name && !slices.Contains(steps, step) {
				steps = append(steps, step)
			}
		}
		return steps
	}
}

// Deletions returns the names of the namespace's objects of some resources that a cluster has been asked
// to delete since a time, in order and each once.
func (n Tenant) Deletions(c *sandbox.Cluster, since time.Time, resources ...string) (names []string) {
	n.T.Helper()
	writes, err := c.Writes(since)
	n.Expect(err).NotTo(HaveOccurred())
	slices.SortFunc(writes, func(a, b sandbox.Write) int { return a.Time.Compare(b.Time) })
	for _, w := range writes {
		ours := w.Namespace == n.NS && slices.Contains(resources, w.Resource)
		if ours && w.Verb == "delete" && !w.DryRun && !slices.Contains(names, w.Name) {
			names = append(names, w.Name)
		}
	}
	return names
}
