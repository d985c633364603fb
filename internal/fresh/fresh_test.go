package fresh

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	absent = ""
	down   = "down"
)

var (
	key     = client.ObjectKey{Namespace: "edge", Name: "web"}
	errDown = errors.New("no answer")
)

// store has one object at a version, or is absent or down.
type store struct {
	client.Reader
	version string
	reads   int
}

func (s *store) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	s.reads++
	switch s.version {
	case absent:
		return apierrors.NewNotFound(corev1.Resource("configmaps"), key.Name)
	case down:
		return errDown
	}
	obj.SetResourceVersion(s.version)
	return nil
}

func wrote(version string, err error) func(*Reader) {
	return func(r *Reader) {
		_ = r.Wrote(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, ResourceVersion: version}}, err) // It returns err.
	}
}

func TestAReadIsLiveUntilTheCacheShowsTheLastWrite(t *testing.T) {
	// read is one Get: what each store has, what it should give, and whether it may ask the API server.
	type read struct {
		cache, live, want string
		asks              bool
	}
	for name, c := range map[string]struct {
		write func(*Reader)
		reads []read
	}{
		"no write":                     {func(*Reader) {}, []read{{"5", "6", "5", false}}},
		"an update":                    {wrote("10", nil), []read{{"9", "10", "10", true}, {"10", "11", "10", false}}},
		"a create":                     {wrote("5", nil), []read{{absent, "5", "5", true}, {"5", "5", "5", false}}},
		"a live read is never undone":  {wrote("5", nil), []read{{"4", "7", "7", true}, {"6", "7", "7", true}, {"7", "7", "7", false}}},
		"a write whose answer is lost": {wrote("4", errDown), []read{{"4", "5", "5", true}, {"5", "5", "5", false}}},
		"a delete":                     {func(r *Reader) { r.Doubt(key) }, []read{{"4", absent, absent, true}, {absent, absent, absent, true}, {absent, absent, absent, false}}},
		"the cache never sees it":      {wrote("5", nil), []read{{absent, absent, absent, true}}},
		"the API server is down":       {wrote("5", nil), []read{{"4", down, down, true}, {"5", down, "5", false}}},
	} {
		t.Run(name, func(t *testing.T) {
			g, r := NewWithT(t), &Reader{}
			c.write(r)
			r.written.Clear() // The moment has passed.
			for i, step := range c.reads {
				live, obj := &store{version: step.live}, &corev1.ConfigMap{}
				r.Cache, r.Live = &store{version: step.cache}, live
				switch err := r.Get(t.Context(), key, obj); step.want {
				case absent:
					g.Expect(err).To(MatchError(apierrors.IsNotFound, "IsNotFound"), "read %d", i)
				case down:
					g.Expect(err).To(MatchError(errDown), "read %d", i)
				default:
					g.Expect(obj.ResourceVersion, err).To(Equal(step.want), "read %d", i)
				}
				g.Expect(live.reads > 0).To(Equal(step.asks), "read %d", i)
			}
			g.Expect(r.floors).To(BeEmpty(), "nothing is kept once the cache has caught up")
		})
	}
}

func TestARecentWriteStandsInForTheCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, r := NewWithT(t), &Reader{Cache: &store{version: "4"}, Live: &store{version: "6"}}
		read := func() (string, error) {
			obj := &corev1.ConfigMap{}
			err := r.Get(t.Context(), key, obj)
			return obj.ResourceVersion, err
		}
		wrote("5", nil)(r)
		g.Expect(read()).To(Equal("5"))
		<-time.After(2 * recent) // By the bubble's clock.
		g.Expect(read()).To(Equal("6"))

		wrote("5", nil)(r)
		wrote("5", errDown)(r)
		g.Expect(read()).To(Equal("6"), "a later write may have taken effect")

		r.Cache, r.Live = &store{version: absent}, &store{version: absent}
		wrote("7", nil)(r)
		g.Expect(read()).Error().To(MatchError(apierrors.IsNotFound, "IsNotFound"), "it was deleted at once, and no event will follow")
	})
}

func TestUnseenNamesTheNamespacesOfOneName(t *testing.T) {
	r := &Reader{}
	wrote("5", nil)(r)
	r.Doubt(client.ObjectKey{Namespace: "core", Name: key.Name})
	r.Doubt(client.ObjectKey{Namespace: "lab", Name: "other"})
	NewWithT(t).Expect(r.Unseen(key.Name)).To(ConsistOf("edge", "core"))
}

// overtaken is a store during whose first read something else happens.
type overtaken struct {
	store
	meanwhile func()
}

func (o *overtaken) Get(ctx context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	err := o.store.Get(ctx, key, obj)
	if o.reads == 1 {
		o.meanwhile()
	}
	return err
}

func TestAReadUndoesNoWriteThatOverlapsIt(t *testing.T) {
	for name, first := range map[string]func(*Reader){"after a write": wrote("5", nil), "after a doubt": wrote("5", errDown)} {
		for _, err := range []error{nil, errDown} {
			g, live := NewWithT(t), &store{version: "5"}
			r := &Reader{Live: live}
			r.Cache = &overtaken{store{version: "5"}, func() { wrote("6", err)(r) }}
			first(r)
			obj := &corev1.ConfigMap{}
			g.Expect(r.Get(t.Context(), key, obj)).To(Succeed())

			live.version = "6"
			g.Expect(r.Get(t.Context(), key, obj)).To(Succeed())
			g.Expect(obj.ResourceVersion).To(Equal("6"), name)
		}
	}
}
