package logs

import (
	"encoding/json"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// cursor is where an answer ended. The reader carries it from page to page, so the agent keeps no
// state, and a lost page or a restarted agent loses no line.
type cursor struct {
	// Began is when the first page was read.
	Began time.Time `json:"began"`
	// Pods holds a position for each pod that is being read, by UID.
	Pods map[string]position `json:"pods,omitempty"`
	// Notice is a digest of the last notice about the whole request, so that it is given once.
	Notice uint32 `json:"notice,omitempty"`
}

// position is how far one container's log has been read.
type position struct {
	Pod       string `json:"pod"`
	Container string `json:"container"`
	// Run is the container's restart count.
	Run int32 `json:"run,omitempty"`
	// Ended is true if that run is over and has been read to its end.
	Ended bool `json:"ended,omitempty"`
	// Current is true if the previous run was asked for, and the kubelet serves it as the current one.
	Current bool `json:"current,omitempty"`
	mark
	// Notice is a digest of the last failure to read, so that it is reported once.
	Notice uint32 `json:"notice,omitempty"`
}

// begin moves to a later run. The time stays, since a kubelet may serve a run before the pod's status counts it.
func (p *position) begin(run int32) { p.Run, p.Ended, p.mark = run, false, mark{Time: p.Time} }

// mark names the last line read. Times alone would not do: lines share them, and those of stdout
// and stderr interleave out of order.
type mark struct {
	Time time.Time `json:"time,omitzero"`
	// Sum is a digest of the line, and Count how many lines with this time and text have been read.
	// With no count there is no such line, and the mark is just a time.
	Sum   uint32 `json:"sum,omitempty"`
	Count int    `json:"count,omitempty"`
}

func parseCursor(text string) (cursor, error) {
	var c cursor
	if text != "" && (json.Unmarshal([]byte(text), &c) != nil || c.Began.IsZero() || !c.plausible()) {
		return cursor{}, errors.New("spec.cursor is not one that this agent gave: leave it out to start afresh")
	}
	return c, nil
}

// plausible reports whether an agent could have written a cursor. A tenant may send any, and an answer repeats
// parts of it. If the hub refused that answer, the agent would read the page again and again.
func (c cursor) plausible() bool {
	for _, p := range c.Pods {
		if len(validation.IsDNS1123Subdomain(p.Pod)) > 0 || len(validation.IsDNS1123Label(p.Container)) > 0 {
			return false
		}
	}
	_, err := c.encode() // Some times can be parsed and not written.
	return err == nil && len(c.Pods) <= maxPods
}

func (c cursor) encode() (string, error) {
	data, err := json.Marshal(c)
	return string(data), err
}
