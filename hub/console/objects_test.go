package console

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

// application is a fleet whose Bar has a failed migration on two clusters. Each text that a user or an
// agent controls ends in suffix.
func application(suffix string) *fleet.Snapshot {
	ref := func(kind, name string) api.ObjectRef { return api.ObjectRef{Kind: kind, Name: name + suffix} }
	b := fleet.Bar{
		Namespace: "shop", Name: "notes", Images: []string{"api:2" + suffix, "postgres:17"}, Resources: 7,
		StoredBytes:   3 << 19,
		ResourcesFrom: []string{"crds" + suffix},
		Workloads: []fleet.Workload{
			{ObjectRef: ref("StatefulSet", "db")}, {ObjectRef: ref("Job", "migrate")},
			{ObjectRef: ref("Deployment", "api")}, {ObjectRef: ref("Deployment", "worker")},
		},
		Compliance: api.NonCompliant, Reason: api.ReasonClustersFailing, Message: "2 of 3 clusters are failing",
		Rollout: fleet.Rollout{Revision: "bbbbbbbbbb"},
	}
	unassessed := api.ObjectStatus{
		ObjectRef: ref("Certificate", "api"), Outcome: api.OutcomeHealthy, Reason: api.ReasonUnassessed,
		Message: "it has no status",
	}
	for i := range 3 {
		b.Rows = append(b.Rows, fleet.Row{
			Cluster: fmt.Sprint("edge-", i), Compliance: api.NonCompliant, Reason: api.ReasonJobFailed,
			Message: "Job/migrate: exit code 1", Revision: "bbbbbbbbbb", Level: api.LevelNamespace,
			Pods: &api.PodCounts{Desired: 3, Updated: 3, Available: 2}, Step: new(int32(-1)),
			Objects: []api.ObjectStatus{unassessed, {
				ObjectRef: ref("Deployment", "api"), Outcome: api.OutcomeProgressing, Reason: api.ReasonWaiting,
				Message: "for step -1",
			}, {
				ObjectRef: ref("Job", "migrate"), Step: -1, Outcome: api.OutcomeFailed, Reason: api.ReasonJobFailed,
				Message: "exit code 1" + suffix,
			}},
			Kept: []api.KeptObject{{ObjectRef: ref("PersistentVolumeClaim", "uploads"), Reason: api.KeptData}},
		})
	}
	fine := &b.Rows[2]
	fine.Compliance, fine.Reason, fine.Step, fine.Objects = api.Compliant, api.ReasonHealthy, nil, fine.Objects[:1]
	fine.Level, fine.Pods.Available, fine.KeptCount = api.LevelNone, 3, 20
	fine.Kept = append(fine.Kept, api.KeptObject{ObjectRef: ref("RoleBinding", "api"), Reason: api.KeptAboveLevel})
	return &fleet.Snapshot{Time: now, Bars: []fleet.Bar{b}}
}

func TestAnApplicationsObjectsAreNamed(t *testing.T) {
	for name, style := range map[string]Style{"application": {}, "application-expanded": {Expand: true}} {
		t.Run(name, func(t *testing.T) {
			g, path := NewWithT(t), "testdata/"+name+".txt"
			s, nasty := application(""), application("\x1b[2J\r\n\u009b\u202e")
			got := Bar(s, &s.Bars[0], style)
			if *update {
				g.Expect(os.WriteFile(path, []byte(got), 0o600)).To(Succeed())
			}
			want, err := os.ReadFile(path)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(got).To(Equal(string(want)), "run `go test ./hub/console -update` if the change is meant")

			tamed := Bar(nasty, &nasty.Bars[0], style)
			g.Expect(tamed).NotTo(MatchRegexp(`[^\n\P{Cc}]|\x{202e}`))
			g.Expect(strings.Count(tamed, "\n")).To(Equal(strings.Count(got, "\n")))
		})
	}
}

func TestManyUnlikeObjectsDoNotFloodTheTerminal(t *testing.T) {
	g, s := NewWithT(t), application("")
	b := &s.Bars[0]
	for i := range 100 {
		waiting := api.ObjectStatus{ObjectRef: api.ObjectRef{Kind: "Service", Name: fmt.Sprint(i)},
			Reason: api.ReasonWaiting}
		b.Rows = append(b.Rows, fleet.Row{Cluster: fmt.Sprint("far-", i), Objects: []api.ObjectStatus{waiting}})
	}
	g.Expect(Bar(s, b, Style{})).To(And(ContainSubstring("exit code 1"),
		ContainSubstring("And 79 more rows: --expand")))
	g.Expect(strings.Count(Bar(s, b, Style{Expand: true}), "Service/")).To(Equal(100))
}

func TestHistoryNamesTheNewImagesOfMany(t *testing.T) {
	images := []string{"example.com/shop/api:1", "example.com/shop/web:2", "example.com/shop/db:1"}
	NewWithT(t).Expect(History([]fleet.Revision{
		{Name: "first", Created: now, Images: images},
		{Name: "second", Created: now, Images: images, NewImages: images[1:2],
			Changed: strings.Fields("ConfigMap/settings Deployment/web Service/web Job/migrate")},
	}, now)).To(MatchRegexp(`first .*/api:1 and 2 more\nsecond .*/web:2 and 2 more +ConfigMap/settings, Deployment/web and 2 more\n`))
}

func TestAnApplicationWithNoImagesShowsItsRollback(t *testing.T) {
	b := &fleet.Bar{Resources: 2, Rollout: fleet.Rollout{State: fleet.RolloutRolledBack}}
	NewWithT(t).Expect(Bar(&fleet.Snapshot{}, b, Style{})).To(MatchRegexp(`Contents: .*but rolled back`))
}

func TestUnknownBesideHealthyIsExplained(t *testing.T) {
	g := NewWithT(t)
	b := &fleet.Bar{Compliance: api.Unknown, Ready: "True", Reason: api.ReasonHealthy}
	g.Expect(Bar(&fleet.Snapshot{}, b, Style{})).To(MatchRegexp(`Compliance: +Unknown .*that are heard from`))
	b.Ready = "Unknown"
	g.Expect(Bar(&fleet.Snapshot{}, b, Style{})).To(MatchRegexp(`Compliance: +Unknown\n`))
}
