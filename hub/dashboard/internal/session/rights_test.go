package session

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

var (
	shop, bank = fleet.BarRight("list", "shop", ""), fleet.BarRight("list", "bank", "")
	errDown    = errors.New("connection refused")
)

// judge stands for the API server. It allows the namespace shop until that is revoked.
type judge struct {
	*WithT
	rights        *Rights
	clock         *clocktesting.FakeClock
	revoked, down atomic.Bool
	reviews       atomic.Int32
	// meanwhile, if set, runs between a review's decision and its answer.
	meanwhile func(fleet.Right)
}

func withJudge(t *testing.T, test func(*judge)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		j := &judge{WithT: NewWithT(t), clock: clocktesting.NewFakeClock(time.Now())}
		j.rights = &Rights{clock: j.clock, review: j.review}
		test(j)
	})
}

func (j *judge) review(_ context.Context, right fleet.Right) (bool, error) {
	j.reviews.Add(1)
	if j.down.Load() {
		return false, errDown
	}
	allowed := right == shop && !j.revoked.Load()
	if j.meanwhile != nil {
		j.meanwhile(right)
	}
	return allowed, nil
}

// after asks once some time has passed, and lets a renewal get as far as it can.
func (j *judge) after(d time.Duration, rights ...fleet.Right) ([]bool, error) {
	defer synctest.Wait()
	j.clock.Step(d)
	return j.rights.Has(context.Background(), rights...)
}

func TestAnswersAreKeptAndRenewedWithNobodyWaiting(t *testing.T) {
	withJudge(t, func(j *judge) {
		j.Expect(j.after(0, shop, bank)).To(HaveExactElements(true, false))
		j.revoked.Store(true)
		j.Expect(j.after(14*time.Second, bank, shop)).To(HaveExactElements(false, true))
		j.Expect(j.reviews.Load()).To(BeEquivalentTo(2))

		j.Expect(j.after(time.Second, shop)).To(HaveExactElements(true))
		j.Expect(j.after(0, shop)).To(HaveExactElements(false))
		j.revoked.Store(false)
		j.Expect(j.after(40*time.Second, shop)).To(HaveExactElements(true), "a right that is given back")
		j.Expect(j.rights.answers).To(HaveLen(1), "answers that have run out are dropped")
	})
}

func TestWithoutTheAPIServerAnswersRunOut(t *testing.T) {
	withJudge(t, func(j *judge) {
		j.Expect(j.after(0, shop)).To(HaveExactElements(true))
		j.down.Store(true)
		j.Expect(j.after(39*time.Second, shop)).To(HaveExactElements(true))
		j.Expect(j.after(time.Second, shop)).Error().To(MatchError(errDown))
		j.down.Store(false)
		j.Expect(j.after(0, shop)).To(HaveExactElements(true))
	})
}

func TestAnAnswerCanRunOutWhileAnotherIsAwaited(t *testing.T) {
	withJudge(t, func(j *judge) {
		j.Expect(j.after(0, shop)).To(HaveExactElements(true))
		j.revoked.Store(true)
		j.meanwhile = func(right fleet.Right) {
			if right == bank {
				j.clock.Step(30 * time.Second)
			}
		}
		j.Expect(j.after(10*time.Second, shop, bank)).To(HaveExactElements(false, false))
	})
}

func TestAnAnswerThatIsTooLongInComingDoesNotCount(t *testing.T) {
	withJudge(t, func(j *judge) {
		j.meanwhile = func(fleet.Right) { j.clock.Step(40 * time.Second) }
		j.Expect(j.after(0, shop)).Error().To(MatchError(errSlow))
	})
}

func TestALateRenewalBringsNoRightBack(t *testing.T) {
	withJudge(t, func(j *judge) {
		late := make(chan struct{})
		j.meanwhile = func(fleet.Right) {
			if j.reviews.Load() == 2 {
				<-late
			}
		}
		j.Expect(j.after(0, shop)).To(HaveExactElements(true))
		j.Expect(j.after(38*time.Second, shop)).To(HaveExactElements(true))
		j.Expect(j.after(time.Second, shop)).To(HaveExactElements(true))
		j.Expect(j.reviews.Load()).To(BeEquivalentTo(2), "one renewal at a time")
		j.revoked.Store(true)
		j.Expect(j.after(time.Second, shop)).To(HaveExactElements(false))
		close(late)
		synctest.Wait()
		j.Expect(j.after(0, shop)).To(HaveExactElements(false))
	})
}

func TestTheAnswersOfARoundThatFailsAreKept(t *testing.T) {
	withJudge(t, func(j *judge) {
		j.rights.review = func(ctx context.Context, right fleet.Right) (bool, error) {
			if right == bank {
				return false, errDown
			}
			return j.review(ctx, right)
		}
		j.Expect(j.after(0, shop, bank)).Error().To(MatchError(errDown))
		j.Expect(j.after(0, shop)).To(HaveExactElements(true))
		j.Expect(j.reviews.Load()).To(BeEquivalentTo(1))
	})
}
