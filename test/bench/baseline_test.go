package main

import (
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/barkeep-dev/barkeep/test/bench/report"
)

func TestBuildsAlternateAndShareTheirRows(t *testing.T) {
	a := &arena{barkeep: &contender{role: barkeep}, baseline: &contender{role: baseline}}
	var turn float64
	rows, err := a.compare(3, func(*contender) ([]report.Row, error) {
		turn++
		return []report.Row{{Title: "Turn", Barkeep: report.Figure{{Value: turn, More: turn == 3}}}}, nil
	})
	want := []report.Row{{
		Title: "Turn", Barkeep: report.Of(1, 4, 5), Baseline: report.Figure{{Value: 2}, {Value: 3, More: true}},
	}}
	if err != nil || !reflect.DeepEqual(rows, want) {
		t.Errorf("got %+v and %v, want %+v", rows, err, want)
	}
}

func TestABaselineMustBeAProgram(t *testing.T) {
	cmd := newCommand()
	cmd.SetArgs([]string{"--baseline=" + t.TempDir(), "--dir=" + t.TempDir()})
	cmd.SetOut(io.Discard)
	if err := cmd.Execute(); err == nil || !strings.Contains(err.Error(), "--baseline must be") {
		t.Errorf("got %v", err)
	}
}
