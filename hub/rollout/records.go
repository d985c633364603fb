package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// maxRecordText bounds a record's detail and name.
const maxRecordText = 256

// oneOffs are the annotations whose each value is one request.
var oneOffs = []string{api.AnnotationApprove, api.AnnotationRetry, api.AnnotationUndo, api.AnnotationRestart, api.AnnotationNow}

// record adds to a state's records. To make room it drops the oldest of a revision that is not in use.
func record(s *api.RolloutState, r api.Record, now time.Time) {
	if len(s.Records) >= api.MaxRecords {
		inUse := []string{s.Revision, s.SpecRevision, s.LastGoodRevision}
		oldest := max(0, slices.IndexFunc(s.Records, func(old api.Record) bool { return !slices.Contains(inUse, old.Revision) }))
		s.Records = slices.Delete(s.Records, oldest, oldest+1)
	}
	if s.Resend != nil && (r.Action == api.ActionApprove || r.Action == api.ActionFail) {
		r.Resend = s.Serial
	}
	r.Time, r.Detail, r.By = metav1.NewTime(now.Truncate(time.Second)), text.Clip(r.Detail, maxRecordText), text.Clip(r.By, maxRecordText)
	s.Records = append(s.Records, r)
}

// record notes a request that has been acted on, under the name that came with it.
func (s *steering) record(action api.Action, revision, detail string) {
	by := s.bar.Annotations[api.AnnotationRequestedBy]
	record(s.state, api.Record{Action: action, Revision: revision, Detail: detail, By: by, Verified: s.vouched && by != ""}, s.history.Now)
}

// A Bar has room for one name. If two requests come before the hub has seen the first, that name may be either's.

// unsignedPrefix marks, among the handled requests, one that is still waiting and whose name may not be its own.
const unsignedPrefix = "unsigned-"

// pending returns the digests of the requests that the hub has yet to take.
func (s *steering) pending() []string {
	var all []string
	for _, annotation := range oneOffs {
		if value := s.bar.Annotations[annotation]; value != "" && !Handled(s.state, annotation, value) {
			all = append(all, digest(annotation, value))
		}
	}
	if !SawPins(s.bar, s.state) {
		all = append(all, pinsPrefix)
	}
	if s.confirmsRemovals() {
		all = append(all, digest(api.AnnotationPrune, s.bar.Annotations[api.AnnotationPrune]))
	}
	return all
}

// weighName finds out whether the API server vouches for the name on the Bar as that of the request to take.
func (s *steering) weighName() {
	pending := s.pending()
	s.vouched = s.history.Protected && len(pending) == 1 && !slices.Contains(s.state.HandledRequests, unsignedPrefix+pending[0])
}

// markUnsigned keeps a name that nothing vouches for now from being verified when a request's wait is over.
func (s *steering) markUnsigned() {
	for _, request := range s.pending() {
		if !s.vouched && !slices.Contains(s.state.HandledRequests, unsignedPrefix+request) {
			s.remember(unsignedPrefix + request)
		}
	}
}

// confirmsRemovals reports whether the Bar has a new confirmation of the removals that its status shows.
func (s *steering) confirmsRemovals() bool {
	held, token := s.bar.Status.HeldRemovals, s.bar.Annotations[api.AnnotationPrune]
	return held != nil && held.Token == token && !Handled(s.state, api.AnnotationPrune, token)
}

// seePrune records a confirmation. The plan acts on it.
func (s *steering) seePrune() {
	if s.confirmsRemovals() {
		held := s.bar.Status.HeldRemovals
		s.remember(digest(api.AnnotationPrune, held.Token))
		s.record(api.ActionPrune, s.state.Revision, text.NamesOf(held.Clusters, int(held.Count)))
	}
}

// Describe puts a record into words that follow the name of its revision.
func Describe(r api.Record) string {
	what := map[api.Action]string{
		api.ActionApprove: "approved for stage " + r.Detail,
		api.ActionUndo:    "undone to " + r.Detail,
		api.ActionRetry:   "retried",
		api.ActionRestart: "restarted",
		api.ActionNow:     "let past its windows",
		api.ActionPin:     "pins set to " + r.Detail,
		api.ActionUnpin:   "pins ended",
		api.ActionPrune:   "pruned from " + r.Detail,
		api.ActionFail:    "stopped because " + r.Detail,
	}[r.Action]
	what = cmp.Or(what, string(r.Action))
	if r.Resend > 0 {
		what = fmt.Sprintf("resend %d %s", r.Resend, what)
	}
	switch {
	case r.Action == api.ActionFail:
		return what
	case r.By == "":
		return what + " by someone unnamed"
	case r.Verified:
		return what + " by " + r.By
	}
	return what + " by " + r.By + " (unverified)"
}
