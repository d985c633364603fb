package preview

import (
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/fielddiff"
)

func TestALabelThatManyObjectsGetIsShownOnce(t *testing.T) {
	version := fielddiff.Change{Path: "metadata.labels.version", Before: "1", After: "2"}
	update := func(name string, fields ...fielddiff.Change) Object {
		return Object{ObjectRef: api.ObjectRef{Kind: "Service", Name: name}, Action: Update, Fields: fields}
	}
	p := &page{}
	p.objects(&Group{Objects: []Object{
		update("a", version), update("b", version, fielddiff.Change{Path: "spec.type", After: "NodePort"}),
		update("c", version), update("d", version),
	}})
	NewWithT(t).Expect(p.String()).To(Equal(`    update Service/a, Service/c, Service/d
      ~ metadata.labels.version: "1" -> "2"
    update Service/b
      ~ metadata.labels.version: "1" -> "2"
      + spec.type: "NodePort"
`))
}
