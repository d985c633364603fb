package preview

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/work"
)

const needsDB = "replicas: 1\n    version: '2'\n    dependsOn: [{name: db, version: '7'}]"

// beside gives an edit a namespace that also has the Bar db.
func beside(e *edit, dependsOn ...api.Dependency) *edit {
	db := &api.Bar{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}, Spec: api.BarSpec{Version: "7", DependsOn: dependsOn}}
	e.kin = namespace{bars: map[string]*api.Bar{"db": db, "till": e.after}}.kinOf(e.after)
	return e
}

// readers are the rights that a user may have, from all to none beyond the namespace.
var readers = map[string]func(*edit){
	"all":         func(e *edit) { e.kin.worksRead = true },
	"no BarWorks": func(*edit) {},
	"a tenant":    func(e *edit) { e.world, e.earlierWorld = nil, nil },
}

func TestEachClusterIsToldWhatItWouldWaitFor(t *testing.T) {
	g := NewWithT(t)
	for _, image := range []string{"till:2", "till:1"} { // With the second, only the version changes.
		e := beside(shopEdit(g, 3, "till:1", image, "replicas: 1", needsDB))
		e.kin.worksRead, e.kin.dependencies["db"].Works = true, work.Set{}
		for name, version := range map[string]string{"shop1": "7", "shop2": "6"} {
			e.kin.dependencies["db"].Works[name] = &api.BarWork{
				ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{api.AnnotationBarVersion: version}},
				Spec:       api.WorkSpec{State: api.StatePresent, Revision: "r1"}, Status: api.WorkStatus{Outcome: api.OutcomeHealthy},
			}
		}
		_, text := shown(g, e)
		g.Expect(text).To(And(
			ContainSubstring(`+ spec.version: "2"`), ContainSubstring(`+ spec.dependsOn: [{"name":"db","version":"7"}]`),
			ContainSubstring("Updates shop2 not yet: waiting for db at version 7, which is at version 6 there"),
			ContainSubstring("Updates shop3 not yet: waiting for db at version 7, which has not been sent"),
			Not(ContainSubstring("shop1 not yet"))))
	}
}

func TestWithoutBarWorksNoWaitIsClaimedOrDenied(t *testing.T) {
	g := NewWithT(t)
	for _, reader := range []string{"no BarWorks", "a tenant"} {
		e := beside(shopEdit(g, 2, "till:1", "till:2", "replicas: 1", needsDB+"\n    windows: [{start: '11:00', duration: 3h, timeZone: UTC}]"))
		readers[reader](e)
		_, text := shown(g, e)
		g.Expect(text).To(And(
			ContainSubstring("not read enough to tell which clusters would wait for db"),
			ContainSubstring("now, unless it waits for a dependency"), Not(ContainSubstring("waiting for"))), reader)
	}
}

func TestEveryReaderIsToldOfBadGates(t *testing.T) {
	const badQuery = "replicas: 1\n    rollout: {stages: [{name: a, clusterSelector: {}, checks: [{name: e, source: p, query: 'sum(', max: 1}]}]}"
	for name, restrict := range readers {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			as := func(spec string, dependsOn ...api.Dependency) *edit {
				e := beside(shopEdit(g, 2, "till:1", "till:2", "replicas: 1", spec), dependsOn...)
				restrict(e)
				return e
			}
			g.Expect(as(needsDB, api.Dependency{Name: "till"}).preview()).Error().To(MatchError(MatchRegexp("would stall.*till -> db -> till")))
			g.Expect(as(badQuery).preview()).Error().To(MatchError(MatchRegexp("would stall.*query of check e in stage a")))
			bar, _ := shown(g, as("replicas: 1\n    dependsOn: [{name: bd}]"))
			var named []string
			g.Expect(bar.Notes).To(ContainElement(ContainSubstring("has no Bar bd"), &named))
			g.Expect(named).To(HaveLen(1))
		})
	}
}

func TestALostClusterIsSaidToWaitForDependents(t *testing.T) {
	g := NewWithT(t)
	_, text := shown(g, beside(shopEdit(g, 1, "env: prod", "env: dev"), api.Dependency{Name: "till"}))
	g.Expect(text).To(ContainSubstring("for as long as what depends on it is there: db"))
}

func TestOnlyTheProtectionsRefusalIsReworded(t *testing.T) {
	g := NewWithT(t)
	refusal := func(policy string) error {
		return apierrors.NewForbidden(schema.GroupResource{Resource: "bars"}, "web",
			errors.New("ValidatingAdmissionPolicy '"+policy+"' with binding 'b' denied request: ask an approver"))
	}
	g.Expect(explainProtection(refusal(api.ProtectionPolicy))).To(MatchError(HaveSuffix("cannot be previewed: ask an approver")))
	g.Expect(explainProtection(refusal("other"))).To(Equal(refusal("other")))
}
