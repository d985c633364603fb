package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/barkeep-dev/barkeep/manifests"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const monitoring = "../../manifests/monitoring"

// needPrometheus skips a test on a machine without Prometheus, and fails it in CI.
func needPrometheus(t *testing.T) {
	t.Helper()
	for _, program := range []string{"prometheus", "promtool"} {
		if _, err := exec.LookPath(program); err != nil {
			stop := t.Skipf
			if os.Getenv("CI") == "true" {
				stop = t.Fatalf
			}
			stop("%s is not on PATH: install Prometheus, as with `apt-get install prometheus`", program)
		}
	}
}

func writeYAML(g Gomega, path string, value any) string {
	data, err := yaml.Marshal(value)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(path, data, 0o600)).To(Succeed())
	return path
}

// writeRules puts the shipped alerts into a folder, as the Prometheus Operator would.
func writeRules(g Gomega, dir string) string {
	rule, err := manifests.Read(os.DirFS(monitoring), "alerts.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	return writeYAML(g, filepath.Join(dir, "rules.yaml"), rule[0].Object["spec"])
}

// scrapeJob applies a shipped folder but for the Prometheus Operator's kinds, and returns what the
// operator would make of its monitor for the cluster's Barkeep processes.
func (e *env) scrapeJob(c *sandbox.Cluster, folder string) map[string]any {
	e.t.Helper()
	built := e.mustKubectl(c, "kustomize", folder)
	objects, err := manifests.Read(fstest.MapFS{"built": {Data: []byte(built)}}, "built")
	e.Expect(err).NotTo(HaveOccurred())
	var monitor *unstructured.Unstructured
	for _, obj := range objects {
		if strings.HasSuffix(obj.GetKind(), "Monitor") {
			monitor = obj
		} else if obj.GetKind() != "PrometheusRule" {
			e.Expect(c.Client.Apply(e.ctx, client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner("e2e"))).To(Succeed())
		}
	}
	field := map[string]string{"ServiceMonitor": "endpoints", "PodMonitor": "podMetricsEndpoints"}[monitor.GetKind()]
	endpoint := monitor.Object["spec"].(map[string]any)[field].([]any)[0].(map[string]any)
	// The sandbox fills no token Secrets. This one has the name of its ServiceAccount.
	account, _, _ := unstructured.NestedString(endpoint, "authorization", "credentials", "name")
	token := e.mustKubectl(c, "create", "token", account, "--namespace", monitor.GetNamespace())
	insecure, _, _ := unstructured.NestedBool(endpoint, "tlsConfig", "insecureSkipVerify")
	var addresses []string
	for _, p := range c.Processes() {
		addresses = append(addresses, p.MetricsAddress)
	}
	return map[string]any{
		"job_name": c.Name, "scheme": endpoint["scheme"], "honor_labels": endpoint["honorLabels"] == true,
		"authorization": map[string]string{"credentials": strings.TrimSpace(token)}, "tls_config": map[string]bool{"insecure_skip_verify": insecure},
		"static_configs": []any{map[string]any{"targets": addresses, "labels": map[string]string{"namespace": monitor.GetNamespace()}}},
	}
}

// prometheus is the address of a running Prometheus.
type prometheus string

// startPrometheus scrapes the hub's replicas and every agent until the test ends. Each job has its cluster's name.
func (e *env) startPrometheus() prometheus {
	e.t.Helper()
	jobs, dir := []any{e.scrapeJob(e.hub, monitoring)}, e.t.TempDir()
	for _, c := range e.fleet.Spokes {
		jobs = append(jobs, e.scrapeJob(c, monitoring+"/agent"))
	}
	address, _ := e.runPrometheus(dir, map[string]any{
		"global": map[string]string{"scrape_interval": "2s"}, "scrape_configs": jobs, "rule_files": []string{writeRules(e, dir)},
	})
	return address
}

// runPrometheus runs one with its files in a folder, until the test ends or stop is called.
func (e *env) runPrometheus(dir string, settings map[string]any) (address prometheus, stop func()) {
	e.t.Helper()
	config := writeYAML(e, filepath.Join(dir, "prometheus.yaml"), settings)
	log, err := os.Create(filepath.Join(dir, "log"))
	e.Expect(err).NotTo(HaveOccurred())
	defer log.Close()
	cmd := exec.CommandContext(e.ctx, "prometheus", "--config.file="+config, "--storage.tsdb.path="+dir+"/data", "--web.listen-address=127.0.0.1:0")
	cmd.Stderr = log
	e.Expect(cmd.Start()).To(Succeed())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // It may have ended already.
		_ = cmd.Wait()         // It was killed.
	})
	e.t.Cleanup(stop)
	listening, output := regexp.MustCompile(`Listening on.* address=(127\.0\.0\.1:[1-9]\d*)`), []byte(nil)
	e.Eventually(func() (string, error) {
		output, err = os.ReadFile(log.Name())
		return string(output), err
	}).Should(MatchRegexp(listening.String()))
	return prometheus(listening.FindSubmatch(output)[1]), stop
}

// query returns an instant query's values, each under the values of the given labels.
func (p prometheus) query(g Gomega, expr string, labels ...string) map[string]string {
	response, err := http.PostForm("http://"+string(p)+"/api/v1/query", url.Values{"query": {expr}})
	g.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(response.StatusCode).To(Equal(http.StatusOK), "%s: %s", expr, body)
	var answer struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Value  [2]any
			}
		}
	}
	g.Expect(json.Unmarshal(body, &answer)).To(Succeed())
	values := map[string]string{}
	for _, sample := range answer.Data.Result {
		key := make([]string, len(labels))
		for i, label := range labels {
			key[i] = sample.Metric[label]
		}
		values[strings.Join(key, " ")] = sample.Value[1].(string)
	}
	return values
}
