package request

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/drain"
)

// DrainReport says where a drain or an undrain stands.
type DrainReport = drain.Report

// The states of a Bar in a DrainReport.
const (
	DrainMoving  = drain.Moving
	DrainBlocked = drain.Blocked
)

// Drain moves the replicas of spread Bars off one cluster, or with Undo brings them back.
type Drain struct {
	Client client.Client
	// Clock should be the hub's.
	Clock   clock.PassiveClock
	Cluster string
	Undo    bool
}

// Preview returns what a drain would do, and whether the cluster is drained. It needs all the rights to read that Follow does.
func (d *Drain) Preview(ctx context.Context) (report *DrainReport, drained bool, err error) {
	in, err := d.read(ctx)
	if err != nil {
		return nil, false, err
	}
	return drain.Preview(in), in.Cluster.Drained(), nil
}

// Send sets or removes the cluster's annotation.
func (d *Drain) Send(ctx context.Context) error {
	var value any
	if !d.Undo {
		value = "true"
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]any{api.AnnotationDrain: value}}})
	if err != nil {
		return err
	}
	cluster := &clusterv1.ManagedCluster{}
	cluster.Name = d.Cluster
	switch err := d.Client.Patch(ctx, cluster, client.RawPatch(types.MergePatchType, patch)); {
	case apierrors.IsForbidden(err):
		return fmt.Errorf("nothing was changed: ask the hub's administrator for the right to patch the ManagedCluster %s: %w", d.Cluster, err)
	case err != nil:
		return fmt.Errorf("annotating the ManagedCluster %s: %w", d.Cluster, err)
	}
	return nil
}

// Follow shows reports until nothing is left to wait for or ctx ends, and returns the last, which may be nil.
// It outlasts a lost connection, and returns that error only if ctx ends during it.
func (d *Drain) Follow(ctx context.Context, show func(*DrainReport)) (last *DrainReport, err error) {
	judge := drain.Leaving
	if d.Undo {
		judge = drain.Returning
	}
	var lost error
	for {
		began := time.Now()
		in, err := d.read(ctx)
		switch {
		case ctx.Err() != nil:
			return last, lost
		case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err), errors.Is(err, errNoCluster):
			return last, err
		case err != nil:
			lost = err
		case in.Cluster.Drained() == d.Undo:
			return last, fmt.Errorf("someone else has changed the annotation %s on %s", api.AnnotationDrain, d.Cluster)
		default:
			last, lost = judge(in), nil
			if show(last); last.Settled() {
				return last, nil
			}
			if err := d.CheckHub(ctx); errors.Is(err, ErrHubStopped) {
				return last, err
			}
		}
		select {
		case <-ctx.Done():
			return last, lost
		case <-time.After(max(2*pollInterval, 2*time.Since(began))): // A large hub is read less often.
		}
	}
}
