package workload

import "time"

const (
	// tolerance is how many like edits in quick succession are repaired at once, with no more said.
	tolerance = 5
	// calm is how long an object must be left alone after a repair for its rivalry to be over.
	calm       = 20 * time.Second
	maxBackoff = 5 * time.Minute
)

// rivalry is a run of edits or deletions of one object, each soon after the last was repaired. nil is none.
type rivalry struct {
	// counts has how often each drift was repaired, and repairs the greatest of them.
	counts  map[string]int
	repairs int
	last    time.Time
	drift   string
}

// after counts one more repair, and returns the rivalry that it is part of.
func (r *rivalry) after(drift string, now time.Time) *rivalry {
	if r == nil || !now.Before(r.endsAt()) {
		r = &rivalry{counts: map[string]int{}}
	}
	r.last = now
	if r.counts[drift]++; r.counts[drift] > r.repairs {
		r.repairs, r.drift = r.counts[drift], drift
	}
	return r
}

// retryAt returns when the next repair may be made.
func (r *rivalry) retryAt() time.Time {
	if r.repairs < tolerance {
		return r.last
	}
	return r.last.Add(min(time.Second<<min(r.repairs-tolerance, 16), maxBackoff))
}

func (r *rivalry) endsAt() time.Time { return r.retryAt().Add(calm) }

func (r *rivalry) established(now time.Time) bool {
	return r != nil && r.repairs >= tolerance && now.Before(r.endsAt())
}
