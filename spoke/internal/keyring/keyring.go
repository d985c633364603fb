// Package keyring keeps the private keys with which an agent opens envelopes. It stores a key before
// it publishes it, makes a new one from time to time, and holds an old one for as long as it is in use.
package keyring

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/envelope"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

const (
	// loadPatience is how long a reader waits for the keys of an agent that has just started.
	loadPatience = 10 * time.Second
	// reviewInterval is how often the keys' ages are looked at. That takes no request.
	reviewInterval = 10 * time.Minute
)

// Keyring is an agent's keys. It is safe for concurrent use.
type Keyring struct {
	// Cache must have Cached for Secrets. Client reads from the API server.
	Cache  client.Reader
	Client client.Client
	// Cluster is the cluster's name on the hub, and Namespace the agent's.
	Cluster, Namespace string
	Clock              clock.PassiveClock

	// ring is nil until it has been stored. loaded is closed then.
	ring    atomic.Pointer[ring]
	loaded  chan struct{}
	changed chan struct{}
}

// Cached says which Secrets a manager's cache must hold for a Keyring in a namespace.
func Cached(namespace string) cache.ByObject {
	return cache.ByObject{
		Namespaces: map[string]cache.Config{namespace: {}},
		Field:      fields.OneTermEqualSelector("metadata.name", api.AgentKeysName),
	}
}

// SetupWithManager adds the controller to a manager. It must be called before any other method.
func (k *Keyring) SetupWithManager(mgr ctrl.Manager) error {
	k.loaded, k.changed = make(chan struct{}), make(chan struct{}, 1)
	atStart := source.Func(func(_ context.Context, q workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		q.Add(queue.For(k.Namespace, api.AgentKeysName)[0])
		return nil
	})
	return ctrl.NewControllerManagedBy(mgr).Named("keyring").WithOptions(queue.Options(1)).
		For(&corev1.Secret{}).WatchesRawSource(atStart).Complete(k)
}

// Reconcile implements reconcile.Reconciler.
func (k *Keyring) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	now := k.Clock.Now()
	return queue.Result(now, now.Add(reviewInterval), k.review(ctx, req.NamespacedName, now))
}

func (k *Keyring) review(ctx context.Context, name client.ObjectKey, now time.Time) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}
	if err := k.Cache.Get(ctx, name, secret); client.IgnoreNotFound(err) != nil {
		return err
	}
	inUse, err := k.inUse(ctx)
	if err != nil {
		return err
	}
	held := k.held()
	next, err := parse(secret.Data).next(held, inUse, now)
	if err != nil {
		return err
	}
	if !maps.EqualFunc(next.data(), secret.Data, slices.Equal) {
		if err := k.store(ctx, secret, next); err != nil {
			return fmt.Errorf("storing the agent's keys in Secret %s: %w", name, err)
		}
	}
	if k.ring.Swap(&next) == nil {
		close(k.loaded)
	}
	if !maps.EqualFunc(next.data(), held.data(), slices.Equal) {
		ctrl.LoggerFrom(ctx).Info("Holding keys", "current", next[0].Public.ID, "earlier", len(next)-1)
		select {
		case k.changed <- struct{}{}:
		default:
		}
	}
	return nil
}

// inUse returns the keys that the AppliedBars' envelopes name.
func (k *Keyring) inUse(ctx context.Context) (sets.Set[string], error) {
	var works api.AppliedBarList
	if err := k.Cache.List(ctx, &works, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing AppliedBars: %w", err)
	}
	ids := sets.New[string]()
	for i := range works.Items {
		for _, e := range works.Items[i].Spec.Secrets {
			ids.Insert(e.KeyID)
		}
	}
	return ids, nil
}

func (k *Keyring) store(ctx context.Context, secret *corev1.Secret, keys ring) error {
	secret.Data = keys.data()
	if secret.ResourceVersion != "" {
		return k.Client.Update(ctx, secret)
	}
	// The keys go when the addon does. The ServiceAccount stays as it is through upgrades.
	account := &corev1.ServiceAccount{}
	switch err := k.Client.Get(ctx, client.ObjectKey{Namespace: k.Namespace, Name: api.AgentName}, account); {
	case err == nil:
		owner := metav1.OwnerReference{APIVersion: "v1", Kind: "ServiceAccount", Name: account.Name, UID: account.UID}
		secret.OwnerReferences = []metav1.OwnerReference{owner}
	case !apierrors.IsNotFound(err):
		return err
	case k.held() != nil:
		// The Secret has gone with its owner, and the agent is about to. Nothing would ever delete a new one.
		return fmt.Errorf("the addon is being removed: %w", err)
	}
	return k.Client.Create(ctx, secret)
}

func (k *Keyring) held() ring {
	if held := k.ring.Load(); held != nil {
		return *held
	}
	return nil
}

// await returns the keys once they have been stored.
func (k *Keyring) await(ctx context.Context) (ring, error) {
	if k == nil {
		return nil, nil
	}
	select {
	case <-k.loaded:
		return k.held(), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(loadPatience):
		return nil, errors.New("the agent has not been able to store its keys: its log says why")
	}
}

// Published returns the public keys, the current one first. A nil Keyring has none.
func (k *Keyring) Published(ctx context.Context) ([]api.AgentKey, error) {
	keys, err := k.await(ctx)
	var public []api.AgentKey
	for _, key := range keys {
		public = append(public, key.Public)
	}
	return public, err
}

// Changed signals its one reader when Published has another answer.
func (k *Keyring) Changed() <-chan struct{} {
	if k == nil {
		return nil
	}
	return k.changed
}

// Open returns the content of an envelope of a work from the hub namespace home.
func (k *Keyring) Open(ctx context.Context, home string, e *api.Envelope) (*envelope.Content, error) {
	held, err := k.await(ctx)
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", e.ObjectRef(), err)
	}
	at := envelope.Address{Home: home}
	var keys []*envelope.Key
	for _, key := range held {
		at.Cluster, keys = k.Cluster, append(keys, key.Key)
	}
	return envelope.Open(keys, at, e)
}
