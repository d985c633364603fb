package main

import (
	"maps"
	"os"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

var released = map[string]string{
	"go.mod":                  "module example.com/m\ngo 1.26",
	"api/api.go":              "package api\ntype Key struct{ Name string }\nfunc Get(Key) {}",
	"manifests/manifests.go":  "package manifests\nconst Release, Name = `v1`, `a`",
	"hub/internal/x/x.go":     "package x\nfunc Private() {}",
	"cmd/tool/main.go":        "package main\nfunc Unreachable() {}\nfunc main() {}",
	"test/suite/some_test.go": "package suite",
}

// writeModule writes the released module with some files replaced, and returns its directory.
func writeModule(t *testing.T, replaced map[string]string) string {
	t.Helper()
	texts := maps.Clone(released)
	maps.Copy(texts, replaced)
	files := fstest.MapFS{}
	for path, text := range texts {
		files[path] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := t.TempDir()
	NewWithT(t).Expect(os.CopyFS(dir, files)).To(Succeed())
	return dir
}

func TestAdditionsAndChangesThatNoImporterSeesPass(t *testing.T) {
	newer := writeModule(t, map[string]string{
		"api/more.go":            "package api\nfunc Put(Key) {}",
		"manifests/manifests.go": "package manifests\nconst Release, Name = `v2`, `a`",
		"hub/internal/x/x.go":    "package x",
		"cmd/tool/main.go":       "package main\nfunc main() {}",
	})
	NewWithT(t).Expect(run([]string{writeModule(t, nil), newer})).To(Succeed())
}

func TestChangesThatBreakAnImporterAreNamed(t *testing.T) {
	newer := writeModule(t, map[string]string{
		"api/api.go":             "package api\ntype Key struct{ Name string; Path []string }",
		"manifests/manifests.go": "package manifests\nconst Release, Name = `v1`, `b`",
	})
	NewWithT(t).Expect(run([]string{writeModule(t, nil), newer})).To(MatchError(And(
		ContainSubstring("./api.Get: removed"),
		ContainSubstring("./api.Key: old is comparable, new is not"),
		ContainSubstring("./manifests.Name: value changed"),
	)))
}

func TestAModuleThatDoesNotCompileFails(t *testing.T) {
	newer := writeModule(t, map[string]string{"api/more.go": "package api\nvar X Absent"})
	NewWithT(t).Expect(run([]string{writeModule(t, nil), newer})).To(MatchError(ContainSubstring("Absent")))
}
