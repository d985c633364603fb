package main

import "testing"

func TestMetricsAreSummedByPrefix(t *testing.T) {
	page := []byte(`# HELP depth{ of a queue
depth{name="bar",priority="0"} 2
depth{name="bar",priority="-100"} 2e+04
depth{name="cluster"} 5
`)
	if got := sumOf(page, `depth{name="bar",`); got != 20002 {
		t.Errorf("got %v, want 20002", got)
	}
}

func TestGrowthIsFromTheFirstSizeWithAsManyBars(t *testing.T) {
	s := &scaleFleet{smallest: map[series]sized{}}
	for i, at := range []size{{100, 2}, {1000, 10}, {3500, 2}} {
		s.size = at
		rows := s.withGrowth(countRow("cost", 1<<i, nil), "it", reportGrowth)
		if at.clusters < 3500 && len(rows) != 1 {
			t.Errorf("%s has a growth: %+v", at, rows)
		}
		if at.clusters == 3500 && (len(rows) != 2 || rows[1].Barkeep[0].Value != 4 || *rows[1].Max != 3) {
			t.Errorf("%s: got %+v, want a growth of 4 with a limit of 3", at, rows)
		}
	}
}
