package fleet

import (
	"fmt"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/fields"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/work"
)

func TestAnOverviewLeavesOutTheWorksOfTheWidestBarsAndNoOrphan(t *testing.T) {
	g, bars := NewWithT(t), make([]api.Bar, sampledBars)
	for i := range bars {
		bars[i].Namespace, bars[i].Name = "a", fmt.Sprint(i)
		bars[i].Status.Clusters = &api.ClusterCounts{Total: int32(i)}
	}
	selector := withoutWorksOf(bars)
	for name, read := range map[string]bool{"bar.a.499": false, "bar.a.0": true, "bar.b.499": true, "ingress.a.499": true} {
		g.Expect(selector.Matches(fields.Set{work.NameField: name})).To(Equal(read), name)
	}
	g.Expect(len(url.QueryEscape(selector.String()))).To(BeNumerically("<", 7<<10))
	g.Expect(withoutWorksOf(nil).Empty()).To(BeTrue())
}
