package spread

import (
	"cmp"
	"container/heap"
	"math"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/canonical"
)

// NoMax is the Max of a claim that has none.
const NoMax = math.MaxInt32

// Claim is the terms on which one cluster takes replicas.
type Claim struct {
	Weight, Min, Max int32
	// Lot settles ties.
	Lot string
}

// Claims returns a function that gives a cluster's claim. bar tells the Bar from all others.
func Claims(bar string, spec *api.Spread) func(cluster string, clusterLabels map[string]string) Claim {
	selectors := make([]labels.Selector, len(spec.Weights))
	for i := range spec.Weights {
		var err error
		if selectors[i], err = metav1.LabelSelectorAsSelector(&spec.Weights[i].ClusterSelector); err != nil {
			selectors[i] = labels.Nothing() // Such a Bar is stalled.
		}
	}
	return func(cluster string, clusterLabels map[string]string) Claim {
		lot := canonical.Hash(bar+"/"+cluster) + cluster
		for i, w := range spec.Weights {
			if selectors[i].Matches(labels.Set(clusterLabels)) {
				return Claim{Weight: ptr.Deref(w.Weight, 1), Min: w.Min, Max: ptr.Deref(w.Max, NoMax), Lot: lot}
			}
		}
		return Claim{Weight: 1, Max: NoMax, Lot: lot}
	}
}

// Divide returns each claim's part of a total. Each starts at its minimum, and the rest goes out one at a
// time by Webster's method. So no part falls when the total rises, or when another claim's maximum falls.
func Divide(total int32, claims []Claim) []int32 {
	q := &queue{claims: claims, parts: make([]int32, len(claims))}
	if total == 0 {
		return q.parts
	}
	left := int64(total)
	for i, c := range claims {
		q.parts[i] = min(c.Min, c.Max)
		left -= int64(q.parts[i])
		if q.parts[i] < c.Max {
			q.open = append(q.open, i)
		}
	}
	for heap.Init(q); left > 0 && len(q.open) > 0; left-- {
		next := q.open[0]
		if q.parts[next]++; q.parts[next] < claims[next].Max {
			heap.Fix(q, 0)
		} else {
			heap.Pop(q)
		}
	}
	return q.parts
}

// queue is a heap of the claims that have room. The first is owed the next replica.
type queue struct {
	claims []Claim
	parts  []int32
	open   []int
}

// Less compares weight / (2 * part + 1). Standbys all come to 0, and share alike among themselves.
func (q *queue) Less(i, j int) bool {
	a, b := q.open[i], q.open[j]
	owed := func(claim, other int) int64 { return int64(q.claims[claim].Weight) * (2*int64(q.parts[other]) + 1) }
	order := cmp.Compare(owed(b, a), owed(a, b))
	if order == 0 && q.claims[a].Weight == 0 {
		order = cmp.Compare(q.parts[a], q.parts[b])
	}
	return order < 0 || order == 0 && q.claims[a].Lot < q.claims[b].Lot
}

func (q *queue) Len() int      { return len(q.open) }
func (q *queue) Swap(i, j int) { q.open[i], q.open[j] = q.open[j], q.open[i] }
func (q *queue) Push(x any)    { q.open = append(q.open, x.(int)) }

func (q *queue) Pop() any {
	last := q.open[len(q.open)-1]
	q.open = q.open[:len(q.open)-1]
	return last
}
