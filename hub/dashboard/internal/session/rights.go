package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

const (
	// renewAfter is the age at which an answer that is in use is asked for again, with nobody waiting for it.
	renewAfter = 15 * time.Second
	// trustFor is the age at which an answer no longer counts. With the API server's own caches, it keeps
	// the time for which a lost right still works under a minute.
	trustFor = 40 * time.Second

	reviewTimeout = 10 * time.Second
	inFlight      = 16
	maxRounds     = 3
)

var errSlow = errors.New("the hub takes too long to say what you may see")

// Rights remembers what the API server has lately said of one person's rights. It is safe for concurrent use.
type Rights struct {
	review func(context.Context, fleet.Right) (bool, error)
	clock  clock.PassiveClock

	mu       sync.Mutex
	answers  map[fleet.Right]answer
	renewing bool
}

type answer struct {
	allowed bool
	// asked is when the question went out.
	asked time.Time
}

// Has implements fleet.Reader. It fails if the API server cannot be asked, rather than use an old answer.
func (r *Rights) Has(ctx context.Context, rights ...fleet.Right) ([]bool, error) {
	// While some rights are asked about, the answers for others can run out.
	for round := 0; ; round++ {
		has, unknown := r.recall(ctx, rights)
		if len(unknown) == 0 {
			return has, nil
		}
		if round == maxRounds {
			return nil, errSlow
		}
		if err := r.ask(ctx, unknown); err != nil {
			return nil, err
		}
	}
}

// recall returns the answers that still count, and the rights that have none. It starts renewing those that are old.
func (r *Rights) recall(ctx context.Context, rights []fleet.Right) (has []bool, unknown []fleet.Right) {
	r.mu.Lock()
	defer r.mu.Unlock()
	has = make([]bool, len(rights))
	renew := false
	for i, right := range rights {
		known, found := r.answers[right]
		age := r.clock.Since(known.asked)
		if !found || age >= trustFor {
			unknown = append(unknown, right)
			continue
		}
		has[i] = known.allowed
		renew = renew || age >= renewAfter
	}
	if renew && !r.renewing {
		r.renewing = true
		go r.renew(context.WithoutCancel(ctx), rights)
	}
	return has, unknown
}

func (r *Rights) renew(ctx context.Context, rights []fleet.Right) {
	_ = r.ask(ctx, rights) // If it keeps failing, the answers run out, and Has says why.
	r.mu.Lock()
	defer r.mu.Unlock()
	r.renewing = false
}

// ask has the API server review some rights. Each answer is kept at once, so that a page which gives up
// waiting gets further the next time.
func (r *Rights) ask(ctx context.Context, rights []fleet.Right) error {
	r.forgetOld()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for _, right := range rights {
		group.Go(func() error {
			asked := r.clock.Now()
			allowed, err := r.review(ctx, right)
			if err != nil {
				return fmt.Errorf("the hub cannot be asked what you may see: %w", err)
			}
			r.remember(right, answer{allowed, asked})
			return nil
		})
	}
	return group.Wait()
}

func (r *Rights) forgetOld() {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.answers, func(_ fleet.Right, old answer) bool { return r.clock.Since(old.asked) >= trustFor })
}

// remember stores an answer, but not in place of that to a later question.
func (r *Rights) remember(right fleet.Right, fresh answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.answers == nil {
		r.answers = map[fleet.Right]answer{}
	}
	if !r.answers[right].asked.After(fresh.asked) {
		r.answers[right] = fresh
	}
}

// reviewAs returns a function that asks whether a client's own user has a right.
func reviewAs(c client.Writer) func(context.Context, fleet.Right) (bool, error) {
	return func(ctx context.Context, right fleet.Right) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
		defer cancel()
		review := &authorizationv1.SelfSubjectAccessReview{}
		review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Verb: right.Verb, Group: right.Group, Resource: right.Resource, Namespace: right.Namespace, Name: right.Name,
		}
		err := c.Create(ctx, review)
		return review.Status.Allowed, err
	}
}
