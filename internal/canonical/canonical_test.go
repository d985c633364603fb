package canonical

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/bundle"
)

func TestATypeMayGainAndReorderFields(t *testing.T) {
	type before struct {
		A string `json:"a"`
		B int    `json:"b,omitempty"`
	}
	type after struct {
		Added metav1.ObjectMeta `json:"added"`
		List  []string          `json:"list"`
		B     int               `json:"b"`
		A     string            `json:"a,omitempty"`
	}
	NewWithT(t).Expect(JSON(after{A: "x", B: 1, List: []string{}})).To(Equal(JSON(before{"x", 1})))
}

func TestWhatIsSetToNothingStaysSet(t *testing.T) {
	NewWithT(t).Expect(string(JSON(corev1.PodSpec{
		AutomountServiceAccountToken: new(false),
		NodeSelector:                 map[string]string{"a": ""},
		Volumes:                      []corev1.Volume{{VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
	}))).To(Equal(`{"automountServiceAccountToken":false,"nodeSelector":{"a":""},"volumes":[{"emptyDir":{}}]}`))
}

func TestRawManifestsAreSortedAndKeepLargeNumbers(t *testing.T) {
	var manifest api.Manifest
	manifest.Raw = []byte(`{"b": 9007199254740993, "a": {}}`)
	NewWithT(t).Expect(string(JSON(manifest))).To(Equal(`{"a":{},"b":9007199254740993}`))
}

func TestWorkHashCoversEveryFieldThatAsksForSomething(t *testing.T) {
	for field := range reflect.TypeFor[api.WorkSpec]().Fields() {
		var spec api.WorkSpec
		switch value := reflect.ValueOf(&spec).Elem().FieldByIndex(field.Index); field.Name {
		case "Source":
			spec.Source.Name = "x"
		case "IssuedAt":
			spec.IssuedAt = metav1.NowMicro()
		case "Manifests":
			spec.Manifests = make([]api.Manifest, 1)
		case "Compressed":
			spec.Compressed = bundle.Compress([]byte("[{}]"))
		case "HealthChecks":
			spec.HealthChecks = make([]api.HealthCheck, 1)
		case "Secrets":
			spec.Secrets = make([]api.Envelope, 1)
		case "KeepSecrets":
			spec.KeepSecrets = make([]api.SecretRef, 1)
		case "NotAfter":
			spec.NotAfter = new(metav1.Now())
		case "Trial":
			spec.Trial = &api.Trial{ID: "x"}
		case "Rollback", "Protected":
			value.SetBool(true)
		default:
			value.SetString("x")
		}
		ignored := slices.Contains([]string{"State", "IssuedAt", "NotAfter", "Hash", "Rollback", "KeepSecrets", "Trial", "Protected"}, field.Name)
		NewWithT(t).Expect(WorkHash(spec) == WorkHash(api.WorkSpec{})).To(Equal(ignored), field.Name)
	}
}

func TestThePodsDigestChangesOnlyWithWhatMakesPods(t *testing.T) {
	pods := func(manifest string) string {
		spec := api.WorkSpec{Manifests: make([]api.Manifest, 1)}
		spec.Manifests[0].Raw = []byte(manifest)
		return DigestWork(spec).Pods
	}
	for manifest, matters := range map[string]bool{
		`{"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"template": 1}}`:        true,
		`{"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": {"updateStrategy": 1}}`: true,
		`{"apiVersion": "example.com/v1", "kind": "Database", "spec": {"version": 1}}`:    true,

		`{"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"replicas": 1, "minReadySeconds": 1}}`: false,
		`{"apiVersion": "example.com/v1", "kind": "Database", "spec": {"replicas": 1}}`:                  false,
		`{"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": 1}}`:                             false,
		`{"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "spec": {"rules": 1}}`:      false,
	} {
		edited := strings.ReplaceAll(manifest, ": 1", ": 2")
		NewWithT(t).Expect(pods(edited) != pods(manifest)).To(Equal(matters), manifest)
	}
}

func TestACompressedWorkHashesAsItsManifests(t *testing.T) {
	g := NewWithT(t)
	inline, compressed := api.WorkSpec{Manifests: make([]api.Manifest, 1)}, api.WorkSpec{}
	inline.Manifests[0].Raw = []byte(`{"kind":"Deployment","spec":{"replicas":2}}`)
	compressed.Compressed = bundle.Compress([]byte(`[{"spec": {"replicas": 2}, "kind": "Deployment"}]`))
	g.Expect(DigestWork(compressed)).To(Equal(DigestWork(inline)))
	g.Expect(WorkHash(compressed)).To(Equal(WorkHash(inline)))
}

func TestAWorkWithNoSecretIsAsItWasBeforeSecrets(t *testing.T) {
	const stored = `{"manifests":[{"kind":"Service"}],"revision":"abc","source":{"kind":"Bar","name":"web","namespace":"shop"}}`
	g := NewWithT(t)
	var spec api.WorkSpec
	g.Expect(json.Unmarshal([]byte(stored), &spec)).To(Succeed())
	for _, spec.Secrets = range [][]api.Envelope{nil, {}} {
		g.Expect(string(JSON(spec))).To(Equal(stored))
		g.Expect(json.Marshal(spec)).NotTo(ContainSubstring("secrets"))
		g.Expect([]string{WorkHash(spec), DigestWork(spec).Hash}).To(HaveEach(digest([]byte(stored))))
	}
}

func TestAWorksHashCoversAnEnvelopesVersionAndKeyButNotItsSealing(t *testing.T) {
	g := NewWithT(t)
	work := func(change func(*api.Envelope)) api.WorkSpec {
		e := api.Envelope{SecretRef: api.SecretRef{Name: "db"}, Version: "v", KeyID: "k"}
		change(&e)
		return api.WorkSpec{Revision: "abc", Secrets: []api.Envelope{e}}
	}
	before, bare := WorkHash(work(func(*api.Envelope) {})), DigestWork(api.WorkSpec{Revision: "abc"})
	for name, tc := range map[string]struct {
		change func(*api.Envelope)
		same   bool
	}{
		"name":       {change: func(e *api.Envelope) { e.Name = "x" }},
		"namespace":  {change: func(e *api.Envelope) { e.Namespace = "x" }},
		"version":    {change: func(e *api.Envelope) { e.Version = "x" }},
		"key":        {change: func(e *api.Envelope) { e.KeyID = "x" }},
		"ciphertext": {func(e *api.Envelope) { e.Ciphertext = []byte("x") }, true},
		"time":       {func(e *api.Envelope) { e.SealedAt = metav1.NowMicro() }, true},
	} {
		spec := work(tc.change)
		g.Expect(WorkHash(spec) == before).To(Equal(tc.same), name)
		g.Expect(WithSecrets(bare.Hash, spec.Secrets)).To(Equal(WorkHash(spec)), name)
		g.Expect(DigestWork(spec)).To(Equal(WorkDigest{Hash: WorkHash(spec), Shape: bare.Shape}), name)
	}
}
