package revision

import (
	"context"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
)

func (w *inPlace) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	w.history = append(w.history, Entry{*obj.(*appsv1.ControllerRevision)})
	return nil
}

func TestARevisionKeepsTheLastCauseThatItHad(t *testing.T) {
	g, w := NewWithT(t), &inPlace{}
	var records []api.Record
	record := func(image, cause string) *Entry {
		bar := &api.Bar{Spec: api.BarSpec{Image: image}}
		bar.Name, bar.UID, bar.Annotations = "web", "uid", map[string]string{api.AnnotationChangeCause: cause}
		bar.Status.Rollout.Records = records
		r := render.NewRevision(&bar.Spec, nil)
		g.Expect(w.history.Record(t.Context(), w, bar, r, r.Hash())).To(Succeed())
		return w.history.Find(r.Hash())
	}
	long := strings.Repeat("x", 2*maxCause)
	g.Expect(record("a", "").Cause()).To(BeEmpty())
	g.Expect(record("a", "told afterwards").Cause()).To(Equal("told afterwards"))
	g.Expect(record("a", "").Cause()).To(Equal("told afterwards"))
	g.Expect(len(record("b", long).Cause())).To(BeNumerically("~", maxCause-2, 2))
	record("b", long)
	g.Expect(w.updates).To(Equal(1), "a settled Bar writes nothing")
	g.Expect(w.history[0].Cause()).To(Equal("told afterwards"))
	g.Expect(record("a", "back again").Cause()).To(Equal("back again"))
	records = []api.Record{{Action: api.ActionApprove, Revision: record("a", "").Hash()}}
	g.Expect(record("a", "after the approval").Cause()).To(Equal("back again"))
}
