package signin

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
	"golang.org/x/oauth2"
	"golang.org/x/text/encoding/unicode"
)

// folder returns good settings with some changes, each file as save writes it.
func folder(changes map[string]string, save func(string) string) fstest.MapFS {
	settings := map[string]string{"issuer": "https://login.example.com", "client-id": "kubernetes", "url": "https://barkeep.example.com/"}
	maps.Copy(settings, changes)
	files := fstest.MapFS{}
	for name, value := range settings {
		files[name] = &fstest.MapFile{Data: []byte(save(value))}
	}
	return files
}

func TestSettingsAreReadAsPeopleSaveThem(t *testing.T) {
	windows := func(s string) string { return strings.ReplaceAll(s+"\n", "\n", "\r\n") }
	for name, save := range map[string]func(string) string{
		"as a literal": strings.TrimSpace,
		"by echo":      func(s string) string { return s + "\n" },
		"with CRLF":    windows,
		"with a BOM":   func(s string) string { return "\ufeff" + windows(s) },
		"as UTF-16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows(s))
			return encoded
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, issuer := NewWithT(t), startIssuer(t)
			p, err := ReadProvider(folder(map[string]string{
				"issuer": issuer.URL, "ca.crt": issuer.authority(), "client-secret": "sesame", "scopes": "email, groups\noffline_access",
			}, save))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(p.config).To(Equal(oauth2.Config{
				ClientID: "kubernetes", ClientSecret: "sesame", RedirectURL: "https://barkeep.example.com/auth/callback",
				Scopes: []string{"openid", "email", "groups", "offline_access"},
			}))
			g.Expect(p.discover(t.Context())).NotTo(BeNil())
		})
	}
}

func TestAMistakenSettingIsNamedWithItsFix(t *testing.T) {
	g := NewWithT(t)
	for _, tc := range []struct{ name, value, want string }{
		{"issuer", "", "HTTPS address"},
		{"issuer", "http://login.example.com", "HTTPS address"},
		{"issuer", "login.example.com", "HTTPS address"},
		{"url", "barkeep.example.com", "own address"},
		{"url", "https://example.com/barkeep", "no path"},
		{"client-id", "\n", "audience"},
		{"ca.crt", "/etc/ssl/ca.crt", "PEM"},
	} {
		g.Expect(ReadProvider(folder(map[string]string{tc.name: tc.value}, strings.Clone))).
			Error().To(MatchError(And(HavePrefix(tc.name), ContainSubstring(tc.want))))
	}
}

func TestWithNoSettingsThereIsNoProvider(t *testing.T) {
	g, empty := NewWithT(t), t.TempDir()
	g.Expect(ReadProvider(os.DirFS(empty))).To(BeNil())
	g.Expect(ReadProvider(os.DirFS(filepath.Join(empty, "missing")))).To(BeNil())
}
