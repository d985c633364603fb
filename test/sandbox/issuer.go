package sandbox

import (
	"encoding/json"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	apiserverv1beta1 "k8s.io/apiserver/pkg/apis/apiserver/v1beta1"
)

const authenticationFile = "authentication.json"

// TrustIssuer has the hub's API server accept an OIDC provider's ID tokens, in place of any other's.
// A user's name is their email address. It takes effect some ten seconds later, if the provider answers.
func (f *Fleet) TrustIssuer(url, audience string, authority []byte) error {
	return f.Hub.writeIssuers(apiserverv1beta1.JWTAuthenticator{
		Issuer: apiserverv1beta1.Issuer{URL: url, Audiences: []string{audience}, CertificateAuthority: string(authority)},
		ClaimMappings: apiserverv1beta1.ClaimMappings{
			Username: apiserverv1beta1.PrefixedClaimOrExpression{Claim: "email", Prefix: new("")},
		},
	})
}

// issuerFlags has the hub's API server follow a file of issuers, which has none at first.
func (c *Cluster) issuerFlags() ([]string, error) {
	release, err := version.ParseGeneric(c.fleet.opts.HubKubernetes)
	if tooOld := err == nil && release.LessThan(version.MajorMinor(1, 30)); tooOld || !c.isHub() {
		return nil, nil
	}
	return []string{"--authentication-config=" + c.path(authenticationFile)}, c.writeIssuers()
}

// writeIssuers replaces the file in one step, so that the API server never reads half of it.
func (c *Cluster) writeIssuers(issuers ...apiserverv1beta1.JWTAuthenticator) error {
	data, err := json.Marshal(apiserverv1beta1.AuthenticationConfiguration{
		TypeMeta: metav1.TypeMeta{APIVersion: "apiserver.config.k8s.io/v1beta1", Kind: "AuthenticationConfiguration"},
		JWT:      issuers,
	})
	if err != nil {
		return err
	}
	path := c.path(authenticationFile)
	if err := writeFile(path+".next", data); err != nil {
		return err
	}
	return os.Rename(path+".next", path)
}
