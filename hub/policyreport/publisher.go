// Package policyreport keeps a report for each cluster, in each format whose CRD the hub has.
package policyreport

import (
	"context"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/barkeep-dev/barkeep/hub/internal/named"
)

// Publisher is a manager's runnable for one format. Without the CRD, all it does is watch for that one object.
type Publisher struct {
	cache    cache.Cache
	metadata metadata.Interface
	reports  dynamic.NamespaceableResourceInterface
	clock    clock.PassiveClock
	workers  int
	format   format
	// off is true if reports are deleted and not written.
	off bool
}

// AddTo adds a Publisher for each format to a manager, to run on the leader.
func AddTo(mgr ctrl.Manager, clk clock.PassiveClock, workers int) error {
	return add(mgr, Publisher{clock: clk, workers: workers})
}

// AddRemoverTo is AddTo for a hub whose reports are turned off. It deletes those that were written,
// which would otherwise go on showing their last verdicts.
func AddRemoverTo(mgr ctrl.Manager, clk clock.PassiveClock, workers int) error {
	return add(mgr, Publisher{clock: clk, workers: workers, off: true})
}

// add adds a copy of settings for each format.
func add(mgr ctrl.Manager, settings Publisher) error {
	meta, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	objects, err := dynamic.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	for _, f := range formats {
		p := settings
		p.cache, p.metadata = mgr.GetCache(), meta
		p.format, p.reports = f, objects.Resource(f.resource)
		if err := mgr.Add(&p); err != nil {
			return err
		}
	}
	return nil
}

// Start publishes until ctx ends. It begins afresh whenever the CRD changes.
func (p *Publisher) Start(ctx context.Context) error {
	ctx = ctrl.LoggerInto(ctx, ctrl.Log.WithValues("controller", p.format.controller))
	return named.WhileDefined(ctx, p.metadata, p.format.resource.GroupResource(), func(ctx context.Context) {
		// Reports are an extra: their failure must not stop the hub.
		if err := p.publish(ctx); err != nil && ctx.Err() == nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot publish reports")
		}
	}, nil)
}
