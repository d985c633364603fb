package rollout_test

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/hub/rollout"
)

// A request loses nothing in the reading but white space around it, and separators with nothing after them.
func FuzzRequest(f *testing.F) {
	for _, seed := range []string{"abc", " abc/canary@2030/1@x\n", "abc/@", "@/"} {
		f.Add(seed)
	}
	form := regexp.MustCompile(`(?s)^([^/@]*)(?:/([^@]*))?(?:@(.*))?$`)
	f.Fuzz(func(t *testing.T, value string) {
		g, got := NewWithT(t), rollout.ParseRequest(value)
		parts := form.FindStringSubmatch(strings.TrimSpace(value))
		g.Expect(got).To(Equal(rollout.Request{Revision: parts[1], Argument: parts[2], Nonce: parts[3]}))
		g.Expect(form.FindStringSubmatch(got.String())[1:]).To(Equal(parts[1:]))
	})
}
