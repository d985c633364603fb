package queue

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyATenantsOwnHeavyWorkWaitsForItsHeavyWork(t *testing.T) {
	g, lane := NewWithT(t), &HeavyLane{}
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	enter := func(ctx context.Context, tenant string, size int) error {
		_, err := lane.Enter(ctx, tenant, size)
		return err
	}
	leave, err := lane.Enter(impatient, "a", HeavySize)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(enter(impatient, "a", HeavySize)).To(MatchError(context.Canceled))
	g.Expect(enter(impatient, "a", HeavySize-1)).To(Succeed())
	g.Expect(enter(impatient, "b", HeavySize)).To(Succeed())

	next := make(chan error)
	go func() { next <- enter(t.Context(), "a", HeavySize) }()
	leave()
	g.Expect(<-next).To(Succeed())
}
