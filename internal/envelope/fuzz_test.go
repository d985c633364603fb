package envelope_test

import (
	"bytes"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/envelope"
)

// Any value arrives as it is, under any key that the agent can read.
func FuzzSeal(f *testing.F) {
	f.Add(bytes.Repeat([]byte{1}, 32), []byte("\x00\xff\" "))
	f.Add(make([]byte, 32), []byte{})
	f.Add([]byte("short"), []byte("a"))
	f.Fuzz(func(t *testing.T, stored, value []byte) {
		key, err := envelope.ParseKey(stored)
		if err != nil || len(value) > envelope.MaxSize/2 {
			return
		}
		g := NewWithT(t)
		sealed := seal(g, secret(func(s *corev1.Secret) { s.Data["password"] = value }), key)
		content, err := envelope.Open([]*envelope.Key{key}, east, &sealed)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(string(content.Data["password"])).To(Equal(string(value)))
	})
}

// Whatever public key a cluster announces, the result is an error or an envelope that hides the value.
func FuzzPublicKey(f *testing.F) {
	f.Add(keyOf(NewWithT(f), 1).Public.PublicKey)
	f.Add(make([]byte, 32))
	f.Add([]byte{})
	source := envelope.NewSource(secret(), versionKey)
	f.Fuzz(func(t *testing.T, public []byte) {
		g := NewWithT(t)
		e, err := source.Seal(east, api.AgentKey{PublicKey: public}, api.SecretRef{Name: "db"}, time.Now())
		if err != nil {
			g.Expect(e.Ciphertext).To(BeEmpty())
			return
		}
		g.Expect(public).To(And(HaveLen(32), Not(Equal(make([]byte, 32)))))
		g.Expect(len(e.Ciphertext)).To(BeNumerically(">", source.Size()))
		g.Expect(string(e.Ciphertext)).NotTo(ContainSubstring(`"password"`))
	})
}
