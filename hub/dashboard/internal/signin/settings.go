package signin

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/client-go/transport"
	"k8s.io/utils/clock"
)

// settingNames are the files that describe a provider: the keys of the Secret barkeep-dashboard-oidc.
var settingNames = []string{"issuer", "client-id", "client-secret", "url", "scopes", "ca.crt"}

// ReadProvider reads a provider's settings from a folder. It returns nil if there are none.
func ReadProvider(folder fs.FS) (*Provider, error) {
	settings := map[string]string{}
	for _, name := range settingNames {
		data, err := fs.ReadFile(folder, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			// Editors and shells on Windows add a byte-order mark, and some write UTF-16.
			data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", name, err)
		}
		settings[name] = strings.TrimSpace(string(data))
	}
	if len(settings) == 0 {
		return nil, nil
	}
	return newProvider(settings)
}

func newProvider(settings map[string]string) (*Provider, error) {
	issuer, err := url.Parse(settings["issuer"])
	if err != nil || issuer.Scheme != "https" || issuer.Host == "" {
		return nil, fmt.Errorf("issuer is %q: give the provider's HTTPS address, as the hub's API server has it", settings["issuer"])
	}
	home, err := url.Parse(settings["url"])
	if err != nil || home.Host == "" || !slices.Contains([]string{"http", "https"}, home.Scheme) || strings.Trim(home.Path, "/") != "" {
		return nil, fmt.Errorf("url is %q: give the dashboard's own address with no path, such as https://barkeep.example.com", settings["url"])
	}
	if settings["client-id"] == "" {
		return nil, errors.New("client-id is missing: give a client that the hub's API server takes as an audience")
	}
	authority := []byte(settings["ca.crt"])
	if len(authority) > 0 && !x509.NewCertPool().AppendCertsFromPEM(authority) {
		return nil, errors.New("ca.crt holds no certificate: give the provider's authority as PEM, or leave it out")
	}
	connection, err := transport.New(&transport.Config{TLS: transport.TLSConfig{CAData: authority}})
	if err != nil {
		return nil, err
	}
	scopes := strings.Fields(strings.ReplaceAll(cmp.Or(settings["scopes"], "email profile"), ",", " "))
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = slices.Insert(scopes, 0, oidc.ScopeOpenID)
	}
	return &Provider{
		issuer: settings["issuer"],
		clock:  clock.RealClock{},
		client: &http.Client{Transport: connection, Timeout: timeout},
		config: oauth2.Config{
			ClientID: settings["client-id"], ClientSecret: settings["client-secret"], Scopes: scopes,
			RedirectURL: (&url.URL{Scheme: home.Scheme, Host: home.Host, Path: callbackPath}).String(),
		},
	}, nil
}
