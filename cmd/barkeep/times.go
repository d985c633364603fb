package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var dateLayouts = []string{
	time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02",
}

// parseUntil reads a date, a time of day or both, which a time zone may follow. The default zone is that of now.
// A date alone means its start, and a time alone its next occurrence.
func parseUntil(value string, now time.Time) (time.Time, error) {
	words := strings.Fields(value)
	if last := len(words) - 1; last > 0 {
		if zone, err := time.LoadLocation(words[last]); err == nil {
			now, words = now.In(zone), words[:last]
		}
	}
	joined := strings.ToUpper(strings.Join(words, "T"))
	for _, layout := range dateLayouts {
		if t, err := time.ParseInLocation(layout, joined, now.Location()); err == nil && !t.IsZero() {
			return t, nil
		}
	}
	clock, err := time.Parse("15:04", joined)
	if err != nil {
		return time.Time{}, fmt.Errorf(`--until %q is not a time: write it like 18:00, 2030-01-31, "2030-01-31 18:00", `+
			`"2030-01-31 18:00 Europe/Lisbon" or 2030-01-31T18:00:00Z, or pass --for 3d`, value)
	}
	on := func(day int) time.Time {
		return time.Date(now.Year(), now.Month(), day, clock.Hour(), clock.Minute(), 0, 0, now.Location())
	}
	if today := on(now.Day()); today.After(now) {
		return today, nil
	}
	return on(now.Day() + 1), nil // Not a day after today's, which has moved if the clock skipped it.
}

// longUnits splits the weeks and days, which time.ParseDuration does not know, from the rest.
var longUnits = regexp.MustCompile(`^(?:(\d{1,3})w(?:eeks?)?)?(?:(\d{1,4})d(?:ays?)?)?(.*)$`)

// parseFor returns the time at which a duration from now ends, rounded up to a second.
func parseFor(value string, now time.Time) (time.Time, error) {
	parts := longUnits.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(value), "")))
	weeks, _ := strconv.Atoi(parts[1]) // It is digits, or empty for none.
	days, _ := strconv.Atoi(parts[2])
	var rest time.Duration
	var err error
	if parts[3] != "" {
		rest, err = time.ParseDuration(parts[3])
	}
	end := now.UTC().AddDate(0, 0, 7*weeks+days).Add(rest)
	if err != nil || rest < 0 || !end.After(now) {
		return time.Time{}, fmt.Errorf("--for %q is not a length of time: write it like 90m, 12h, 3d or 2w", value)
	}
	return end.Add(time.Second - 1).Truncate(time.Second), nil
}
