package console

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/request"
)

var (
	update = flag.Bool("update", false, "rewrite the golden files")
	now    = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
)

// sample is a fleet in mid-rollout. Each text that a user or an agent controls ends in suffix.
func sample(suffix string) *fleet.Snapshot {
	web := fleet.Bar{
		Namespace: "shop", Name: "web", WorkloadKind: api.Deployment, Images: []string{"nginx:1.28" + suffix}, Observed: true,
		Compliance: api.NonCompliant, Reason: api.ReasonRollingOut, Message: "stage prod: 4 of 6 clusters ready" + suffix,
		Counts: api.ClusterCounts{Total: 7, Updated: 6, Ready: 5, Failed: 1, Unknown: 1},
		Rollout: fleet.Rollout{State: fleet.RolloutProgressing, Revision: "bbbbbbbbbb", Stages: []fleet.Stage{
			{StageStatus: api.StageStatus{Name: "canary", Total: 1, Ready: 1}, State: fleet.StagePassed, Soak: &metav1.Duration{Duration: 5 * time.Minute}},
			{StageStatus: api.StageStatus{Name: "prod", Total: 6, Ready: 4, Updating: 1, Skipped: 1}, State: fleet.StageCurrent, Manual: true, Approved: true},
		}},
	}
	s := &fleet.Snapshot{Time: now, Gaps: []fleet.Gap{{Message: "you may not read Leases" + suffix}}}
	for i := range 7 {
		name := fmt.Sprint("edge-", i)
		s.Clusters = append(s.Clusters, fleet.Cluster{Name: name, Connected: true, AgentVersion: "v0.1.0" + suffix, LastHeard: now})
		web.Rows = append(web.Rows, fleet.Row{
			Cluster: name, Compliance: api.Compliant, Reason: api.ReasonHealthy, Revision: "bbbbbbbbbb", Stage: "prod", Pods: &api.PodCounts{Desired: 2, Updated: 2, Available: 2},
		})
	}
	web.Rows[0].Stage = "canary"
	full, silent := &web.Rows[5], &web.Rows[6]
	full.Compliance, full.Reason, full.Message, full.Pods.Available = api.NonCompliant, api.ReasonUnschedulable, "no node has room"+suffix, 1
	silent.Compliance, silent.Reason, silent.Revision, silent.Pods = api.Unknown, api.ReasonAgentSilent, "aaaaaaaaaa", nil
	s.Clusters[6].Connected, s.Clusters[6].Reason = false, api.ReasonAgentSilent
	s.Bars = []fleet.Bar{web}
	for _, c := range s.Clusters[:2] {
		s.Orphans = append(s.Orphans, fleet.Orphan{
			Source: api.Source{Kind: api.SourceBar, Namespace: "shop", Name: "old" + suffix}, Cluster: c.Name, Prunable: true, Order: api.StateDeleted, Message: "left as it is",
		})
	}
	return s
}

// views renders everything that the package can.
func views(suffix string) map[string]string {
	s := sample(suffix)
	web := &s.Bars[0]
	removals, _ := request.Removals(s, fleet.Scope{})
	held := request.Removal{Source: api.Source{Kind: api.SourceBar, Namespace: "shop", Name: "web"}, Order: api.StateReleased, Clusters: []string{"edge-0"}, Count: 3, Token: "t"}
	stale := *s
	stale.Stale = &fleet.Notice{Reason: fleet.ReasonHubStopped, Message: "no hub controller holds the leader Lease" + suffix}
	stale.Bars, stale.Clusters, stale.Orphans = nil, nil, nil
	all := map[string]string{
		"fleet":        Fleet(s, Style{}) + Gaps(s),
		"stale":        Fleet(&stale, Style{}),
		"bar":          Bar(s, web, Style{}),
		"bar-expanded": Bar(s, web, Style{Expand: true}),
		"prune":        Removals(append(removals, held)),
		"progress":     Progress(s.Progress(web)),
		"history": History([]fleet.Revision{
			{Name: "aaaaaaaaaa", Created: now.Add(-72 * time.Hour), Images: []string{"nginx:1.27"}, Current: true, RolledOut: true},
			{Name: "bbbbbbbbbb", Created: now.Add(-time.Minute), Images: web.Images, Changed: []string{"ConfigMap/settings", "image"}, InSpec: true, BlockedBecause: "it was undone" + suffix},
		}, now),
	}
	maps.Copy(all, gateViews(suffix))
	maps.Copy(all, replicaViews(suffix))
	return all
}

func TestGolden(t *testing.T) {
	for name, got := range views("") {
		t.Run(name, func(t *testing.T) {
			g, path := NewWithT(t), filepath.Join("testdata", name+".txt")
			if *update {
				g.Expect(os.WriteFile(path, []byte(got), 0o600)).To(Succeed())
			}
			want, err := os.ReadFile(path)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(got).To(Equal(string(want)), "run `go test ./hub/console -update` if the change is meant")
		})
	}
}

func TestNoControlCharacterGetsThrough(t *testing.T) {
	const nasty, control = "\x1b[2J\r\n\a\x7f\u009b\u0085\u202e\xff", `[^\n\P{Cc}]|\x{202e}`
	g, plain := NewWithT(t), views("")
	for name, got := range views(nasty) {
		g.Expect(got).NotTo(MatchRegexp(control), name)
		g.Expect(strings.Count(got, "\n")).To(Equal(strings.Count(plain[name], "\n")), name)
	}
	for format, decode := range map[Format]func([]byte, any) error{JSON: json.Unmarshal, YAML: func(data []byte, v any) error { return yaml.Unmarshal(data, v) }} {
		got, err := Status(sample(nasty), nil, format, Style{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(got).NotTo(MatchRegexp(control), string(format))
		var back fleet.Snapshot
		g.Expect(decode([]byte(got), &back)).To(Succeed())
		g.Expect(back.Bars[0].Rows).To(HaveLen(7))
	}
}

func TestARolledBackImageIsNotShownAsRunning(t *testing.T) {
	s := sample("")
	s.Bars[0].Rollout.State = fleet.RolloutRolledBack
	NewWithT(t).Expect(Bar(s, &s.Bars[0], Style{})).To(ContainSubstring("nginx:1.28 (in the spec, but rolled back)"))
}

func TestColorMovesNoColumn(t *testing.T) {
	g, s := NewWithT(t), sample("")
	colored := Bar(s, &s.Bars[0], Style{Color: true})
	g.Expect(colored).To(ContainSubstring("\x1b[31mNonCompliant\x1b[0m"))
	g.Expect(colorCode.ReplaceAllString(colored, "")).To(Equal(views("")["bar"]))
}

func TestAScreenRedrawsOnlyWhatItCanErase(t *testing.T) {
	g := NewWithT(t)
	show := func(size func() (int, int), frames ...string) string {
		var out bytes.Buffer
		screen := &Screen{out: &out, size: size}
		for _, frame := range frames {
			g.Expect(screen.Show(frame)).To(Succeed())
		}
		return out.String()
	}
	small := func() (int, int) { return 4, 5 }
	g.Expect(show(nil, "a\n", "a\n", "b\n", "c\nd\n")).To(Equal("a\nb\n\nc\nd\n"))
	g.Expect(show(small, "wraps\n", "b\n")).To(Equal("wraps\n\r\x1b[2A\x1b[Jb\n"))
	g.Expect(show(small, "1\n2\n3\n4\n5\n", "b\n")).To(Equal("1\n2\n3\n...\n\r\x1b[4A\x1b[Jb\n"))
}

func TestAStageWithNoClusterIsPointedOut(t *testing.T) {
	g, s := NewWithT(t), sample("")
	web := &s.Bars[0]
	web.Rollout.Stages[0].Total = 0
	g.Expect(Bar(s, web, Style{})).NotTo(ContainSubstring("Empty"), "a cluster that the reader cannot place may be in it")
	web.Rollout.Stages[1].Total++
	g.Expect(Bar(s, web, Style{})).To(MatchRegexp(`Empty stages: +canary \(`))
}

func TestOldPodsBesideAFailureAreExplained(t *testing.T) {
	g, s := NewWithT(t), sample("")
	web := &s.Bars[0]
	g.Expect(Bar(s, web, Style{})).NotTo(ContainSubstring("old ones"))
	for _, pods := range []api.PodCounts{{Desired: 1, Updated: 1, Available: 1}, {Desired: 3, Updated: 1, Available: 2}} {
		web.Rows[5].Pods = &pods
		g.Expect(Bar(s, web, Style{})).To(ContainSubstring("old ones"))
	}
}

func TestASilentAgentsTimeIsGivenOnce(t *testing.T) {
	s := sample("")
	c := s.Cluster("edge-6")
	c.Message = "not heard from since " + timestamp(c.LastHeard)
	NewWithT(t).Expect(strings.Count(Fleet(s, Style{}), timestamp(c.LastHeard))).To(Equal(1))
}
