package keyring

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/scheme"
)

func TestKeysAreStoredAgainUnlessTheyWentWithTheAddon(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "agents", Name: api.AgentName}}
	cluster := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(account).Build()
	k := &Keyring{Cache: cluster, Client: cluster, Namespace: account.Namespace, loaded: make(chan struct{})}
	name, secret := client.ObjectKey{Namespace: account.Namespace, Name: api.AgentKeysName}, &corev1.Secret{}
	for range 2 {
		g.Expect(k.review(ctx, name, time.Now())).To(Succeed())
		g.Expect(cluster.Get(ctx, name, secret)).To(Succeed())
		g.Expect(secret.OwnerReferences).To(ConsistOf(HaveField("Name", account.Name)))
		g.Expect(cluster.Delete(ctx, secret)).To(Succeed())
	}

	g.Expect(cluster.Delete(ctx, account)).To(Succeed())
	g.Expect(k.review(ctx, name, time.Now())).To(MatchError(ContainSubstring("the addon is being removed")))
	g.Expect(cluster.Get(ctx, name, secret)).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
}
