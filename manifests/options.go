package manifests

import (
	"io/fs"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// Option is a part of an installation that an administrator must ask for. Its value names its file in
// the folder options, and its flag of `barkeep install`.
type Option string

// The options that an installation offers.
const (
	Dashboard  Option = "dashboard"
	TenantLogs Option = "tenant-logs"
	Governance Option = "governance"
)

// LabelOption is on each object of an Option, and has its name.
const LabelOption = "barkeep.dev/install-option"

// Options returns every Option.
func Options() []Option { return []Option{Governance, TenantLogs, Dashboard} }

// Objects returns what the option adds to Hub, in apply order. They are safe to delete in the reverse order.
func (o Option) Objects() ([]*unstructured.Unstructured, error) { return o.Read(files) }

// Read is Objects from another copy of this folder.
func (o Option) Read(fsys fs.FS) ([]*unstructured.Unstructured, error) {
	objects, err := Read(fsys, "options/"+string(o)+".yaml")
	for _, obj := range objects {
		obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{LabelOption: string(o)}))
	}
	return objects, err
}
