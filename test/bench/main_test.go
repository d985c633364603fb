package main

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"
)

func TestBadArgumentsAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"speed":                        `there is no measure "speed"`,
		"--runs=0":                     "above zero",
		"--secret-clusters=0":          "above zero",
		"--terms-runs=0":               "above zero",
		"--failover-bars=0":            "above zero",
		"--viewers=0":                  "above zero",
		"--storm-agents=0":             "above zero",
		"--bars=0":                     "above zero",
		"--deadline=0s":                "above zero",
		"--sizes=100":                  `--sizes has "100"`,
		"--sizes=100x1y":               `--sizes has "100x1y"`,
		"--sizes=100x0":                `--sizes has "100x0"`,
		"--sizes=100x1,10x1":           `--sizes has "10x1"`,
		"--app-clusters=100":           "--app-clusters needs",
		"--app-clusters=100,10":        "--app-clusters needs",
		"--apps=" + t.TempDir():        "--apps must hold",
		"--ocm-bin=" + t.TempDir():     "--ocm-bin must hold",
		"--karmada-bin=" + t.TempDir(): "lacks the programs agent",
	} {
		cmd := newCommand()
		cmd.SetArgs([]string{args, "--dir=" + t.TempDir()})
		cmd.SetOut(io.Discard)
		if err := cmd.Execute(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("bench %s: got %v, want %q", args, err, want)
		}
	}
}

func TestApplicationsAreSkippedWithoutTheirFiles(t *testing.T) {
	var out strings.Builder
	cmd := newCommand()
	cmd.SetArgs([]string{"apps", "--dir=" + t.TempDir()})
	cmd.SetOut(&out)
	if err := cmd.Execute(); err != nil || !strings.Contains(out.String(), "that takes --apps DIR") {
		t.Errorf("bench apps: got %v and %q", err, &out)
	}
}

func TestOnlyAChangeAfterTheStartEndsAWait(t *testing.T) {
	line, healthy := newTimeline(), fact{stage: reported, name: "web", version: 1, count: 1}
	line.see("web", healthy)
	start := line.when(healthy)
	line.see("web", healthy)
	if took := line.elapsed(context.Background(), start, time.Millisecond, healthy); !took.More {
		t.Errorf("a repeated event ended the wait: %+v", took)
	}
	line.see("web", fact{stage: reported, name: "web", version: 1})
	line.see("web", healthy)
	if took := line.elapsed(context.Background(), start, time.Minute, healthy); took.More {
		t.Errorf("a recovery did not end the wait: %+v", took)
	}
}
