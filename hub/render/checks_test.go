package render

import (
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func withQuery(t *testing.T, query string) *api.Bar {
	bar := barOf(t, declared+"image: nginx\n")
	checks := []api.Check{{Name: "fine", Query: "up"}, {Name: "errors", Query: query}}
	bar.Spec.Rollout = &api.Rollout{Stages: []api.Stage{{Name: "first"}, {Name: "canary", Checks: checks}}}
	return bar
}

func TestAMistakeInAQueryIsNamed(t *testing.T) {
	for query, want := range map[string]string{
		`sum(rate(a[1m])`:          "not valid PromQL",
		`a[5m]`:                    "range vector",
		`a{s="${{ vars.other }}"}`: "the variable other is not declared",
	} {
		bar := withQuery(t, query)
		NewWithT(t).Expect(Validate(bar, NewRevision(&bar.Spec, nil))).To(
			MatchError(And(ContainSubstring("check errors in stage canary"), ContainSubstring(want))), query)
	}
}

func TestAQueryGetsOnlyTheValuesThatItUses(t *testing.T) {
	g, bar := NewWithT(t), withQuery(t, `a{s="${{ vars.store }}",r="${{ vars.region }}"}`)
	g.Expect(Validate(bar, NewRevision(&bar.Spec, nil))).To(Succeed())
	used, err := CheckVariables(&bar.Spec, &bar.Spec.Rollout.Stages[1])
	g.Expect(err).NotTo(HaveOccurred())
	c := shop("unused")
	g.Expect(ValuesOn(c, used)).To(Equal(map[string]string{"store": "12", "region": "eu"}))
	c.Labels = nil
	g.Expect(ValuesOn(c, used)).To(Equal(map[string]string{"region": "eu"}))
}

func TestOfTheGatesOnlyAVersionIsPartOfARevision(t *testing.T) {
	g, plain, gated := NewWithT(t), barOf(t, declared+"image: nginx\n"), withQuery(t, "up")
	gated.Spec.DependsOn = []api.Dependency{{Name: "schema", Version: "7"}}
	without := NewRevision(&plain.Spec, nil)
	g.Expect(NewRevision(&gated.Spec, nil).Hash()).To(Equal(without.Hash()))
	g.Expect(string(without.json())).NotTo(ContainSubstring("version"), "a Bar without one keeps its hash")

	gated.Spec.Version = "2.4"
	stored, err := DecodeRevision(NewRevision(&gated.Spec, nil).Encode())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(stored.Hash()).NotTo(Equal(without.Hash()))
	out := NewRenderer(gated, stored, "").On(shop(""), "")
	g.Expect(out.Version).To(Equal("2.4"))
	g.Expect(out.Spec.Manifests).To(Equal(renderOn(plain, nil, shop("")).Spec.Manifests))
}
