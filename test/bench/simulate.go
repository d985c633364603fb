package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// simulatedAgents answer each new spec of a work with one status, and apply nothing.
type simulatedAgents struct {
	hub       *access
	responder *responder
	// broken makes them answer that the workload fails.
	broken atomic.Bool
	// replaced has the clusters for which another agent answers as its keys.
	replaced sync.Map
}

func (a *simulatedAgents) answerBarWork(work *api.BarWork) {
	if _, replaced := a.replaced.Load(work.Namespace); replaced {
		return
	}
	a.responder.after(0, client.ObjectKeyFromObject(work), func(ctx context.Context) error { return a.report(ctx, work, a.broken.Load()) })
}

// report writes a BarWork's status. Failures have many reasons, and the longest message allowed.
func (a *simulatedAgents) report(ctx context.Context, work *api.BarWork, failed bool) error {
	status := healthyStatus(work, 1)
	if failed {
		status.Outcome, status.Reason, status.Pods.Available = api.OutcomeFailed, "Failure"+work.Namespace[len(work.Namespace)-2:], 0
		status.Message = strings.Repeat(work.Namespace+" ", 1024)[:1024]
	}
	return a.write(ctx, work, status)
}

// healthyStatus says that a BarWork's spec runs, with so many pods.
func healthyStatus(work *api.BarWork, pods int32) api.WorkStatus {
	return api.WorkStatus{
		ObservedGeneration: work.Generation, Hash: work.Spec.Hash, SettledRevision: work.Spec.Revision,
		Outcome: api.OutcomeHealthy, Reason: api.ReasonHealthy, Message: fmt.Sprintf("%[1]d of %[1]d pods available", pods),
		Pods: &api.PodCounts{Desired: pods, Updated: pods, Available: pods},
	}
}

func (a *simulatedAgents) write(ctx context.Context, work *api.BarWork, status api.WorkStatus) error {
	return a.hub.Status().Patch(ctx, &api.BarWork{ObjectMeta: named(work.Namespace, work.Name)}, mergePatch("status", status))
}

func (a *simulatedAgents) answerManifestWork(work *workv1.ManifestWork) {
	conditions := func(types ...string) (list []metav1.Condition) {
		for _, kind := range types {
			list = append(list, metav1.Condition{
				Type: kind, Status: metav1.ConditionTrue, Reason: "Simulated", ObservedGeneration: work.Generation, LastTransitionTime: work.CreationTimestamp,
			})
		}
		return list
	}
	id := work.Spec.ManifestConfigs[0].ResourceIdentifier
	status := workv1.ManifestWorkStatus{
		Conditions: conditions(workv1.WorkApplied, workv1.WorkAvailable),
		ResourceStatus: workv1.ManifestResourceStatus{Manifests: []workv1.ManifestCondition{{
			ResourceMeta: workv1.ManifestResourceMeta{Group: id.Group, Version: "v1", Kind: "Deployment", Resource: id.Resource, Namespace: id.Namespace, Name: id.Name},
			Conditions:   conditions(workv1.ManifestApplied, workv1.ManifestAvailable, "StatusFeedbackSynced"),
			StatusFeedbacks: workv1.StatusFeedbackResult{Values: []workv1.FeedbackValue{
				{Name: availableFeedback, Value: workv1.FieldValue{Type: workv1.Integer, Integer: new(int64(1))}},
			}},
		}}},
	}
	a.responder.after(0, client.ObjectKeyFromObject(work), func(ctx context.Context) error {
		return a.hub.Status().Patch(ctx, &workv1.ManifestWork{ObjectMeta: named(work.Namespace, work.Name)}, mergePatch("status", status))
	})
}

// heartbeatInterval is the hub controller's default.
const heartbeatInterval = 30 * time.Second

// heartbeats renew the Leases of simulated clusters, spread evenly over time.
type heartbeats struct {
	hub       *access
	responder *responder
	interval  time.Duration
	paused    atomic.Bool
	// silent has the clusters that renew nothing as its keys.
	silent sync.Map
	// renewed holds the time of each cluster's last renewal, and count is that of all renewals.
	renewed sync.Map
	count   atomic.Int64
}

func startHeartbeats(ctx context.Context, hub *access) (*heartbeats, error) {
	return startHeartbeatsEvery(ctx, hub, heartbeatInterval)
}

func startHeartbeatsEvery(ctx context.Context, hub *access, interval time.Duration) (*heartbeats, error) {
	h := &heartbeats{hub: hub, responder: newResponder(ctx), interval: interval}
	return h, watch(ctx, hub, &coordinationv1.Lease{}, "", func(lease *coordinationv1.Lease, gone bool) {
		if lease.Name == api.HeartbeatLease && lease.Spec.RenewTime == nil && !gone {
			h.schedule(client.ObjectKeyFromObject(lease), 0, rand.N(interval))
		}
	})
}

// schedule renews a Lease after a delay, again after the next delay, and from then on at the interval.
func (h *heartbeats) schedule(key client.ObjectKey, delay, next time.Duration) {
	h.responder.after(delay, key, func(ctx context.Context) error {
		if _, silent := h.silent.Load(key.Namespace); !silent && !h.paused.Load() {
			spec := coordinationv1.LeaseSpec{HolderIdentity: new(api.AgentName), RenewTime: new(metav1.NowMicro())}
			if err := h.hub.Patch(ctx, &coordinationv1.Lease{ObjectMeta: named(key.Namespace, key.Name)}, mergePatch("spec", spec)); err != nil {
				return err
			}
			h.note(key.Namespace)
		}
		h.schedule(key, next, h.interval)
		return nil
	})
}

// note records that a cluster's Lease has been renewed.
func (h *heartbeats) note(cluster string) {
	h.renewed.Store(cluster, time.Now())
	h.count.Add(1)
}

// renewedSince reports whether some clusters' Leases have all been renewed after a time.
func (h *heartbeats) renewedSince(start time.Time, clusters []string) bool {
	return !slices.ContainsFunc(clusters, func(cluster string) bool {
		last, ok := h.renewed.Load(cluster)
		return !ok || last.(time.Time).Before(start)
	})
}

// register leaves on the hub what Barkeep needs of a cluster that has joined and has the addon.
func register(ctx context.Context, hub *access, name string, labels map[string]string) error {
	err := errors.Join(
		hub.createNamespace(ctx, name),
		hub.Create(ctx, &clusterv1.ManagedCluster{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Spec: clusterv1.ManagedClusterSpec{HubAcceptsClient: true},
		}),
		hub.Create(ctx, &addonv1alpha1.ManagedClusterAddOn{ObjectMeta: named(name, api.AddonName)}),
	)
	if err != nil {
		return fmt.Errorf("registering %s: %w", name, err)
	}
	return nil
}
