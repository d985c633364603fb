package objects

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/spoke/internal/podsecurity"
)

// createNamespace applies the floor at once, so that no pod can start below it.
func (c *Cluster) createNamespace(ctx context.Context, name, podSecurity string) error {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	podsecurity.Set(ns, podsecurity.Setting{Level: podsecurity.Level(podSecurity, c.MinPodSecurity)})
	if err := c.Client.Create(ctx, ns); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating namespace %s: %w", name, err)
	}
	return nil
}
