package governance

import (
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

// Any cause reaches a cluster as the same text, through the hub's template, YAML and the cluster's template.
func FuzzACauseIsAlwaysText(f *testing.F) {
	f.Add("'\" {{ fail }} {{hub fail hub}} \\x41")
	f.Add(" $ocm_encrypted:a é\n- a: #\xff ")
	f.Fuzz(func(t *testing.T, message string) {
		g := NewWithT(t)
		v := verdictOf(&fleet.Row{Compliance: api.NonCompliant, Reason: "Rejected", Message: message})
		g.Expect(evaluate(g, verdicts{"east": v}.data(nil), "east")).To(Equal(outcome{false, "musthave", v.cause}))
	})
}
