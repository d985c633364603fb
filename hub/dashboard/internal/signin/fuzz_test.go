package signin

import (
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// Accepted settings have an HTTPS issuer, ask for an ID token, and bring people back to the dashboard's own host.
func FuzzSettings(f *testing.F) {
	f.Add("https://login.example.com/realm", "http://[::1]:8080/?a#b", "email, groups")
	f.Add("\ufeffHTTPS://login.example.com\r\n", "https://me@barkeep.example.com//", "openid")
	f.Add("http://login.example.com", "barkeep.example.com", ",")
	f.Fuzz(func(t *testing.T, issuer, home, scopes string) {
		p, err := ReadProvider(folder(map[string]string{"issuer": issuer, "url": home, "scopes": scopes}, strings.Clone))
		if err != nil {
			return
		}
		g := NewWithT(t)
		g.Expect(strings.ToLower(p.issuer)).To(HavePrefix("https://"))
		g.Expect(p.config.Scopes).To(And(ContainElement("openid"), HaveEach(MatchRegexp(`^[^\s,]+$`))))
		back, err := url.Parse(p.config.RedirectURL)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(back.Host).NotTo(BeEmpty())
		g.Expect(back).To(Equal(&url.URL{Scheme: back.Scheme, Host: back.Host, Path: callbackPath}))
	})
}

// A cookie is refused, or is exactly the attempt that it is read as.
func FuzzAttempt(f *testing.F) {
	for _, seed := range []string{"state.nonce.verifier", "", "..", "a.b.c.d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cookie string) {
		g := NewWithT(t)
		if a, ok := parseAttempt(cookie); ok {
			g.Expect(a.String()).To(Equal(cookie))
			g.Expect(a.state + a.nonce + a.verifier).NotTo(ContainSubstring("."))
		} else {
			g.Expect(a).To(BeZero())
		}
	})
}
