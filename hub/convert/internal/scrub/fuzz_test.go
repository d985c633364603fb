package scrub

import (
	"fmt"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheMessagesAfterAValueStay(t *testing.T) {
	const warning = "coalesce.go:298: warning: cannot overwrite table with non table for app.db"
	const failure = "\nError: execution error at (app/templates/a.yaml:1:3): set a host"
	NewWithT(t).Expect(Text(warning + " (a\nb)\n" + warning + " (c)" + failure)).To(Equal(warning + "\n" + warning + failure))
}

// No part of a value stays in a message that quotes it.
func FuzzText(f *testing.F) {
	f.Add("", "")
	f.Add("a) `'", "\"] (b")
	f.Add("-----BEGIN KEY-----\n", ")\n-----END KEY-----\n")
	const password = "hunter2"
	f.Fuzz(func(t *testing.T, before, after string) {
		if regexp.MustCompile(nextMessage).MatchString(before) {
			return // Nothing tells such a line from one of Helm's.
		}
		for _, message := range []string{
			"warning: destination for app.db is a table. Ignoring non-table value (%s)",
			"warning: cannot overwrite table with non table for app.db (map[key:%s])",
			"failed parsing --set data: key %q has no value",
			"yaml: cannot decode !!str `%s` as a !!int",
			"literal sources [%[1]s]: invalid literal source %[1]s, expected key=value",
			"trouble configuring builtin PatchTransformer with config: `%s`",
			"missing metadata.name in object {%s}",
		} {
			NewWithT(t).Expect(Text(fmt.Sprintf(message, before+password+after))).NotTo(ContainSubstring(password))
		}
	})
}
