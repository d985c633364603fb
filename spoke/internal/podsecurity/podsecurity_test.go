package podsecurity

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

func work(kind api.SourceKind, level string, issued int64) *api.WorkSpec {
	return &api.WorkSpec{
		Source: api.Source{Kind: kind}, State: api.StatePresent, PodSecurity: level, IssuedAt: metav1.NewMicroTime(time.Unix(issued, 0)),
	}
}

func TestTheLatestWorkSetsTheLevel(t *testing.T) {
	bar := func(level string, issued int64) *api.WorkSpec { return work(api.SourceBar, level, issued) }
	informing, ordered := bar("privileged", 9), bar("privileged", 9)
	informing.RemediationAction, ordered.State = api.Inform, api.StateDeleted
	type works = []*api.WorkSpec
	for name, c := range map[string]struct {
		works       works
		floor, want string
	}{
		"no works":                        {want: "restricted"},
		"no level is baseline":            {works: works{bar("", 6)}, want: "baseline"},
		"the latest is last":              {works: works{bar("", 6), bar("privileged", 7)}, want: "privileged"},
		"the latest is first":             {works: works{bar("privileged", 7), bar("", 6)}, want: "privileged"},
		"only an older one is left":       {works: works{bar("privileged", 4)}, want: "restricted"},
		"Inform and orders set nothing":   {works: works{informing, ordered}, want: "restricted"},
		"a floor raises":                  {works: works{bar("privileged", 6)}, floor: "baseline", want: "baseline"},
		"a floor never lowers":            {works: works{bar("restricted", 6)}, floor: "baseline", want: "restricted"},
		"a floor that is lifted":          {works: works{bar("", 5)}, want: "baseline"},
		"an Ingress alone":                {works: works{work(api.SourceIngress, "", 6)}, want: "baseline"},
		"an Ingress of an old hub yields": {works: works{bar("restricted", 5), work(api.SourceIngress, "", 6)}, want: "restricted"},
	} {
		got := Follow(Setting{Level: "restricted", Issued: time.Unix(5, 0)}, c.works, c.floor)
		NewWithT(t).Expect(got.Level).To(Equal(c.want), name)
	}
}

func TestALevelThatSomeoneElseSetIsNotTheAgents(t *testing.T) {
	g, ns := NewWithT(t), &corev1.Namespace{}
	want := Setting{Level: "baseline", Issued: time.Unix(5, 1000).UTC()}
	Set(ns, want)
	Trim(ns)
	got, own := Own(ns)
	g.Expect(own).To(BeTrue())
	g.Expect(got).To(Equal(want))

	ns.Labels[kinds.PodSecurityLabel] = "restricted"
	_, own = Own(ns)
	g.Expect(own).To(BeFalse())
}

func TestAFloorMustBeALevel(t *testing.T) {
	g := NewWithT(t)
	g.Expect(CheckFloor("")).To(Succeed())
	g.Expect(CheckFloor("restricted")).To(Succeed())
	g.Expect(CheckFloor("strict")).To(MatchError(ContainSubstring("use privileged, baseline or restricted")))
}
