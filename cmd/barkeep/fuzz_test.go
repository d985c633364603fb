package main

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// An accepted --for ends in the future, on a whole second. One that Go can read ends when Go says.
func FuzzFor(f *testing.F) {
	for _, seed := range []string{"90m", "2 Weeks 1d 1.5h", "1ns", "999w9999d2562047h", "1d-1h"} {
		f.Add(seed)
	}
	now := time.Date(2030, 3, 30, 12, 0, 0, 5, time.UTC)
	f.Fuzz(func(t *testing.T, value string) {
		g := NewWithT(t)
		end, err := parseFor(value, now)
		if length, plainErr := time.ParseDuration(value); plainErr == nil && length > 0 {
			g.Expect(end).To(BeTemporally("~", now.Add(length), time.Second))
		}
		if err == nil {
			g.Expect(end).To(BeTemporally(">", now))
			g.Expect(end.Nanosecond()).To(BeZero())
		}
	})
}

// An accepted --until is never the zero time, which means no end. A time of day is its next occurrence.
func FuzzUntil(f *testing.F) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	summer := uint32(time.Date(2030, 3, 31, 12, 0, 0, 0, berlin).Unix()) // The clock has skipped 02:30 that day.
	for _, seed := range []string{"18:00", "2:30", "2030-07-03 9:30 Europe/Lisbon", "0001-01-01 UTC"} {
		f.Add(seed, summer)
	}
	f.Fuzz(func(t *testing.T, value string, unix uint32) {
		g, now := NewWithT(t), time.Unix(int64(unix), 0).In(berlin)
		end, err := parseUntil(value, now)
		g.Expect(end.IsZero()).To(Equal(err != nil))
		clock, err := time.Parse("15:04", value)
		if err != nil {
			return
		}
		g.Expect(end.Sub(now)).To(And(BeNumerically(">", 0), BeNumerically("<=", 25*time.Hour)))
		_, offset := end.Zone()
		if _, earlier := end.Add(-time.Hour).Zone(); earlier == offset {
			g.Expect(end.Format("15:04")).To(Equal(clock.Format("15:04")))
		}
	})
}
