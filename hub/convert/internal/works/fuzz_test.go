package works

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/barkeep-dev/barkeep/hub/convert/internal/remarks"
	"github.com/barkeep-dev/barkeep/hub/input"
)

// Every manifest of a work comes out of it or has a note, and nothing else comes out.
func FuzzUnwrap(f *testing.F) {
	const manifests = "workload: {manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]}"
	f.Add(manifests + ", deleteOption: {propagationPolicy: Orphan}")
	f.Add(manifests + ", manifestConfigs: [{resourceIdentifier: {resource: configmaps, name: '*'}, updateStrategy: {type: ReadOnly}}]")
	f.Add("workload: {manifests: [null, 1]}")
	f.Fuzz(func(t *testing.T, spec string) {
		file := "{apiVersion: work.open-cluster-management.io/v1, kind: ManifestWork, metadata: {name: w}, spec: {" + spec + "}}"
		read, err := input.Parse("file", []byte(file+"\n---\n"+file), 1<<16)
		if err != nil || len(read) != 2 {
			return
		}
		g, notes := NewWithT(t), &remarks.List{}
		u, err := Unwrap(read[:1], notes)
		if err != nil {
			g.Expect(err.Error()).To(HavePrefix("file, document 1"))
			return
		}
		field, _, _ := unstructured.NestedFieldNoCopy(read[1].Object, "spec", "workload", "manifests")
		held, err := input.Embedded("file", field)
		g.Expect(err).NotTo(HaveOccurred())
		accounted := sets.New[string]()
		for _, obj := range u.Objects {
			accounted.Insert(obj.String())
		}
		for _, note := range notes.Objects {
			accounted.Insert(note.String())
		}
		for _, obj := range held {
			g.Expect(accounted).To(HaveKey(obj.String()))
		}
		g.Expect(len(u.Objects)).To(BeNumerically("<=", len(held)))
	})
}
