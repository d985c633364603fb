package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

func TestTheManualHasTheExitCodesAndEachMeansOneThing(t *testing.T) {
	g := NewWithT(t)
	page, err := os.ReadFile("../../docs/pipelines.md")
	g.Expect(err).NotTo(HaveOccurred())
	var ofStatus []int
	ofDiff := []int{different}
	for _, result := range fleet.Results() {
		codes := exitCodes[result]
		g.Expect(string(page)).To(ContainSubstring(fmt.Sprintf("| `%s` | %d | %d |", result, codes.status, codes.diff)))
		ofStatus, ofDiff = append(ofStatus, codes.status), append(ofDiff, codes.diff)
	}
	g.Expect(ofStatus).To(ConsistOf(0, 1, 2, 3))
	g.Expect(ofDiff).To(ConsistOf(0, 1, 2, 3, 4))
}

func TestABadChoiceOfBarsIsRefusedBeforeTheHubIsAsked(t *testing.T) {
	for line, want := range map[string]struct {
		status  int
		message string
	}{
		"status -l a=b=c":                 {1, "is not a label selector"},
		"status --selector=":              {1, "--selector is empty"},
		"status web -l a=b":               {1, "not both"},
		"status web api -A":               {1, "not looked up across namespaces"},
		"status web shop/api":             {1, `"shop/api" is not the name of a Bar`},
		"status --exit-code --timeout 1m": {1, "add --wait"},
		"status --wait --timeout -1s":     {1, "0 for no limit"},
		"rollout status":                  {1, "name a Bar"},
		"rollout status -A":               {1, "name a Bar"},
		"rollout status web -A":           {1, "not looked up across namespaces"},
		"rollout status web -l a":         {1, "not both"},
		"diff -f - -l (":                  {2, "is not a label selector"},
		"diff -f - web -l a":              {2, "not both"},
		"diff -f a.yaml b.yaml":           {2, "name each file or folder with -f"},
		"diff -f - --timeout -1s":         {2, "0 for no limit"},
		"diff web":                        {2, "name each file or folder with -f"},
	} {
		t.Run(line, func(t *testing.T) {
			g := NewWithT(t)
			streams, _, _, stderr := genericiooptions.NewTestIOStreams()
			argv := append(strings.Fields("barkeep "+line), "--kubeconfig", t.TempDir()+"/none")
			g.Expect(run(t.Context(), argv, streams)).To(Equal(want.status))
			g.Expect(stderr.String()).To(ContainSubstring(want.message))
		})
	}
}

func TestDiffTimesOutOnInputThatNeverEnds(t *testing.T) {
	g := NewWithT(t)
	streams, _, _, stderr := genericiooptions.NewTestIOStreams()
	endless, _ := io.Pipe()
	streams.In = endless
	g.Expect(run(t.Context(), strings.Fields("barkeep diff -f - --timeout 1ms"), streams)).To(Equal(4))
	g.Expect(stderr.String()).To(ContainSubstring("unfinished after 1ms"))
}

func TestDiffCompletesTheBarsInItsFiles(t *testing.T) {
	const files = "barkeep __complete diff -f ../../manifests/examples/web.yaml -f ../../manifests/examples/checkout.yaml "
	g := NewWithT(t)
	g.Expect(output(t, files+"web c")).To(HavePrefix("checkout\n:4"))
	g.Expect(output(t, files+"web w")).To(HavePrefix(":4"))
	g.Expect(output(t, files+"-l a w")).To(HavePrefix(":4"))
}
