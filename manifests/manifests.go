// Package manifests embeds the YAML that installs Barkeep on a hub.
package manifests

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

//go:generate go run ../hack/manifestgen

// Release is the release that the manifests install. It names the AddOnTemplate and tags the image.
const Release = "v0.2.0"

// Image is the image that the manifests run.
const Image = "ghcr.io/barkeep-dev/barkeep:" + Release

//go:embed kustomization.yaml crds hub addon options agent/cluster-wide.yaml
var files embed.FS

// Hub returns the objects that `kubectl apply -k` would install from this folder, in apply order.
func Hub() ([]*unstructured.Unstructured, error) { return Kustomized(files) }

// ClusterWide returns the objects that the AddOnTemplate needs besides its own for the level Cluster.
func ClusterWide() ([]*unstructured.Unstructured, error) {
	return Read(files, "agent/cluster-wide.yaml")
}

// Kustomized returns the objects in the files that a folder's kustomization.yaml lists.
func Kustomized(fsys fs.FS) ([]*unstructured.Unstructured, error) {
	data, err := fs.ReadFile(fsys, "kustomization.yaml")
	if err != nil {
		return nil, err
	}
	var kustomization struct {
		Resources []string `json:"resources"`
	}
	if err := yaml.Unmarshal(data, &kustomization); err != nil {
		return nil, fmt.Errorf("kustomization.yaml: %w", err)
	}
	return Read(fsys, kustomization.Resources...)
}

// Read returns the objects in the named YAML files, in order.
func Read(fsys fs.FS, paths ...string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for _, path := range paths {
		data, err := fs.ReadFile(fsys, path)
		if err != nil {
			return nil, err
		}
		decoder := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(data))
		for {
			var obj *unstructured.Unstructured
			if err := decoder.Decode(&obj); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			if obj != nil {
				objects = append(objects, obj)
			}
		}
	}
	return objects, nil
}
