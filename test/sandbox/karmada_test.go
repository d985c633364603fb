package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAMissingPieceOfKarmadaIsNamed(t *testing.T) {
	all := []string{
		"agent", "aggregated-apiserver", "controller-manager", "scheduler", "webhook", "crds/work/works.yaml", "webhook-configuration.yaml",
	}
	without := func(missing string) string {
		dir := t.TempDir()
		for _, name := range slices.DeleteFunc(slices.Clone(all), func(name string) bool { return name == missing }) {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o700)); err != nil {
				t.Fatal(err)
			}
		}
		return dir
	}
	if err := CheckKarmada(without("")); err != nil {
		t.Errorf("with every piece: %v", err)
	}
	for missing, want := range map[string]string{
		"scheduler":                  "lacks the programs scheduler: build",
		"crds/work/works.yaml":       "copy Karmada's charts/karmada/_crds/bases",
		"webhook-configuration.yaml": "copy it from Karmada's artifacts/deploy",
	} {
		if err := CheckKarmada(without(missing)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("without %s: got %v, want %q", missing, err, want)
		}
	}
}
