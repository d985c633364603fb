package faults

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/faults/history"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
)

var gatesLife = &life{
	title: "A dependency, a check, and an approval under protection", agent: "cluster1", begin: (*env).newGated,
	steps: []*operation{
		{name: "release ahead of the dependency", act: (*tenant).needNextVersion, waits: showing(api.ReasonAwaitingDependency)},
		{name: "release the dependency", act: (*tenant).releaseDependency, waits: showing(api.ReasonAwaitingApproval)},
		{name: "approve", act: (*tenant).approve},
		{name: "fail a check", act: (*tenant).releaseErring},
		{name: "delete both Bars", act: func(n *tenant) {
			n.deleteBar()
			n.destroy(hub, n.sibling())
		}},
	},
}

// startMetricSource serves the canary's checks for as long as the process runs, and returns the value of METRIC_SOURCES.
func startMetricSource() string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d := &appsv1.Deployment{}
		key := client.ObjectKey{Namespace: tenants.FindString(r.FormValue("query")), Name: "web"}
		if err := cluster1.Client.Get(r.Context(), key, d); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		errorRate := 1
		if !strings.HasPrefix(d.Spec.Template.Spec.Containers[0].Image, history.Erring) {
			errorRate = 0
			recorder.Sampled(d)
		}
		fmt.Fprintf(w, `{"status":"success","data":{"resultType":"scalar","result":[0,"%d"]}}`, errorRate)
	}))
	return "prometheus=" + server.URL
}

// newGated returns a protected tenant whose Bar depends on its sibling. After the canary's check comes a
// Manual stage with no cluster, which only protection makes it wait for.
func (e *env) newGated(about string) *tenant {
	n := e.newTenant(about).withFeatures()
	n.createGrant(api.BarGrantSpec{Protect: true})
	check := api.Check{
		Name: "errors", Source: "prometheus", Query: fmt.Sprintf("errors{namespace=%q}", n.ns),
		Max: new(0.5), Samples: 1, Interval: &metav1.Duration{Duration: time.Second},
	}
	nowhere := metav1.LabelSelector{MatchLabels: map[string]string{"ring": "none"}}
	n.spec.Rollout = &api.Rollout{Stages: []api.Stage{
		{Name: "canary", ClusterSelector: *canaryOnly, Checks: []api.Check{check}},
		{Name: "review", ClusterSelector: nowhere, Approval: api.ApprovalManual},
	}}
	n.needNextVersion()
	n.releaseDependency()
	n.approvesAll = true
	return n
}

// needNextVersion releases an image that needs a version of the sibling that does not exist yet.
func (n *tenant) needNextVersion() {
	n.spec.DependsOn = []api.Dependency{{Name: "sibling", Version: fmt.Sprint(n.edits + 1)}}
	n.release()
}

// releaseDependency gives the sibling the version that the Bar needs.
func (n *tenant) releaseDependency() {
	version := n.spec.DependsOn[0].Version
	n.applyBar(n.sibling(), &api.BarSpec{ClusterSelector: everywhere, Version: version, Image: "db:" + version})
}

func (n *tenant) releaseErring() {
	n.edits++
	n.setImage(fmt.Sprint(history.Erring, n.edits))
}

// approve lets the Bar into the stage that waits for that, if any. To approve the same again changes nothing.
func (n *tenant) approve() {
	bar := n.bar()
	if hub.Client.Get(n.ctx, client.ObjectKeyFromObject(bar), bar) != nil || harness.Ready(bar).Reason != api.ReasonAwaitingApproval {
		return
	}
	state := bar.Status.Rollout
	n.annotate(n.bar(), api.AnnotationApprove, fmt.Sprintf("%s/%s@%d", state.Revision, state.Stage, state.Serial))
}

func TestGatesSurviveACrashAtAnyWrite(t *testing.T) { beginFull(t).crashThroughout(gatesLife) }
