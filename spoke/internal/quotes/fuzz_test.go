package quotes

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

// A value is noticed in a runtime's message, whether that has it as it is or in Go's quotes.
func FuzzQuotes(f *testing.F) {
	f.Add("", "")
	f.Add("a\"\\", "\n\xff\u00a0é")
	f.Fuzz(func(t *testing.T, before, after string) {
		value := before + "hunter2" + after
		secret := &corev1.Secret{Data: map[string][]byte{"password": []byte(value)}}
		for _, format := range []string{"exec: %s: not found", "exec: %q: not found"} {
			message := string([]rune(fmt.Sprintf(format, value))) // As JSON brings it.
			NewWithT(t).Expect(quotes(message, secret)).To(BeTrue(), message)
		}
	})
}
