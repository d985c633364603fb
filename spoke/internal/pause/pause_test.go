package pause

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func TestAPauseLastsUntilItsTimeOrForEver(t *testing.T) {
	g, now := NewWithT(t), time.Date(2030, 1, 2, 15, 0, 0, 0, time.UTC)
	of := func(value string) State {
		applied := &api.AppliedBar{}
		applied.Annotations = map[string]string{api.AnnotationPausedUntil: value}
		return Of(applied, now)
	}
	g.Expect(of("")).To(BeZero())
	g.Expect(of("2030-01-02T15:00:00Z")).To(BeZero())
	g.Expect(of("2030-01-02T16:00:00Z")).To(And(HaveField("Paused", true), HaveField("Until", now.Add(time.Hour))))
	g.Expect(of("tomorrow")).To(And(
		HaveField("Paused", true), HaveField("Until", BeZero()), HaveField("Message", ContainSubstring(`"tomorrow"`))))
}
