package dashboard

import (
	"net/url"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

const sharesPerPage = 10

// sharesOf returns a page of a spread Bar's shares, with those that have a message first.
func sharesOf(b *fleet.Bar, query url.Values) paged[fleet.Share] {
	var noted, plain []fleet.Share
	if b.Replicas != nil {
		for _, share := range b.Replicas.Shares {
			if share.Message != "" {
				noted = append(noted, share)
			} else {
				plain = append(plain, share)
			}
		}
	}
	return paginate(append(noted, plain...), sharesPerPage, query.Get("sharePage"))
}

// drainedClusters names the clusters that the replicas of spread Bars are to leave.
func drainedClusters(s *fleet.Snapshot) (names []string) {
	for i := range s.Clusters {
		if s.Clusters[i].Drained {
			names = append(names, s.Clusters[i].Name)
		}
	}
	return names
}
