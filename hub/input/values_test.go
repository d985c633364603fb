package input

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestBareDataIsRefusedBeforeItIsParsed(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: "
	flow := "[" + strings.Repeat("1,", 2<<20) + "1]"
	for name, text := range map[string]string{
		"JSON":          flow,
		"a block list":  strings.Repeat("- 1\n", 1<<20),
		"in a manifest": head + flow,
	} {
		t.Run(name, func(t *testing.T) {
			var err error
			allocations := testing.AllocsPerRun(1, func() { _, err = Read([]string{"-"}, strings.NewReader(text)) })
			g := NewWithT(t)
			g.Expect(allocations).To(BeNumerically("<", 1000))
			g.Expect(err).To(MatchError(ContainSubstring("more than any manifest holds")))
		})
	}
	NewWithT(t).Expect(Read([]string{"-"}, strings.NewReader(head+strings.Repeat("1,", 1<<19)))).To(HaveLen(1), "numbers in a string")
}
