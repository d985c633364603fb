// Package named watches the objects of one name, and runs a controller for as long as its CRD exists.
package named

import (
	"context"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	toolscache "k8s.io/client-go/tools/cache"
)

var crds = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// WhileDefined calls run for as long as a resource has a CRD, and afresh whenever that changes, until
// ctx ends. run must return when its context ends. absent, unless nil, is called once for each spell without the CRD.
func WhileDefined(
	ctx context.Context, client metadata.Interface, resource schema.GroupResource, run func(context.Context), absent func(),
) error {
	name, changed := resource.String(), make(chan struct{}, 1)
	definitions, err := Watch(ctx, client, crds, name, func(string) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	if err != nil {
		return err
	}
	toolscache.WaitForCacheSync(ctx.Done(), definitions.HasSynced)
	for wasAbsent := false; ctx.Err() == nil; {
		select {
		case <-changed: // The store has this change already.
		default:
		}
		edition, stop := context.WithCancel(ctx)
		var running sync.WaitGroup
		crd := LookUp(definitions.GetStore(), "", name)
		isAbsent := crd == nil || crd.DeletionTimestamp != nil
		if !isAbsent {
			running.Go(func() { run(edition) })
		} else if !wasAbsent && absent != nil {
			absent()
		}
		wasAbsent = isAbsent
		select {
		case <-changed:
		case <-ctx.Done():
		}
		stop()
		running.Wait()
	}
	return nil
}

// Watch caches the metadata of the objects of one name until ctx ends, and calls changed with the
// namespace of each that changes. It keeps trying while the resource is not served.
func Watch(
	ctx context.Context, client metadata.Interface, resource schema.GroupVersionResource, name string, changed func(namespace string),
) (toolscache.SharedIndexInformer, error) {
	informer := metadatainformer.NewFilteredMetadataInformer(client, resource, metav1.NamespaceAll, 0, nil, func(o *metav1.ListOptions) {
		o.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
	}).Informer()
	notify := func(obj any) {
		if key, err := toolscache.DeletionHandlingObjectToName(obj); err == nil {
			changed(key.Namespace)
		}
	}
	if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: notify, UpdateFunc: func(_, obj any) { notify(obj) }, DeleteFunc: notify,
	}); err != nil {
		return nil, fmt.Errorf("watching %s: %w", resource.Resource, err)
	}
	go informer.RunWithContext(ctx)
	return informer, nil
}

// LookUp returns an object that Watch has cached, or nil.
func LookUp(store toolscache.Store, namespace, name string) *metav1.PartialObjectMetadata {
	item, _, _ := store.GetByKey(toolscache.NewObjectName(namespace, name).String()) // A store in memory has no errors.
	obj, _ := item.(*metav1.PartialObjectMetadata)
	return obj
}
