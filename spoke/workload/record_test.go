package workload

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/spoke/objects"
)

func service(name, hash string) api.InventoryEntry {
	return api.InventoryEntry{ObjectRef: api.ObjectRef{Kind: "Service", Name: name}, Hash: hash}
}

func TestOnlyAStatusWithoutNewsWaitsToBeStored(t *testing.T) {
	g := NewWithT(t)
	stored := &api.AppliedBarStatus{WorkStatus: api.WorkStatus{ObservedGeneration: 1, Outcome: api.OutcomeHealthy}, Inventory: objects.Inventory{service("a", "old")}}
	applied := &api.AppliedBarStatus{
		WorkStatus: api.WorkStatus{ObservedGeneration: 2, Outcome: api.OutcomeProgressing}, Inventory: objects.Inventory{service("a", "new"), service("b", "new")},
	}
	g.Expect(canWait(applied, stored)).To(BeTrue())
	for news, add := range map[string]func(*api.AppliedBarStatus){
		"a result":      func(s *api.AppliedBarStatus) { s.Outcome = api.OutcomeFailed },
		"pods":          func(s *api.AppliedBarStatus) { s.Pods = &api.PodCounts{} },
		"a repair":      func(s *api.AppliedBarStatus) { s.Repairs++ },
		"a deletion":    func(s *api.AppliedBarStatus) { s.Inventory = s.Inventory[1:] },
		"the same spec": func(s *api.AppliedBarStatus) { s.ObservedGeneration = stored.ObservedGeneration },
	} {
		status := applied.DeepCopy()
		add(status)
		g.Expect(canWait(status, stored)).To(BeFalse(), news)
	}
}

func TestUnstoredEntriesHoldOnlyForTheirAppliedBar(t *testing.T) {
	g := NewWithT(t)
	bar := &api.AppliedBar{ObjectMeta: metav1.ObjectMeta{UID: "1"}}
	bar.Status.Inventory = objects.Inventory{service("a", "old"), service("b", "")}
	u := &unstored{uid: "1", inventory: objects.Inventory{service("a", "new")}}
	g.Expect(u.over(bar)).To(Equal(objects.Inventory{service("a", "new"), service("b", "")}))
	bar.UID = "2"
	g.Expect(u.over(bar)).To(BeEquivalentTo(bar.Status.Inventory))
}
