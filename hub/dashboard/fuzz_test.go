package dashboard

import (
	"net/url"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

// A filter with a mistake admits no cluster, and one that picks none admits all. Any page number gives a page of the list.
func FuzzFilter(f *testing.F) {
	f.Add("labels=env%3Dprod,ring!%3Dcanary&clusters=+EAST&page=2", false)
	f.Add("labels=!env&page=9223372036854775807", true)
	f.Add("labels=env+in+(&page=-1", false)
	f.Fuzz(func(t *testing.T, address string, forbidden bool) {
		g, s := NewWithT(t), &fleet.Snapshot{}
		if forbidden {
			s.Gaps = []fleet.Gap{{Part: fleet.PartClusters}}
		}
		query, _ := url.ParseQuery(address) // A server also takes what it can read.
		switch filter := newFilter(s, query); {
		case filter.mistake != "":
			g.Expect(filter.admitsCluster(s, filter.cluster)).To(BeFalse())
			g.Expect(filter.picksClusters()).To(BeTrue())
		case !filter.picksClusters():
			g.Expect(filter.admitsCluster(s, "east")).To(BeTrue())
		case forbidden:
			g.Expect(filter.labels.Empty()).To(BeTrue())
		}
		page := paginate([]int{1, 1, 2, 2, 3}, 2, query.Get("page"))
		g.Expect(page.Items).To(HaveEach(page.Page))
	})
}
