package e2e

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	model "github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

func TestPrometheusSeesWhatTheStatusCommandSees(t *testing.T) {
	needPrometheus(t)
	e := shared(t)
	p := e.startPrometheus()
	expect := func(expr string, want map[string]string, labels ...string) {
		t.Helper()
		e.Eventually(func(g Gomega) map[string]string { return p.query(g, e.expand(expr), labels...) }).Should(Equal(want), expr)
	}
	expect(`sum(up)`, map[string]string{"": "5"})
	expect(`count(barkeep_bars)`, map[string]string{"": "1"}) // Of two replicas.

	e.applyBar("web", web+`overrides:
- {clusters: [cluster2], image: "example.com/broken:1"}
- {clusters: [cluster3], template: {metadata: {annotations: {sandbox.barkeep.dev/fault: Unready}}}}`)
	expect(`barkeep_bar_compliance{namespace="$NS",bar="web"}`, map[string]string{"cluster1": "0", "cluster2": "1", "cluster3": "-1"}, "cluster")
	e.Eventually(func(g Gomega) { e.expectMetricsAgree(g, p, "web") }).Should(Succeed())

	e.expectRestored(cluster1, e.deployment(cluster1, "web"))
	expect(`barkeep_bar_drift_repairs_total{namespace="$NS"}`, map[string]string{"web": "1"}, "bar")
	expect(`barkeep_agent_drift_repairs_total{job="cluster1",kind="Deployment"} > bool 0`, map[string]string{"": "1"})
	expect(`sum(barkeep_agent_hub_connected) + sum(barkeep_cluster_connected)`, map[string]string{"": "6"})
	for _, expr := range e.grafanaQueries() {
		e.Eventually(func(g Gomega) map[string]string { return p.query(g, expr) }).Should(ContainElement(Not(Equal("NaN"))), expr)
	}
	e.applyBar("split", "image: nginx:1.27\nclusterSelector: {}\nreplicas: 3\nspread: {}")
	expect(`barkeep_bar_replicas_ready{namespace="$NS"}`, map[string]string{"split": "3"}, "bar")
	e.editBar("split", "replicas: 6")
	expect(`barkeep_bar_replicas_ready{namespace="$NS"}`, map[string]string{"split": "6"}, "bar")
	expect(`barkeep_replica_moves_total{cause="Rebalance"} > bool 0`, map[string]string{"": "1"})
	alerts, err := os.ReadFile(monitoring + "/alerts.yaml")
	e.Expect(err).NotTo(HaveOccurred())
	exported := p.query(e, `{__name__=~"barkeep_.+"}`, "__name__")
	for _, name := range regexp.MustCompile(`barkeep_\w+`).FindAllString(string(alerts), -1) {
		e.Expect(exported).To(HaveKey(name), "an alert uses it")
	}
	manual, err := os.ReadFile("../../docs/observing.md")
	e.Expect(err).NotTo(HaveOccurred())
	for name := range exported {
		e.Expect(strings.Contains(string(manual), "`"+regexp.MustCompile(`_(bucket|sum|count)$`).ReplaceAllString(name, "")+"`")).To(BeTrue(), "%s is not in the manual", name)
	}

	e.editBar("web", "overrides: null")
	e.waitReady("web", 3)
	e.delete(hub, e.bar("web"))
	e.delete(hub, e.bar("split"))
	expect(`{__name__=~"barkeep_.+",namespace="$NS"}`, map[string]string{}, "__name__")
	all := map[string]string{"add": "1", "update": "1", "delete": "1"}
	expect(`barkeep_changes_total{kind="Bar"} > bool 0`, all, "operation")
	expect(`barkeep_agent_changes_total{job="cluster2",kind="Deployment"} > bool 0`, all, "operation")
}

func (e *env) expectMetricsAgree(g Gomega, p prometheus, name string) {
	var bar model.Bar
	g.Expect(json.Unmarshal([]byte(e.barkeep("status", name, "-o", "json")), &bar)).To(Succeed())
	codes := map[api.Compliance]int32{api.Compliant: 0, api.NonCompliant: 1, api.Pending: -1, api.Unknown: -1}
	of := func(metric string) string {
		return fmt.Sprintf(`barkeep_bar_%s{bar_namespace=%q,bar=%q}`, metric, e.ns, name)
	}
	for metric, value := range map[string]int32{
		"overall_compliance": codes[bar.Compliance], "clusters": bar.Counts.Total, "clusters_updated": bar.Counts.Updated,
		"clusters_ready": bar.Counts.Ready, "clusters_failed": bar.Counts.Failed, "clusters_unknown": bar.Counts.Unknown,
	} {
		g.Expect(p.query(g, of(metric))).To(ConsistOf(fmt.Sprint(value)), metric)
	}
	rows, problems := map[string]string{}, map[string]string{}
	for _, row := range bar.Rows {
		rows[row.Cluster] = fmt.Sprint(codes[row.Compliance])
	}
	for _, problem := range bar.Problems {
		problems[problem.Reason] = fmt.Sprint(problem.Count)
	}
	g.Expect(p.query(g, of("compliance"), "cluster")).To(Equal(rows))
	g.Expect(p.query(g, of("problem_clusters"), "reason")).To(Equal(problems))
	g.Expect(p.query(g, of("ready"), "reason")).To(Equal(map[string]string{bar.Reason: "0"}))
	g.Expect(p.query(g, of("rollout_state")+" == 1", "state")).To(Equal(map[string]string{string(bar.Rollout.State): "1"}))
}

// grafanaQueries returns the shipped dashboard's queries, for the test's namespace.
func (e *env) grafanaQueries() (queries []string) {
	data, err := os.ReadFile(monitoring + "/grafana.json")
	e.Expect(err).NotTo(HaveOccurred())
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	e.Expect(json.Unmarshal(data, &dashboard)).To(Succeed())
	variables := strings.NewReplacer("$namespace", e.ns, "$__rate_interval", "5m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	e.Expect(queries).NotTo(BeEmpty())
	return queries
}

func TestMetricsAreRefusedWithoutTheRightToReadThem(t *testing.T) {
	e := shared(t)
	scraper := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
	for _, c := range []*sandbox.Cluster{hub, cluster1} {
		account := &corev1.ServiceAccount{ObjectMeta: e.meta(e.ns)}
		account.Namespace = "default"
		e.create(c, account)
		token := strings.TrimSpace(e.mustKubectl(c, "create", "token", account.Name, "--namespace", account.Namespace))
		for authorization, status := range map[string]int{"": http.StatusUnauthorized, "Bearer " + token: http.StatusForbidden} {
			request, err := http.NewRequestWithContext(e.ctx, http.MethodGet, "https://"+c.Processes()[0].MetricsAddress+"/metrics", nil)
			e.Expect(err).NotTo(HaveOccurred())
			request.Header.Set("Authorization", authorization)
			e.Eventually(scraper.Do).WithArguments(request).Should(HaveHTTPStatus(status))
		}
	}
}

func TestPromtoolPassesEveryAlert(t *testing.T) {
	needPrometheus(t)
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	rules, err := os.ReadFile(writeRules(g, dir))
	g.Expect(err).NotTo(HaveOccurred())
	cases, err := os.ReadFile("testdata/alerts.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(filepath.Join(dir, "cases.yaml"), cases, 0o600)).To(Succeed())
	for _, args := range [][]string{{"check", "rules", "rules.yaml"}, {"test", "rules", "cases.yaml"}} {
		cmd := exec.CommandContext(t.Context(), "promtool", args...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	}
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllSubmatch(rules, -1) {
		g.Expect(string(cases)).To(ContainSubstring("- alertname: %s\n", alert[1]), "no case makes it fire")
	}
}
