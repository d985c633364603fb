// Package apps moves published applications in as docs/moving-in.md says, with no edit to their manifests.
// `make test-apps APPS=DIR` runs it. DIR holds NAME.yaml for each entry in published.
//
// Each test has a fleet of its own: the applications are cluster-wide, and an APIService that nothing
// serves keeps namespaces from being deleted.
package apps

import (
	"cmp"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const patience = 90 * time.Second

var barkeepBuild = harness.BarkeepFlag()

func TestMain(m *testing.M) {
	flag.Parse()
	harness.SetPatience(patience, 300*time.Millisecond)
	os.Exit(m.Run())
}

// startFleet skips the test unless the applications are there. ocmBin may be empty.
func startFleet(t *testing.T, clusters int, ocmBin string) *sandbox.Fleet {
	t.Helper()
	if os.Getenv("BARKEEP_E2E_APPS") == "" {
		t.Skip("BARKEEP_E2E_APPS names no directory: run `make test-apps APPS=DIR`")
	}
	return harness.Start(t, func(dir string) sandbox.Options {
		return sandbox.Options{
			Dir: dir, Clusters: clusters, Barkeep: *barkeepBuild, OCMBin: ocmBin,
			HubArgs: harness.HubArgs(*barkeepBuild, 3*time.Second),
		}
	})
}

// user is the hub's administrator, at work on one application.
type user struct {
	harness.Tenant
	app application
}

func newUser(t *testing.T, fleet *sandbox.Fleet, app application) user {
	return user{harness.Tenant{WithT: NewWithT(t), T: t, Ctx: t.Context(), Fleet: fleet, NS: app.namespace}, app}
}

// forEach runs a subtest for each published application, one after another.
func forEach(t *testing.T, phase string, fleet *sandbox.Fleet, test func(user)) {
	for _, app := range published {
		t.Run(phase+"/"+app.name, func(t *testing.T) { test(newUser(t, fleet, app)) })
	}
}

func (u user) file() string { return filepath.Join(os.Getenv("BARKEEP_E2E_APPS"), u.app.name+".yaml") }

// files returns the application's own, and that of the Secrets which its users add.
func (u user) files() []string {
	if u.app.secrets == "" {
		return []string{u.file()}
	}
	return []string{u.file(), filepath.Join("testdata", u.app.secrets)}
}

// fileFlags names those files, for barkeep or kubectl.
func (u user) fileFlags() []string {
	var flags []string
	for _, file := range u.files() {
		flags = append(flags, "-f", file)
	}
	return flags
}

// must runs a program that must succeed.
func (u user) must(stdin, program string, args ...string) harness.Result {
	u.T.Helper()
	cmd := u.Command(program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	r := u.Run(cmd)
	u.Expect(r.Status).To(BeZero(), "%s %v: %s%s", program, args, r.Stdout, r.Stderr)
	return r
}

func (u user) kubectl(c *sandbox.Cluster, stdin string, args ...string) string {
	u.T.Helper()
	return u.must(stdin, u.Fleet.Tool("kubectl"), append([]string{"--kubeconfig", c.Kubeconfig}, args...)...).Stdout
}

var grantLine = regexp.MustCompile(`(?m)^  barkeep (grant .*)$`)

// moveIn converts the application, runs the grant that convert prints, and applies the output.
func (u user) moveIn(flags ...string) {
	u.T.Helper()
	barkeep := u.Fleet.BarkeepBinary()
	r := u.must("", barkeep, slices.Concat([]string{"convert", "--app", u.app.name}, u.fileFlags(), flags)...)
	grant := grantLine.FindStringSubmatch(r.Stderr)
	u.Expect(grant).NotTo(BeNil(), r.Stderr)
	u.Expect(grant[1]).To(Equal(strings.TrimSpace("grant " + u.NS + " " + u.app.grant)))
	u.must("", barkeep, strings.Fields(grant[1])...)
	u.kubectl(u.Fleet.Hub, r.Stdout, "apply", "-f", "-")
}

// objects returns what the application's files hold.
func (u user) objects() []input.Object {
	u.T.Helper()
	objects, err := input.Read(u.files(), nil)
	u.Expect(err).NotTo(HaveOccurred())
	return objects
}

// expectSecrets compares each of the application's Secrets on a cluster with its manifest, value by value.
func (u user) expectSecrets(c *sandbox.Cluster) {
	u.T.Helper()
	values := 0
	for _, obj := range u.objects() {
		if obj.GetKind() != "Secret" {
			continue
		}
		live, err := u.live(c, obj)
		u.Expect(err).NotTo(HaveOccurred())
		want, have := u.asSecret(obj.Unstructured), u.asSecret(live)
		u.Expect(have.Data).To(Equal(want.Data), "%s on %s", obj, c.Name)
		u.Expect(have.Type).To(Equal(want.Type), "%s on %s", obj, c.Name)
		u.Expect(have.Immutable).To(Equal(want.Immutable), "%s on %s", obj, c.Name)
		for key, value := range want.Labels {
			u.Expect(have.Labels).To(HaveKeyWithValue(key, value), "%s on %s", obj, c.Name)
		}
		u.Expect(have.Labels).NotTo(HaveKey(api.LabelSync), "%s on %s", obj, c.Name)
		values += len(want.Data)
	}
	if u.app.secrets != "" {
		u.Expect(values).NotTo(BeZero())
	}
}

// asSecret returns a Secret as an API server stores it.
func (u user) asSecret(obj *unstructured.Unstructured) *corev1.Secret {
	secret := &corev1.Secret{}
	u.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, secret)).To(Succeed())
	data := map[string][]byte{}
	maps.Copy(data, secret.Data)
	for key, value := range secret.StringData {
		data[key] = []byte(value)
	}
	secret.Data, secret.Type = data, cmp.Or(secret.Type, corev1.SecretTypeOpaque)
	return secret
}

// live reads an object of the application from a cluster. The client ignores a cluster-scoped one's namespace.
func (u user) live(c *sandbox.Cluster, obj input.Object) (*unstructured.Unstructured, error) {
	key := client.ObjectKeyFromObject(obj)
	if key.Namespace == "" {
		key.Namespace = u.NS
	}
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(obj.GroupVersionKind())
	return live, c.Client.Get(u.Ctx, key, live)
}
