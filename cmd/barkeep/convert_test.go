package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// runConvert runs `barkeep convert` with the words of a line.
func runConvert(t *testing.T, line, stdin string) (status int, stdout, stderr string) {
	streams, in, out, errOut := genericiooptions.NewTestIOStreams()
	in.WriteString(stdin)
	status = run(t.Context(), strings.Fields("barkeep convert "+line), streams)
	return status, out.String(), errOut.String()
}

// inFolder makes the test's working directory a new one with some files.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	g := NewWithT(t)
	for name, content := range files {
		g.Expect(os.MkdirAll(filepath.Dir(name), 0o755)).To(Succeed())
		g.Expect(os.WriteFile(name, []byte(content), 0o644)).To(Succeed())
	}
}

const siteConfigMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: site}\n"

func TestFlagsOfConvertThatCannotGoTogetherAreRefused(t *testing.T) {
	t.Setenv("PATH", "")
	for line, want := range map[string]string{
		"--app shop":                              "or pass --chart or --kustomize",
		"--app Shop -f -":                         "no name for a Bar",
		"--app= -f -":                             "--app is empty",
		"--app shop -n a.b -f -":                  "no name for a namespace",
		"--app shop --config sync -f -":           "restartOnConfigChange",
		"--app shop --set a=b -f -":               "--set is for a chart",
		"--chart .":                               "--chart needs a name for the release",
		"--app shop --chart . --values - -f -":    "both read stdin",
		"--app shop --chart ./nowhere":            "no such file",
		"--app shop --chart .":                    "needs helm on the PATH",
		"--app shop --kustomize .":                "the kustomization in . cannot be built",
		"--app shop --placement a -f - --adopt x": "name each file or folder with -f",
	} {
		status, stdout, stderr := runConvert(t, line, siteConfigMap)
		g := NewWithT(t)
		g.Expect(stderr).To(ContainSubstring(want), line)
		g.Expect(status).To(Equal(2), line)
		g.Expect(stdout).To(BeEmpty(), line)
	}
}

func TestAKustomizationIsBuilt(t *testing.T) {
	inFolder(t, map[string]string{
		"base/site.yaml":          siteConfigMap,
		"base/kustomization.yaml": "resources: [site.yaml]",
		"prod/kustomization.yaml": "resources: [../base]\nnamespace: prod\nnamePrefix: eu-\n" +
			"secretGenerator: [{name: key, literals: [a=b]}]",
		"broken/kustomization.yaml": "resources: [missing.yaml]",
		"helm/kustomization.yaml":   "helmCharts: [{name: shop}]",
	})
	g := NewWithT(t)
	for _, path := range []string{"prod", "prod/kustomization.yaml"} {
		status, stdout, stderr := runConvert(t, "--app shop --kustomize "+path, "")
		g.Expect(status).To(BeZero(), stderr)
		g.Expect(stdout).To(MatchRegexp(`(?s)name: eu-key-\w+\n.*kind: Bar\n.*namespace: prod\n.*name: eu-site\n`))
		g.Expect(stderr).To(HaveSuffix("  barkeep grant prod --secrets\n"))
	}
	for line, want := range map[string]string{
		"-k broken": "missing.yaml", "-k helm": "kubectl kustomize --enable-helm",
		"-k base -f base/site.yaml": "it is also in",
	} {
		status, _, stderr := runConvert(t, "--app shop "+line, "")
		g.Expect(stderr).To(ContainSubstring(want))
		g.Expect(status).To(Equal(2))
	}
}

// withChart writes a chart to the folder shop, and returns a way to run the real helm, which it needs.
func withChart(t *testing.T) (helm func(args ...string)) {
	if _, err := exec.LookPath("helm"); err != nil {
		t.Skip("helm is not on the PATH: `go run ./hack/tools helm` puts one in bin/, where `make test` looks")
	}
	for _, name := range []string{"HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	inFolder(t, map[string]string{
		"shop/Chart.yaml":  "{apiVersion: v2, name: shop, version: 1.0.0}",
		"shop/values.yaml": "{a: chart, b: chart, c: chart}",
		"shop/crds/widgets.yaml": `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}`,
		"shop/templates/site.yaml": siteConfigMap + `data:
  seen: {{ .Release.Name }} {{ .Release.Namespace }} {{ .Chart.Version }}
    {{ .Values.a }} {{ .Values.b }} {{ .Values.c }}`,
		"shop/templates/key.yaml": `apiVersion: v1
kind: Secret
metadata: {name: key}
stringData:
  password: {{ .Values.password | default (randAlpha 20) | quote }}`,
		"shop/templates/tests/ping.yaml": "apiVersion: v1\nkind: Pod\n" +
			"metadata: {name: ping, annotations: {helm.sh/hook: test}}",
		"db/Chart.yaml":         "{apiVersion: v2, name: db, version: 1.0.0}",
		"db/templates/old.yaml": `{{- $old := lookup "v1" "Secret" .Release.Namespace "key" }}`,
		"prod.yaml":             "{b: file, c: file}",
	})
	return func(args ...string) {
		out, err := exec.Command("helm", args...).CombinedOutput()
		NewWithT(t).Expect(err).NotTo(HaveOccurred(), string(out))
	}
}

func TestAChartIsRenderedWithItsValuesAndCRDsAndWithoutItsTests(t *testing.T) {
	withChart(t)
	g := NewWithT(t)
	status, stdout, stderr := runConvert(t,
		"--app store -n eu --chart shop --values prod.yaml --values - --set c=flag", "password: fixed")
	g.Expect(status).To(BeZero(), stderr)
	g.Expect(stdout).To(And(ContainSubstring("seen: store eu 1.0.0 chart file flag"),
		ContainSubstring("widgets.example.com"), ContainSubstring("password: fixed"), Not(ContainSubstring("ping"))))
	g.Expect(stderr).To(And(ContainSubstring("Pod/ping (shop/templates/tests/ping.yaml, document 1): left out"),
		Not(MatchRegexp("random|lookup")), HaveSuffix("barkeep grant eu --cluster-wide --secrets\n")))

	_, _, stderr = runConvert(t, "--app store --chart shop -f prod.yaml", "")
	g.Expect(stderr).To(ContainSubstring("a chart's values go in --values"))

	status, _, stderr = runConvert(t, "--app store --chart shop --values missing.yaml", "")
	g.Expect(stderr).To(MatchRegexp("`helm template` failed: .*missing.yaml"))
	g.Expect(status).To(Equal(2))
}

func TestAChartsRandomPasswordsAndLookupsAreNamed(t *testing.T) {
	helm := withChart(t)
	helm("package", "db", "--destination", "shop/charts")
	g := NewWithT(t)
	status, stdout, stderr := runConvert(t, "--app shop --chart shop", "")
	g.Expect(status).To(BeZero(), stderr)
	g.Expect(stdout).To(And(ContainSubstring("seen: shop default"), ContainSubstring("namespace: default")))
	g.Expect(stderr).To(MatchRegexp("Secret/key .* random value at each rendering, in stringData.password"))
	g.Expect(stderr).To(ContainSubstring("the chart calls lookup, in charts/db/templates/old.yaml"))
}

func TestAChartIsDownloadedInTheVersionAsked(t *testing.T) {
	helm := withChart(t)
	helm("package", "db", "--destination", "shop/charts")
	helm("package", "shop", "--destination", "repository")
	helm("package", "shop", "--destination", "repository", "--version", "2.0.0")
	helm("repo", "index", "repository")
	server := httptest.NewServer(http.FileServer(http.Dir("repository")))
	defer server.Close()
	helm("repo", "add", "ours", server.URL)

	g := NewWithT(t)
	for flags, version := range map[string]string{
		"--chart shop --repo " + server.URL: "2.0.0", "--chart ours/shop --version 1.0.0": "1.0.0",
	} {
		status, stdout, stderr := runConvert(t, "--app shop "+flags, "")
		g.Expect(status).To(BeZero(), stderr)
		g.Expect(stdout).To(ContainSubstring("seen: shop default " + version))
		g.Expect(stderr).To(ContainSubstring("calls lookup, in shop/charts/db/templates/old.yaml"))
	}
}
