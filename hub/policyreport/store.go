package policyreport

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/named"
)

// store writes reports. It keeps only their metadata in memory, and makes no request for one that
// it knows to be right.
type store struct {
	client dynamic.NamespaceableResourceInterface
	format format
	clock  clock.PassiveClock
	// seen has the metadata of the reports that exist.
	seen     toolscache.Store
	receipts sync.Map // cluster to receipt
}

// receipt says that one version of a report was found to be, or was written as, what a digest stands for.
type receipt struct {
	version string
	digest  [sha256.Size]byte
}

func (s *store) put(ctx context.Context, want *Report) error {
	data, err := json.Marshal(want)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(data)
	last, _ := s.receipts.Load(want.Namespace)
	if seen := named.LookUp(s.seen, want.Namespace, Name); seen != nil && last == (receipt{seen.ResourceVersion, digest}) {
		return nil
	}
	s.receipts.Delete(want.Namespace)
	version, err := s.write(ctx, want)
	if err != nil {
		return fmt.Errorf("writing the %s: %w", s.format.kind, err)
	}
	s.receipts.Store(want.Namespace, receipt{version, digest})
	return nil
}

// write brings the stored report to want, if it differs, and returns its resourceVersion.
func (s *store) write(ctx context.Context, want *Report) (string, error) {
	reports, have := s.client.Namespace(want.Namespace), &Report{}
	obj, err := reports.Get(ctx, Name, metav1.GetOptions{})
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, have)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return "", err
	}
	next := revise(have, want, s.clock.Now())
	if next == nil {
		return have.ResourceVersion, nil
	}
	next.SetGroupVersionKind(s.format.resource.GroupVersion().WithKind(s.format.kind))
	obj = &unstructured.Unstructured{}
	if obj.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(next); err != nil {
		return "", err
	}
	// Ignore is for the early editions of the CRD, which would warn of the source at every write.
	if have.ResourceVersion == "" {
		obj, err = reports.Create(ctx, obj, metav1.CreateOptions{FieldManager: api.FieldManager, FieldValidation: metav1.FieldValidationIgnore})
	} else {
		obj, err = reports.Update(ctx, obj, metav1.UpdateOptions{FieldManager: api.FieldManager, FieldValidation: metav1.FieldValidationIgnore})
	}
	if err != nil {
		return "", err
	}
	return obj.GetResourceVersion(), nil
}

// remove deletes a cluster's report, unless someone else has made it.
func (s *store) remove(ctx context.Context, cluster string) error {
	s.receipts.Delete(cluster)
	seen := named.LookUp(s.seen, cluster, Name)
	if seen == nil || seen.DeletionTimestamp != nil || seen.Labels[managedBy] != Name {
		return nil
	}
	if err := s.client.Namespace(cluster).Delete(ctx, Name, metav1.DeleteOptions{}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the %s: %w", s.format.kind, err)
	}
	return nil
}
