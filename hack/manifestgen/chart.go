package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/barkeep-dev/barkeep/manifests"
)

// writeChart gives the Helm chart its version, and the objects that its template fills the values into.
func writeChart(dir string) error {
	objects, err := manifests.Kustomized(os.DirFS("."))
	if err != nil {
		return err
	}
	clusterWide, err := manifests.Read(os.DirFS("."), "agent/cluster-wide.yaml")
	if err != nil {
		return err
	}
	options := map[manifests.Option]any{}
	for _, option := range manifests.Options() {
		if options[option], err = option.Read(os.DirFS(".")); err != nil {
			return err
		}
	}
	shipped := map[string]any{"image": manifests.Image, "objects": objects, "clusterWide": clusterWide, "options": options}
	chart := map[string]any{
		"apiVersion":  "v2",
		"name":        "barkeep",
		"description": "An Open Cluster Management addon that runs a workload on many clusters, and keeps it that way",
		"home":        "https://github.com/barkeep-dev/barkeep",
		"version":     strings.TrimPrefix(manifests.Release, "v"),
		"appVersion":  manifests.Release,
	}
	return errors.Join(
		writeYAML(filepath.Join(dir, "Chart.yaml"), chart),
		writeYAML(filepath.Join(dir, "manifests.yaml"), shipped))
}
