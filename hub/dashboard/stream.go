package dashboard

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

const (
	// refresh is how often a stream looks whether its viewer has another Snapshot.
	refresh = 100 * time.Millisecond
	// beat is the longest time between two events, so that the page can tell a quiet fleet from a dead server.
	beat = 2 * time.Second
	// writeTimeout is how long a browser has to take an event.
	writeTimeout = 30 * time.Second
)

// frame is what every page shows around its content.
type frame struct {
	Hub string `json:"hub"`
	// User is who is signed in to the hosted dashboard, and MayAct whether the page's Bar has buttons for them.
	User   string        `json:"user"`
	MayAct bool          `json:"mayAct"`
	Stale  *fleet.Notice `json:"stale"`
	Gaps   []fleet.Gap   `json:"gaps"`
}

// look returns what the viewer may see now, and the frame of the page that a request is for.
func (v viewer) look(r *http.Request) (*fleet.Snapshot, frame, error) {
	snapshot, err := v.snapshot(r.Context())
	if err != nil {
		return nil, frame{}, err
	}
	around, bar := frame{Hub: v.hub, User: v.name, Stale: snapshot.Stale, Gaps: snapshot.Gaps}, barKey(r)
	around.MayAct, err = v.mayAct(r.Context(), snapshot.Bar(bar.Namespace, bar.Name))
	return snapshot, around, err
}

// view makes a page's content: a struct, none of whose fields is ever left out of its JSON.
// It must use nothing of the request but its address, since viewers with the same Snapshot share the result.
type view func(*fleet.Snapshot, *http.Request) any

// live streams a view. The first event has all its fields, and later ones those that have changed, with the time.
// A change that the viewer cannot see causes no event.
func live(content view) handler {
	pages := &openPages{content: content}
	return func(v viewer, w http.ResponseWriter, r *http.Request) {
		var shown *openPage
		defer func() { pages.release(shown) }()
		var shownAt, sentAt time.Time
		sent, tick := fields{}, time.Tick(refresh)
		for {
			snapshot, around, err := v.look(r)
			if err != nil && shown == nil {
				http.Error(w, err.Error(), http.StatusBadGateway)
			}
			changed := fields{}
			if err == nil && !shown.isOf(snapshot) {
				pages.release(shown)
				shown, shownAt = pages.hold(snapshot, r), snapshot.Time
				changed, err = sent.turnTo(shown, around)
			}
			if err == nil && (len(changed) > 0 || time.Since(sentAt) >= beat) {
				err = changed.send(w, shownAt)
				sentAt = time.Now()
			}
			if err != nil {
				return // The page shows that it has lost the stream, and learns why when it tries again.
			}
			select {
			case <-r.Context().Done():
				return
			case <-tick:
			}
		}
	}
}

// fields are the top-level fields of a page, as JSON.
type fields map[string]json.RawMessage

func fieldsOf(content any) (all fields, _ error) {
	data, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &all)
	return all, err
}

// turnTo takes in a page and its frame, and returns the fields that are new or different.
func (f fields) turnTo(page *openPage, around frame) (fields, error) {
	content, err := page.fields()
	if err != nil {
		return nil, err
	}
	changed, err := f.update(around)
	if err != nil {
		return nil, err
	}
	maps.Copy(changed, f.merge(content))
	return changed, nil
}

// update is merge for the fields of a struct.
func (f fields) update(content any) (fields, error) {
	next, err := fieldsOf(content)
	return f.merge(next), err
}

// merge takes in some fields, and returns those that are new or different. It leaves next as it is.
func (f fields) merge(next fields) fields {
	changed := fields{}
	for name, value := range next {
		if !bytes.Equal(f[name], value) {
			changed[name], f[name] = value, value
		}
	}
	return changed
}

// send writes the fields as an event of a time.
func (f fields) send(w http.ResponseWriter, at time.Time) (err error) {
	if f["time"], err = at.Truncate(time.Second).MarshalJSON(); err != nil {
		return err
	}
	return sendEvent(w, f)
}

// sendEvent writes one server-sent event.
func sendEvent(w http.ResponseWriter, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // Otherwise nginx would hold events back.
	// The deadline ends the stream of a browser that has stopped reading. It must not run between two events.
	stream := http.NewResponseController(w)
	_ = stream.SetWriteDeadline(time.Now().Add(writeTimeout)) // It fails only where the write will.
	defer func() { _ = stream.SetWriteDeadline(time.Time{}) }()
	if _, err := fmt.Fprintf(w, "data: %s\n\n", data); err != nil {
		return err
	}
	return stream.Flush()
}
