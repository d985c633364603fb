package work

import (
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func TestCountIsThatOfTheBarsOwnDeployment(t *testing.T) {
	deployment := func(namespace, name, spec string) (m api.Manifest) {
		m.Raw = []byte(`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"namespace":"` + namespace + `","name":"` + name + `"},"spec":` + spec + `}`)
		return m
	}
	for name, tc := range map[string]struct {
		spec string
		own  *api.PodCounts
		want int32
	}{
		"stated":               {`{"replicas":100000}`, &api.PodCounts{Desired: 7}, 100000},
		"zero":                 {`{"replicas":0}`, nil, 0},
		"left to the cluster":  {`{}`, &api.PodCounts{Desired: 7}, 7},
		"and not reported yet": {`{}`, nil, 1},
	} {
		t.Run(name, func(t *testing.T) {
			g, w := NewWithT(t), &api.BarWork{Status: api.WorkStatus{Pods: &api.PodCounts{Desired: 99}, OwnPods: tc.own}}
			w.Spec = api.WorkSpec{
				Source: api.Source{Kind: api.SourceBar, Namespace: "shop", Name: "web"}, Level: api.LevelNone,
				Manifests: []api.Manifest{
					deployment("shop", "cache", `{"replicas":2}`), deployment("shop", "web", tc.spec), deployment("bank", "web", `{"replicas":3}`),
				},
			}
			g.Expect(Count(w)).To(Equal(tc.want))
			Condense(w)
			g.Expect(Count(w)).To(Equal(tc.want), "once condensed")
		})
	}
}
