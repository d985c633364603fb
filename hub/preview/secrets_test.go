package preview

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/features"
)

// secretEdit returns an edit that changes nothing yet. The Bar lists the Secret old, and its pods read
// one key of db. Both are on the hub with spare, and every cluster holds envelopes of its own.
func secretEdit(g Gomega) *edit {
	e := newEdit(g, `image: "nginx:1"`,
		`image: "nginx:1", env: [{name: P, valueFrom: {secretKeyRef: {name: db, key: password}}}]`,
		"    replicas: 2", "    replicas: 2\n    secrets: [{name: old}]")
	e.before = e.after.DeepCopy()
	e.earlier = render.NewRevision(&e.before.Spec, e.configMaps)
	e.world.Grant = &api.BarGrant{Spec: api.BarGrantSpec{Secrets: true}}
	for _, c := range e.world.Clusters {
		c.Features, c.Connected = features.All(), true
	}
	e.earlierWorld = e.world
	for name, w := range e.held() {
		w.Namespace = name
		for _, secret := range []string{"db", "old"} {
			w.Spec.Secrets = append(w.Spec.Secrets, api.Envelope{SecretRef: api.SecretRef{Name: secret}, Version: "1", KeyID: name})
		}
		w.Spec.Hash = canonical.WithSecrets(w.Spec.Hash, w.Spec.Secrets)
		e.works = append(e.works, *w)
	}
	e.earlierWorld = nil
	labelled := sets.New("db", "old", "spare")
	e.sources = sources{before: labelled, after: labelled.Clone(), complete: true, changed: map[string][]string{}}
	return e
}

func listing(refs ...api.SecretRef) func(*edit) {
	return func(e *edit) { e.after.Spec.Secrets = refs }
}

func TestAPreviewTellsWhatBecomesOfSecrets(t *testing.T) {
	old, spare := api.SecretRef{Name: "old"}, api.SecretRef{Name: "spare"}
	for name, tc := range map[string]struct {
		change func(*edit)
		want   OmegaMatcher
	}{
		"envelopes are no difference": {func(e *edit) { e.after.Spec.Suspend = true },
			And(ContainSubstring("manifests stay the same"), Not(ContainSubstring("Secret")))},
		"one for another": {listing(spare), And(
			ContainSubstring("spec.secrets"), ContainSubstring("On big, offline, small: no pod restarts"),
			ContainSubstring("create Secret/spare (it starts to travel)"),
			ContainSubstring("delete Secret/old (it stops travelling"), Not(ContainSubstring("Secret/db")))},
		"a value that pods read": {func(e *edit) { e.sources.changed["db"] = []string{"password"} }, And(
			ContainSubstring("small: pods restart"), ContainSubstring("update Secret/db (the pods that read it restart"))},
		"a value that none reads": {func(e *edit) { e.sources.changed["db"] = []string{"user"} },
			ContainSubstring("no pod restarts\n    update Secret/db (a new value of user)")},
		"a label": {func(e *edit) { e.sources.changed["db"] = nil },
			ContainSubstring("no pod restarts\n    update Secret/db (its labels or annotations change")},
		"a value that cannot be sent": {func(e *edit) {
			e.sources.changed["db"], e.sources.refusals = []string{"password"}, map[string]string{"db": "it is too large"}
		}, And(ContainSubstring("stalls: it is too large"), Not(ContainSubstring("pods restart")))},
		"a key that is lacking": {func(e *edit) {
			e.sources.changed["db"], e.sources.keys = []string{"password"}, map[string]sets.Set[string]{"db": sets.New("user")}
		}, ContainSubstring("Secret db has no key password")},
		"one that another Bar lags with": {func(e *edit) {
			listing(old, spare)(e)
			lag := api.SecretStatus{Name: "spare", Version: "2", Lagging: 2, LaggingClusters: []string{"far", "small"}}
			e.sources.bars = map[string]*api.Bar{"other": {Status: api.BarStatus{Secrets: []api.SecretStatus{lag}}}}
		}, And(MatchRegexp("Bar other, .* out of turn on small:"), Not(ContainSubstring("no pod restarts")))},
		"a label taken off": {func(e *edit) { e.sources.after.Delete("db") }, ContainSubstring("keep Secret/db")},
		"a listed one that is absent": {listing(old, api.SecretRef{Name: "typo"}),
			And(ContainSubstring("stalls until Secret typo is on the hub"), Not(ContainSubstring("create")))},
		"another namespace": {listing(old, api.SecretRef{Name: "spare", Namespace: "mesh"}),
			MatchRegexp(`Needs level Cluster on .*, for Secret/mesh/spare`)},
		"no grant": {func(e *edit) { e.world.Grant = nil },
			ContainSubstring("until an administrator runs `barkeep grant shop --secrets`")},
		"an old agent": {func(e *edit) { e.world.Clusters["big"].Features = nil }, MatchRegexp(`too old for .*: big\n`)},
		"a tenant who reads neither clusters nor Secrets": {func(e *edit) {
			e.world, e.works, e.sources = nil, nil, sources{}
			e.after.Spec.Template.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "pull"}}
		}, And(ContainSubstring("if not, an administrator must run"), ContainSubstring("Note: Secret pull travels too if"),
			Not(ContainSubstring("create")))},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			e := secretEdit(g)
			tc.change(e)
			e.revision = render.NewRevision(&e.after.Spec, e.configMaps)
			bar, err := e.preview()
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect((&Report{Bars: []Bar{bar}}).String()).To(tc.want)
		})
	}
}

func TestASecretOfTheInputIsMergedAsKubectlWould(t *testing.T) {
	const label = `"metadata": {"name": "db", "labels": {"barkeep.dev/sync": "true"}}`
	live := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name: "db", Labels: map[string]string{api.LabelSync: "true"},
			Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: `{` + label + `, "data": {"a": "MQ==", "b": "Mg=="}}`},
		},
		Data: map[string][]byte{"a": []byte("1"), "b": []byte("2"), "theirs": []byte("3")},
	}
	for manifest, want := range map[string]struct {
		changed []string
		travels bool
	}{
		`{` + label + `, "data": {"a": "MQ=="}, "stringData": {"b": "2"}}`: {nil, true},
		`{` + label + `, "stringData": {"a": "9", "b": "2", "c": ""}}`:     {[]string{"a", "c"}, true},
		`{` + label + `, "data": {"a": "MQ=="}}`:                           {[]string{"b"}, true},
		`{"metadata": {"name": "db"}}`:                                     {nil, false},
	} {
		g, s := NewWithT(t), sources{before: sets.New("db"), after: sets.New("db"), changed: map[string][]string{}}
		given, err := decodeSecret([]byte(manifest))
		g.Expect(err).NotTo(HaveOccurred())
		s.apply(live, given)
		g.Expect(s.changed["db"]).To(Equal(want.changed), manifest)
		g.Expect(s.after.Has("db")).To(Equal(want.travels), manifest)
	}
	for mark, travels := range map[string]bool{"team": true, "meta.helm.sh/release-name": false} {
		s, given := sources{before: sets.New("db"), after: sets.New("db"), changed: map[string][]string{}}, live.DeepCopy()
		given.Annotations = map[string]string{mark: "x"}
		s.apply(live, given)
		NewWithT(t).Expect(s.edited().Has("db")).To(Equal(travels), mark)
	}
}
