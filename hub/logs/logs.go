// Package logs reads a cluster's logs from the hub, a request at a time.
package logs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/world"
	"github.com/barkeep-dev/barkeep/internal/text"
)

const (
	// retryPause is how many tokens a failed request takes from the limiter, which gains one a second.
	retryPause  = 3
	stillTrying = "; still trying"
	// followWait is how long an agent may hold a request while there is no new line.
	followWait = 15
	// maxPages ends a reading that does not follow, if the log grows faster than it is read.
	maxPages = 100
)

// Entry is a line of a log, or a notice about it. Its text is safe for a terminal.
type Entry struct {
	Cluster   string    `json:"cluster"`
	Pod       string    `json:"pod,omitempty"`
	Container string    `json:"container,omitempty"`
	Time      time.Time `json:"time,omitzero"`
	Text      string    `json:"text"`
	Notice    bool      `json:"notice,omitempty"`
}

// Reader reads one cluster's logs.
type Reader struct {
	Client  client.WithWatch
	Cluster string
	Spec    api.LogRequestSpec
	// Follow keeps reading until the context ends, through any outage after the first page.
	Follow bool
	// Await has a reader that follows also wait out an outage before the first page.
	Await bool
	// Emit is given each page's entries, in the order of their times.
	Emit func([]Entry)
}

// Read reads the logs. It returns nil if ctx ends while it follows them.
func (r *Reader) Read(ctx context.Context) error {
	offline, err := r.offline(ctx)
	switch {
	case err != nil:
		return err
	case offline != "" && (!r.Follow || !r.Await):
		return errors.New(offline)
	case offline != "":
		r.notice(offline + stillTrying)
	}
	interrupted := offline != ""
	source, spec := &asker{client: r.Client, cluster: r.Cluster}, r.Spec
	pace := rate.NewLimiter(1, retryPause)
	for pages := 1; ; pages++ {
		answer, err := source.ask(ctx, spec)
		switch {
		case ctx.Err() != nil && r.Follow:
			return nil
		case err != nil && !r.outlasts(err, spec.Cursor == ""):
			return err
		case err != nil:
			if !interrupted {
				r.notice(err.Error() + stillTrying)
			}
			interrupted = true
			_ = pace.WaitN(ctx, retryPause) // If ctx has ended, so does the next request.
			continue
		case answer.Refusal != "":
			return errors.New(text.Line(answer.Refusal))
		case interrupted:
			r.notice("resumed")
			interrupted = false
		}
		r.Emit(entries(r.Cluster, answer))
		spec.Cursor = answer.Cursor
		switch {
		case r.Follow:
			spec.WaitSeconds = followWait
		case !answer.More:
			return nil
		case pages == maxPages:
			r.notice(fmt.Sprintf("stopped after %d pages: ask for fewer lines, or follow the log", maxPages))
			return nil
		}
		if !answer.More {
			_ = pace.Wait(ctx)
		}
	}
}

// outlasts reports whether the reading goes on after a request has failed.
func (r *Reader) outlasts(err error, first bool) bool {
	final := errors.As(err, new(denied)) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsInvalid(err)
	return r.Follow && (!first || r.Await) && !final
}

func (r *Reader) notice(message string) {
	r.Emit([]Entry{{Cluster: r.Cluster, Text: text.Line(message), Notice: true}})
}

// offline says why no answer will come, if the hub knows that and the user may see it.
func (r *Reader) offline(ctx context.Context) (string, error) {
	why, err := world.Offline(ctx, r.Client, r.Cluster)
	switch {
	case apierrors.IsNotFound(err):
		return "", errors.New("no such cluster has the addon: `barkeep status` lists those that do, or says if Barkeep is not installed")
	case apierrors.IsForbidden(err):
		return "", nil
	}
	return why, err
}

// entries merges an answer's logs by time, keeping the order within each.
func entries(cluster string, answer *api.LogRequestStatus) []Entry {
	type keyed struct {
		Entry
		key time.Time
	}
	var all []keyed
	for _, log := range answer.Logs {
		entry := Entry{Cluster: cluster, Pod: text.Line(log.Pod), Container: text.Line(log.Container)}
		if notice := entry; log.Notice != "" {
			notice.Text, notice.Notice = text.Line(log.Notice), true
			all = append(all, keyed{Entry: notice})
		}
		var latest time.Time
		for _, line := range log.Lines {
			if line.Time.After(latest) {
				latest = line.Time.Time
			}
			entry.Time, entry.Text = line.Time.Time, printable(line.Text)
			all = append(all, keyed{entry, latest})
		}
	}
	slices.SortStableFunc(all, func(a, b keyed) int { return a.key.Compare(b.key) })
	merged := make([]Entry, len(all))
	for i := range all {
		merged[i] = all[i].Entry
	}
	return merged
}

// printable is text.Line, but keeps the tabs that indent stack traces.
func printable(line string) string {
	parts := strings.Split(line, "\t")
	for i := range parts {
		parts[i] = text.Line(parts[i])
	}
	return strings.Join(parts, "\t")
}
