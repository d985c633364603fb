package logs

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestACursorThatNoAnswerCouldRepeatIsRefused(t *testing.T) {
	g := NewWithT(t)
	const good, unwritable = "2020-01-02T03:04:05Z", "2020-01-02T03:04:05+24:00"
	text := func(began, pod, container, at string) string {
		return fmt.Sprintf(`{"began":%q,"pods":{"uid":{"pod":%q,"container":%q,"time":%q}}}`, began, pod, container, at)
	}
	g.Expect(parseCursor(text(good, "web-1.a", "app", good))).To(HaveField("Pods", HaveKey("uid")))
	for name, bad := range map[string]string{
		"a long pod":       text(good, strings.Repeat("p", 254), "app", good),
		"a long container": text(good, "web", strings.Repeat("c", 64), good),
		"text that grows":  text(good, "<<<", "app", good),
		"a bad start":      text(unwritable, "web", "app", good),
		"a bad mark":       text(good, "web", "app", unwritable),
	} {
		g.Expect(parseCursor(bad)).Error().To(MatchError(ContainSubstring("not one that this agent gave")), name)
	}
}

func TestTheLargestCursorThatIsTakenFitsAnAnswer(t *testing.T) {
	g, c := NewWithT(t), cursor{Began: epoch, Pods: map[string]position{}, Notice: 1 << 31}
	for i := range maxPods {
		c.Pods[fmt.Sprintf("%036d", i)] = position{
			Pod: strings.Repeat("p", 253), Container: strings.Repeat("c", 63), Run: -1 << 31, Ended: true, Current: true,
			mark: mark{Time: epoch.Add(-1), Sum: 1 << 31, Count: -1 << 31}, Notice: 1 << 31,
		}
	}
	text, err := c.encode()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(parseCursor(text)).To(HaveField("Pods", HaveLen(maxPods)))
	g.Expect(len(text)).To(BeNumerically("<=", 16384))

	c.Pods["one more"] = position{Pod: "web", Container: "app"}
	g.Expect(c.plausible()).To(BeFalse())
}
