package window_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/window"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// In any zone, a state lasts until the time that it names, and changes then.
func FuzzCalendar(f *testing.F) {
	at := func(year int, month time.Month, day int) uint32 {
		return uint32(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix())
	}
	f.Add("Europe/Berlin", at(2030, 3, 31), uint8(0), uint16(150), uint16(30), uint16(0))
	f.Add("Australia/Lord_Howe", at(2030, 4, 6), uint8(0b1000001), uint16(100), uint16(1440), uint16(3000))
	f.Add("Pacific/Apia", at(2011, 12, 29), uint8(0b0100000), uint16(600), uint16(60), uint16(0))
	f.Add("../\x1b", uint32(0), uint8(0), uint16(0), uint16(0), uint16(0))
	f.Fuzz(func(t *testing.T, zone string, unix uint32, days uint8, start, length, frozen uint16) {
		g, now := NewWithT(t), time.Unix(int64(unix), 0)
		w := api.Window{Start: fmt.Sprintf("%d:%02d", start/60%24, start%60)}
		w.Duration.Duration = time.Duration(length%(168*60)+1) * time.Minute
		for day := range time.Saturday + 1 {
			if days&(1<<day) != 0 {
				w.Days = append(w.Days, day.String())
			}
		}
		spec := &api.BarSpec{Windows: []api.Window{w}}
		if from := now.Add(time.Hour); frozen > 0 {
			spec.Freezes = []api.Freeze{{From: metav1.NewTime(from), Until: metav1.NewTime(from.Add(time.Duration(frozen) * time.Minute))}}
		}
		stateAt := func(now time.Time) window.State {
			return window.New(spec, now).For(map[string]string{api.AnnotationTimeZone: zone})
		}
		switch state := stateAt(now); {
		case state.Err != nil:
			g.Expect(state.Open).To(BeFalse())
			g.Expect(state.Err.Error()).To(Equal(text.Line(state.Err.Error())))
		case state.Until.IsZero():
			g.Expect(state.Open).To(BeTrue())
		default:
			g.Expect(state.Until).To(BeTemporally(">", now))
			g.Expect(stateAt(now.Add(state.Until.Sub(now) / 2)).Open).To(Equal(state.Open))
			g.Expect(stateAt(state.Until.Add(-time.Second)).Open).To(Equal(state.Open))
			g.Expect(stateAt(state.Until).Open).To(Equal(!state.Open))
		}
	})
}
