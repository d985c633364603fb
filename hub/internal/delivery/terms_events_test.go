package delivery_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// store names the variable, the ManagedCluster's annotation that has its value, and the pods' that gets it.
const store = "store"

// What stands among the reasons for things that status has no word for.
const (
	lateAgent        = "LateAgent"
	missedByItsClock = "MissedByItsClock"
	openedByRequest  = "OpenedByRequest"
	springForward    = "SpringForward"
	fallBack         = "FallBack"
)

// seasons pairs zones with a time shortly before their clocks change.
var seasons = []struct{ zone, eve string }{
	{"Europe/Lisbon", "2030-03-30"}, {"Europe/Lisbon", "2030-10-26"},
	{"America/New_York", "2030-03-09"}, {"America/New_York", "2030-11-02"},
	{"Australia/Lord_Howe", "2030-04-06"}, {"Australia/Lord_Howe", "2030-10-05"},
}

// readStore gives a Bar's pods their cluster's value of the variable.
func readStore(spec *api.BarSpec) {
	patch := `{"metadata":{"annotations":{"store":"${{ vars.store }}"}}}`
	spec.Variables = []api.Variable{{Name: store, Annotation: store}}
	spec.Overrides = append(spec.Overrides, api.Override{
		ClusterSelector: &metav1.LabelSelector{}, Template: &api.Manifest{RawExtension: runtime.RawExtension{Raw: []byte(patch)}},
	})
}

// useTerms gives the history variables and windows, and moves it to the eve of a change of the clocks.
func (s *simulation) useTerms() {
	r := s.rand
	season := pick(r, seasons...)
	eve, err := time.Parse(time.DateOnly, season.eve)
	must(err)
	s.zone, s.now = season.zone, eve.Add(time.Duration(r.IntN(24*60))*time.Minute)
	s.listening = s.now.Add(-grace)
	readStore(&s.bar.Spec)
	if r.IntN(6) > 0 {
		s.bar.Spec.Windows = s.randomWindows()
	}
	if s.bar.Spec.Rollout != nil && r.IntN(3) > 0 {
		s.bar.Spec.Rollout.MaxUnreachable = new(intstr.FromInt(r.IntN(3)))
	}
	for _, c := range s.clusters {
		c.annotations[store], c.annotations[api.AnnotationTimeZone] = c.name, s.randomZone()
		c.skew = pick(r, 0, 0, 2*time.Minute, -2*time.Minute)
	}
}

func (s *simulation) randomZone() string {
	return pick(s.rand, s.zone, s.zone, s.zone, "Asia/Kolkata", "")
}

func (s *simulation) randomWindows() []api.Window {
	r := s.rand
	windows := make([]api.Window, 1+r.IntN(2))
	for i := range windows {
		windows[i] = api.Window{
			Days:     pick(r, nil, nil, nil, []string{"sun", "Wednesday"}),
			Start:    pick(r, "00:30", "01:00", "1:30", "02:15", "23:00"),
			Duration: metav1.Duration{Duration: pick(r, 30*time.Minute, time.Hour, 3*time.Hour, 12*time.Hour)},
			TimeZone: pick(r, "", "", "", s.zone),
		}
	}
	return windows
}

func (s *simulation) upsetTerms() {
	r, c := s.rand, pick(s.rand, s.clusters...)
	s.serial++
	switch r.IntN(20) {
	case 0, 1, 2:
		s.changeValue(c)
	case 3:
		c.annotations[api.AnnotationTimeZone] = pick(r, unknownZone, s.randomZone())
		s.notef("%s is in %q", c.name, c.annotations[api.AnnotationTimeZone])
	case 4:
		s.edit(func(spec *api.BarSpec) { spec.Windows = pick(r, nil, s.randomWindows(), s.randomWindows()) })
		s.notef("windows: %v", s.bar.Spec.Windows)
	case 5:
		from := s.now.Truncate(tick).Add(pick(r, 0, tick, 6*time.Hour))
		freeze := api.Freeze{From: metav1.NewTime(from), Until: metav1.NewTime(from.Add(pick(r, time.Hour, 36*time.Hour)))}
		s.edit(func(spec *api.BarSpec) { spec.Freezes = []api.Freeze{freeze} })
		s.notef("freeze: %v", freeze)
	case 6, 7:
		s.pin(c.name, pick(r, time.Time{}, s.now.Add(time.Hour), s.now.Add(30*time.Hour)))
		s.notef("pins: %s", s.bar.Annotations[api.AnnotationPin])
	case 8:
		s.unpin(c.name)
		s.notef("%s is unpinned", c.name)
	case 9, 10:
		s.bar.Annotations[api.AnnotationRestart] = strconv.Itoa(s.serial)
		s.referee.noteRestart()
		s.notef("restart")
	case 11:
		s.request(api.AnnotationNow, s.state().Revision, "")
		s.referee.nowFor = s.state().Revision
	case 12:
		s.notef("the hub restarts")
		s.restartHub()
	case 13, 14, 15:
		s.lastMinute(c)
	default:
		s.lull(s.now.Add(pick(r, time.Hour, 9*time.Hour, 26*time.Hour)))
	}
}

func (s *simulation) changeValue(c *cluster) {
	switch n := s.rand.IntN(8); n {
	case 0, 1:
		delete(c.annotations, store)
	case 2:
		c.annotations[store] = strings.Repeat("x", api.MaxValueSize+1)
	default:
		c.annotations[store] = fmt.Sprint(pick(s.rand, "", "", "\"\n${{ ", poison), c.name, ":", s.serial)
	}
	s.notef("%s has the value %.20q", c.name, c.annotations[store])
}

// lastMinute makes a change just before a cluster's window closes, which its agent may not see in time.
func (s *simulation) lastMinute(c *cluster) {
	table, from := s.timetable(c), s.now
	if !table.open(from) {
		from = table.next(from, true)
	}
	if from.IsZero() || len(table.windows) == 0 {
		return
	}
	if closing := table.next(from, false); closing.Sub(s.now) > time.Minute {
		s.lull(closing.Add(-time.Minute))
	}
	if s.rand.IntN(3) == 0 {
		s.changeValue(c)
	} else {
		s.edit(func(spec *api.BarSpec) { spec.Image = fmt.Sprint(pick(s.rand, "app", "app", crashes), ":", s.serial) })
	}
	away := !c.cutOff && s.rand.IntN(3) > 0
	s.notef("last minute for %s, away %t: %s", c.name, away, s.bar.Spec.Image)
	c.cutOff = c.cutOff || away
	s.lull(s.now.Add(30 * time.Second))
	c.offline = c.cutOff
	if away {
		s.lull(s.now.Add(pick(s.rand, 2*time.Minute, time.Hour)))
		c.setOffline(false)
	}
}

// lull leaves the fleet to itself until a time.
func (s *simulation) lull(until time.Time) {
	if s.referee.err == nil {
		s.referee.err = s.advance(until)
	}
	s.now = until
	s.notef("a lull ends")
}

// mendTerms ends the pins that would not end, and gives every cluster a value and a zone.
func (s *simulation) mendTerms() {
	s.notef("the terms are mended")
	for _, c := range s.clusters {
		s.unpin(c.name)
		if !c.hasValue() {
			c.annotations[store] = c.name
		}
		if c.annotations[api.AnnotationTimeZone] == unknownZone {
			c.annotations[api.AnnotationTimeZone] = s.zone
		}
	}
}

// restOnTerms checks a settled fleet. A write that fails counts against maxFailures only while its window is open, so
// it can hold a stage in turns with another, or through a soak that is longer. That must end once it can be written.
func (s *simulation) restOnTerms() error {
	refused := s.referee.count(func(c *cluster) bool { return s.server.refuses[c.name] })
	err := s.referee.checkTermsAtRest()
	policy := s.bar.Spec.Rollout
	if err == nil || refused == 0 || len(s.bar.Spec.Windows) == 0 || policy == nil || policy.MaxFailures.IntValue() == 0 {
		return err
	}
	clear(s.server.refuses)
	if err := s.settle(); err != nil {
		return err
	}
	return s.referee.checkTermsAtRest()
}

// noteTerms notes the rare things that a history has come to.
func (s *simulation) noteTerms() {
	for _, c := range s.clusters {
		if s.late(c) {
			s.reasons[lateAgent] = true
		}
		if s.late(c) && c.skew > 0 && s.timetable(c).open(s.now) {
			s.reasons[missedByItsClock] = true
		}
	}
	if s.state().OpenFor != "" {
		s.reasons[openedByRequest] = true
	}
}

// noteClocks notes whether the clocks change in a wait for a window.
func (s *simulation) noteClocks(until time.Time) {
	zone, err := time.LoadLocation(s.zone)
	must(err)
	_, before := s.now.In(zone).Zone()
	if _, after := until.In(zone).Zone(); after > before {
		s.reasons[springForward] = true
	} else if after < before {
		s.reasons[fallBack] = true
	}
}

// pin holds a cluster until a time, which is zero for no end.
func (f *fleet) pin(name string, until time.Time) {
	f.pins[name] = until
	f.writePins()
}

func (f *fleet) unpin(name string) {
	delete(f.pins, name)
	f.writePins()
}

func (f *fleet) writePins() {
	all := []map[string]string{}
	for _, c := range f.clusters {
		if until, found := f.pins[c.name]; found && until.IsZero() {
			all = append(all, map[string]string{"cluster": c.name})
		} else if found {
			all = append(all, map[string]string{"cluster": c.name, "until": until.Format(time.RFC3339)})
		}
	}
	value, err := json.Marshal(all)
	must(err)
	f.bar.Annotations[api.AnnotationPin] = string(value)
}

func (f *fleet) pinned(c *cluster) bool {
	until, found := f.pins[c.name]
	return found && (until.IsZero() || f.now.Before(until)) && f.server.specs[c.name].State == api.StatePresent
}

func (c *cluster) hasValue() bool {
	value, found := c.annotations[store]
	return found && len(value) <= api.MaxValueSize
}
