package logrelay

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

var epoch = time.Unix(1e9, 0)

// nth returns a namespace's request of that number, for a cluster.
func nth(namespace string, n, cluster int) *api.PodLogRequest {
	return &api.PodLogRequest{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("r", n), UID: types.UID(fmt.Sprint(namespace, n))},
		Spec:       api.PodLogRequestSpec{Cluster: fmt.Sprint("cluster", cluster)},
	}
}

func TestOpenRequestsAreLimitedForEachNamespaceAndCluster(t *testing.T) {
	g, q := NewWithT(t), &quota{}
	for n := range maxOpenOnCluster {
		g.Expect(q.take(nth("shop", n, 0), epoch)).Error().NotTo(HaveOccurred())
	}
	g.Expect(q.take(nth("shop", 100, 0), epoch)).Error().To(MatchError(ContainSubstring("4 logs open on this cluster")))
	for n := maxOpenOnCluster; n < maxOpen; n++ {
		g.Expect(q.take(nth("shop", n, n), epoch)).Error().NotTo(HaveOccurred())
	}
	g.Expect(q.take(nth("shop", 100, 100), epoch)).Error().To(MatchError(ContainSubstring("20 logs open")))
	g.Expect(q.take(nth("bank", 0, 0), epoch)).To(Equal(ticket{uid: "bank0", cluster: "cluster0", due: epoch}))

	first := client.ObjectKeyFromObject(nth("shop", 0, 0))
	held, found := q.find(first)
	g.Expect(found).To(BeTrue())
	g.Expect(held.relayed()).To(Equal(types.NamespacedName{Namespace: "cluster0", Name: "relay-shop0"}))
	q.release(first)
	_, found = q.find(first)
	g.Expect(found).To(BeFalse())
	g.Expect(q.take(nth("shop", 100, 0), epoch)).Error().NotTo(HaveOccurred())
}

func TestPagesWaitAfterABurstButNeverForLong(t *testing.T) {
	g, q := NewWithT(t), &quota{}
	var waits []time.Duration
	for n := range 1000 {
		request := nth("shop", n, 0)
		if held, err := q.take(request, epoch); err == nil {
			waits = append(waits, held.due.Sub(epoch))
			q.release(client.ObjectKeyFromObject(request))
		} else {
			g.Expect(err).To(MatchError(ContainSubstring("5 pages a second")))
		}
	}
	g.Expect(waits).To(HaveLen(2 * maxOpen))
	g.Expect(waits[:maxOpen]).To(HaveEach(BeZero()))
	g.Expect(waits[maxOpen]).To(Equal(time.Second / perSecond))
	g.Expect(waits[2*maxOpen-1]).To(Equal(4 * time.Second))

	later := epoch.Add(5 * time.Second)
	g.Expect(q.take(nth("shop", 0, 0), later)).To(Equal(ticket{uid: "shop0", cluster: "cluster0", due: later}))
}

func TestOnlyIdleNamespacesAreForgotten(t *testing.T) {
	g, q := NewWithT(t), &quota{}
	use := func(namespace string, now time.Time, done bool) {
		g.Expect(q.take(nth(namespace, 0, 0), now)).Error().NotTo(HaveOccurred())
		if done {
			q.release(client.ObjectKeyFromObject(nth(namespace, 0, 0)))
		}
	}
	later := epoch.Add(time.Minute)
	use("idle", epoch, true)
	use("following", epoch, false)
	use("recent", later, true)
	use("new", later, true)
	stranger := types.NamespacedName{Namespace: "stranger", Name: "r0"}
	q.find(stranger)
	q.release(stranger)
	g.Expect(q.tenants).To(And(HaveLen(3), HaveKey("following"), HaveKey("recent"), HaveKey("new")))
}
