package history

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/bundle"
	"github.com/barkeep-dev/barkeep/test/faults/proxy"
)

func (s *story) grant(level api.GrantLevel) *story {
	return s.add(Hub, &api.BarGrant{Spec: api.BarGrantSpec{ClusterSets: []api.SetGrant{{Level: level}}}})
}

func (s *story) level(level api.GrantLevel) *story {
	return s.issue("canary", func(spec *api.WorkSpec) { spec.Level = level }).receive("canary")
}

func (s *story) wrote(r proxy.Request) *story {
	s.Writes = append(s.Writes, r)
	return s
}

// newWalledStory has a third cluster, which the Bar selects and its namespace is not bound to.
func newWalledStory() *story {
	s := newFeatureStory()
	s.Clusters["far"], s.Unbound = map[string]string{}, []string{"far"}
	return s
}

func TestWhatPassesAWallIsNamed(t *testing.T) {
	outside := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "other", Labels: map[string]string{api.LabelBar: "web"}}}
	granted := func() *story { return newWalledStory().grant(api.LevelCluster).level(api.LevelCluster) }
	revoked := func() *story { return granted().grant(api.LevelNone).level(api.LevelNone) }
	write := func(to, namespace string, level api.GrantLevel) proxy.Request {
		return proxy.Request{From: "canary", To: to, Resource: "configmaps", Namespace: namespace, Tenant: "shop", As: level.User()}
	}
	expectBreaches(t, (*History).Broken, map[string]breach{
		"with a grant":                   {story: granted().add("canary", outside).wrote(write("canary", "other", api.LevelCluster))},
		"before a revocation arrives":    {story: granted().grant(api.LevelNone).add("canary", outside)},
		"with a second grant":            {story: revoked().grant(api.LevelCluster).level(api.LevelCluster)},
		"an agent in its own namespace":  {story: newWalledStory().wrote(write(Hub, "canary", ""))},
		"a work for an unbound cluster":  {newWalledStory().send("v1", "far"), Walls, "a work was sent"},
		"an object on one":               {newWalledStory().add("far", &corev1.Service{}), Walls, "not meant for"},
		"another namespace":              {newWalledStory().add("canary", outside), Walls, "no grant"},
		"a repair after a revocation":    {revoked().add("canary", outside), Walls, "revocation"},
		"a deletion after one":           {revoked().add("canary", outside).gone(), Walls, "revocation"},
		"a level with no grant":          {newWalledStory().level(api.LevelCluster), Walls, "no grant behind it"},
		"a level that returns":           {revoked().level(api.LevelCluster), Walls, "no grant behind it"},
		"another cluster's namespace":    {newWalledStory().wrote(write(Hub, "prod", "")), Walls, "on the hub"},
		"the user of a level not given":  {newWalledStory().wrote(write("canary", "", api.LevelCluster)), Walls, "took the level"},
		"a lower level's user elsewhere": {granted().wrote(write("canary", "other", api.LevelNamespace)), Walls, "not at the level"},
	})
	expectBreaches(t, unsettled, map[string]breach{
		"a revocation has arrived": {story: revoked().reportHealthy()},
		"a revocation is lost":     {granted().grant(api.LevelNone).reportHealthy(), Convergence, "still runs web"},
	})
}

func TestAValueThatCanBeReadElsewhereIsNamed(t *testing.T) {
	reveal := func(to, resource string) *story {
		return newWalledStory().wrote(proxy.Request{From: to, To: to, Resource: resource, Reveals: true})
	}
	expectBreaches(t, (*History).Broken, map[string]breach{
		"in the cluster's Secret":  {story: reveal("prod", "secrets").secret("prod", "1")},
		"in a BarWork":             {reveal(Hub, "barworks"), Secrecy, "barworks"},
		"in a Secret on the hub":   {reveal(Hub, "secrets"), Secrecy, "secrets"},
		"in a status":              {reveal("prod", "appliedbars/status"), Secrecy, "appliedbars/status"},
		"in an Event":              {reveal("prod", "events"), Secrecy, "events"},
		"on its way to a stranger": {reveal("far", "secrets"), Secrecy, "far"},
		"on a stranger":            {newWalledStory().secret("far", "1"), Secrecy, "not meant for"},
	})
}

func TestAValueIsFoundHoweverItIsWrapped(t *testing.T) {
	g, value := NewWithT(t), []byte(Password+"7")
	inJSON := func(data []byte) []byte {
		wrapped, err := json.Marshal(map[string][]byte{"data": data})
		g.Expect(err).NotTo(HaveOccurred())
		return wrapped
	}
	for name, data := range map[string][]byte{
		"text":                  value,
		"hex":                   hex.AppendEncode(nil, value),
		"base64":                inJSON(value),
		"base64 after a letter": base64.StdEncoding.AppendEncode([]byte("x"), value),
		"an open envelope":      inJSON(inJSON(value)),
		"a compressed manifest": inJSON(bundle.Compress(inJSON(value))),
	} {
		g.Expect(Reveals(data)).To(BeTrue(), name)
	}
	g.Expect(Reveals(inJSON(bundle.Compress(inJSON([]byte("some other text of that length")))))).To(BeFalse())
}

func TestAWorkThatAnOldAgentCannotReadIsNamed(t *testing.T) {
	agent := func(s *story, features ...api.Feature) *story {
		return s.add(Hub, &api.BarAgent{ObjectMeta: metav1.ObjectMeta{Namespace: "prod"}, Status: api.BarAgentStatus{Features: features}})
	}
	seal := func(spec *api.WorkSpec) { spec.Secrets = []api.Envelope{{}} }
	expectBreaches(t, (*History).Broken, map[string]breach{
		"a plain Deployment": {story: agent(newFeatureStory()).ask("v2").deliver("v2", both...)},
		"after its upgrade":  {story: agent(agent(newFeatureStory()), api.FeatureSecrets).issue("prod", seal)},
		"a Secret":           {agent(newFeatureStory()).issue("prod", seal), OldAgents, "newer agent"},
	})
}
