package spread_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/spread"
)

func randomClaims(r *rand.Rand) []spread.Claim {
	claims := make([]spread.Claim, 1+r.IntN(8))
	for i := range claims {
		c := spread.Claim{Weight: r.Int32N(5), Max: spread.NoMax, Lot: fmt.Sprint(r.Uint64())}
		if r.IntN(3) == 0 {
			c.Min = r.Int32N(5)
		}
		if r.IntN(2) == 0 {
			c.Max = c.Min + r.Int32N(8)
		}
		claims[i] = c
	}
	return claims
}

// violation returns what is wrong with the parts of a total, given those of one less.
func violation(total int32, claims []spread.Claim, parts, fewer []int32) string {
	var sum, least, most int64
	for i, c := range claims {
		sum, least, most = sum+int64(parts[i]), least+int64(c.Min), most+int64(c.Max)
		hasRoom := func(other spread.Claim) bool {
			return other.Weight > 0 && parts[slices.Index(claims, other)] < other.Max
		}
		switch {
		case parts[i] < c.Min || parts[i] > c.Max:
			return "a part is out of bounds"
		case parts[i] < fewer[i]:
			return "a part fell as the total rose"
		case c.Weight == 0 && parts[i] > c.Min && slices.ContainsFunc(claims, hasRoom):
			return "a standby took what another had room for"
		}
	}
	if sum != min(max(int64(total), least), most) {
		return "the sum is not the nearest to the total that the bounds allow"
	}
	return ""
}

func TestSharesKeepTheirProperties(t *testing.T) {
	g := NewWithT(t)
	for seed := range uint64(1000) {
		r := rand.New(rand.NewPCG(seed, 0))
		claims := randomClaims(r)
		fewer := spread.Divide(0, claims)
		g.Expect(fewer).To(HaveEach(BeZero()), "a total of 0 overrides min")
		for total := int32(1); total <= 40; total++ {
			parts := spread.Divide(total, claims)
			g.Expect(violation(total, claims, parts, fewer)).To(BeEmpty(), "seed %d, total %d", seed, total)
			fewer = parts
		}

		total, order := r.Int32N(40), r.Perm(len(claims))
		parts, shuffled, want := spread.Divide(total, claims), []spread.Claim{}, []int32{}
		for _, i := range order {
			shuffled, want = append(shuffled, claims[i]), append(want, parts[i])
		}
		g.Expect(spread.Divide(total, shuffled)).To(Equal(want), "seed %d: the order matters", seed)

		for i, part := range spread.Divide(total, claims[1:]) {
			g.Expect(part).To(BeNumerically(">=", parts[i+1]), "seed %d: a part fell as another cluster left", seed)
		}
	}
}

func TestSharesFollowWebstersMethod(t *testing.T) {
	var claims []spread.Claim
	for _, weight := range []int32{53, 24, 23} {
		claims = append(claims, spread.Claim{Weight: weight, Max: spread.NoMax})
	}
	NewWithT(t).Expect(spread.Divide(7, claims)).To(Equal([]int32{3, 2, 2}), "rounding down would give 4, 2, 1")
}

func TestSmallBarsFillEqualClustersEvenly(t *testing.T) {
	counts := make([]int32, 4)
	for bar := range 1000 {
		claimOf := spread.Claims(fmt.Sprint("shop/web", bar), &api.Spread{})
		claims := []spread.Claim{claimOf("c1", nil), claimOf("c2", nil), claimOf("c3", nil), claimOf("c4", nil)}
		counts[slices.Index(spread.Divide(1, claims), 1)]++
	}
	NewWithT(t).Expect(counts).To(HaveEach(BeNumerically("~", 250, 40)), "that is three standard deviations")
}

func TestTheFirstWeightThatMatchesCounts(t *testing.T) {
	g, small := NewWithT(t), map[string]string{"size": "small"}
	claimOf := spread.Claims("shop/web", &api.Spread{Weights: []api.Weight{
		{ClusterSelector: metav1.LabelSelector{MatchLabels: small}, Min: 1, Max: new(int32(4))},
		{ClusterSelector: metav1.LabelSelector{MatchLabels: small}, Weight: new(int32(9))},
	}})
	g.Expect(claimOf("c1", small)).To(And(HaveField("Weight", int32(1)), HaveField("Min", int32(1)), HaveField("Max", int32(4))))
	g.Expect(claimOf("c2", nil)).To(And(HaveField("Weight", int32(1)), HaveField("Max", int32(spread.NoMax))))
}
