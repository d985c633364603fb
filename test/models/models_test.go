//go:build models

// Package models checks Promela models of Barkeep's protocols with spin, in every order of their steps.
package models

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
)

var (
	// plantedBug is a macro that breaks a model's protocol in one way.
	plantedBug = regexp.MustCompile(`\bBUG_[A-Z_]+\b`)
	states     = regexp.MustCompile(`\d+ states, stored`)
	// cutShort is what spin says if it has not visited every state.
	cutShort = MatchRegexp(`(?i)search not completed|max search depth too small|out of memory`)
)

func TestModels(t *testing.T) {
	paths, err := filepath.Glob("*.pml")
	NewWithT(t).Expect(paths, err).NotTo(BeEmpty())
	for _, path := range paths {
		model, err := os.ReadFile(path)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			verdict := verify(t, model)
			NewWithT(t).Expect(verdict).To(And(ContainSubstring("errors: 0\n"), Not(cutShort)))
			t.Log(states.FindString(verdict))
		})
		bugs := slices.Compact(slices.Sorted(slices.Values(plantedBug.FindAllString(string(model), -1))))
		NewWithT(t).Expect(bugs).NotTo(BeEmpty(), "%s plants no bug, so nothing shows that its checks can fail", path)
		for _, bug := range bugs {
			t.Run(path+"/"+bug, func(t *testing.T) {
				t.Parallel()
				NewWithT(t).Expect(verify(t, model, "-D"+bug)).To(ContainSubstring("assertion violated"))
			})
		}
	}
}

// verify has spin search all of a model's states, and returns its report.
func verify(t *testing.T, model []byte, defines ...string) string {
	t.Helper()
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "model.pml"), model, 0o600)).To(Succeed())
	var report []byte
	for _, args := range [][]string{
		slices.Concat([]string{"spin"}, defines, []string{"-a", "model.pml"}),
		{"gcc", "-O1", "-DSAFETY", "-o", "pan", "pan.c"},
		{filepath.Join(dir, "pan"), "-n"},
	} {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir = dir
		var err error
		report, err = cmd.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "this test needs spin and gcc on PATH: %s\n%s", cmd, report)
	}
	return string(report)
}
