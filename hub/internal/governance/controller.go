package governance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/hub/world"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

// reread is how often verdicts are worked out again while they depend on more than is watched.
const reread = 30 * time.Second

// reconciler keeps the Policy of the Bar that a request names.
type reconciler struct {
	cache    client.Reader
	store    *store
	clock    clock.PassiveClock
	disputes sync.Map // by Bar, a map of cluster to dispute
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	key, bar, now := req.NamespacedName, &api.Bar{}, r.clock.Now()
	if err := r.cache.Get(ctx, key, bar, client.UnsafeDisableDeepCopy); apierrors.IsNotFound(err) {
		r.disputes.Delete(key)
		return queue.Result(now, time.Time{}, r.store.remove(ctx, policies, policyName(key), key))
	} else if err != nil {
		return ctrl.Result{}, fmt.Errorf("reading the Bar: %w", err)
	}
	all, settled, err := r.readVerdicts(ctx, bar)
	if err != nil {
		return ctrl.Result{}, err
	}
	// Statuses are corrected even if the verdicts cannot be stored, since no cluster will then hear of them.
	published := r.publish(ctx, key, all)
	next, corrected := r.correct(ctx, key, all, now)
	if !settled {
		next = queue.Soonest(next, now.Add(reread))
	}
	return queue.Result(now, next, errors.Join(published, corrected))
}

// readVerdicts returns those of the clusters that a Bar counts. settled is as for fleet.ReadMarks.
func (r *reconciler) readVerdicts(ctx context.Context, bar *api.Bar) (all verdicts, settled bool, err error) {
	clusters, err := world.Clusters(ctx, r.cache)
	if err != nil {
		return nil, false, err
	}
	works, err := work.Read(ctx, r.cache, api.Source{Kind: api.SourceBar, Namespace: bar.Namespace, Name: bar.Name}.WorkName())
	if err != nil {
		return nil, false, err
	}
	marks, settled, err := fleet.ReadMarks(ctx, r.cache, bar, works, clusters)
	if err != nil {
		return nil, false, err
	}
	all = verdicts{}
	for name, cluster := range clusters {
		if mark, marked := marks[name]; marked || works[name] != nil {
			if row := fleet.RowOn(bar, cluster, works[name], mark); row.Counted {
				all[name] = verdictOf(&row)
			}
		}
	}
	return all, settled, nil
}

// publish writes a Bar's root Policy and all that it owns.
func (r *reconciler) publish(ctx context.Context, bar client.ObjectKey, all verdicts) error {
	root, err := r.store.put(ctx, newPolicy(bar))
	if err != nil {
		return err
	}
	var stored map[string]string
	if configMap := r.store.get(configMaps, namespace, root.Name); configMap != nil {
		stored = configMap.data
	}
	for _, part := range newParts(bar, root.UID, all.data(stored)) {
		if _, err := r.store.put(ctx, part); err != nil {
			return err
		}
	}
	for name, clusters := range paginate(root.Name, sets.KeySet(all), r.store.pages(bar)) {
		if len(clusters) == 0 {
			err = errors.Join(err, r.store.remove(ctx, decisions, name, bar))
		} else {
			err = errors.Join(err, r.putPage(ctx, newPage(bar, root.UID, name), clusters))
		}
	}
	return err
}

func (r *reconciler) putPage(ctx context.Context, page object, clusters []string) error {
	stored, err := r.store.put(ctx, page)
	if err != nil || slices.Equal(stored.clusters, clusters) {
		return err
	}
	var status clusterv1beta1.PlacementDecisionStatus
	for _, cluster := range clusters {
		status.Decisions = append(status.Decisions, clusterv1beta1.ClusterDecision{ClusterName: cluster})
	}
	return r.store.putStatus(ctx, decisions, stored, status)
}

// correct writes the statuses that clusters cannot, and returns when to look again.
func (r *reconciler) correct(ctx context.Context, bar client.ObjectKey, all verdicts, now time.Time) (next time.Time, err error) {
	name := policyName(bar)
	replicas, statuses := map[string]*seen{}, map[string]shown{}
	for cluster := range all {
		if replica := r.store.get(policies, cluster, replicaPrefix+name); replica != nil && replica.bar == bar {
			replicas[cluster], statuses[cluster] = replica, replica.shown
		}
	}
	remembered, _ := r.disputes.Load(bar)
	before, _ := remembered.(map[string]dispute)
	plan := planCorrections(all, statuses, before, now)
	for _, cluster := range plan.clusters {
		failure := r.store.putStatus(ctx, policies, replicas[cluster], all[cluster].status(name, now))
		if failure == nil {
			plan.wrote(cluster, statuses[cluster])
		}
		err = errors.Join(err, failure)
	}
	r.disputes.Store(bar, plan.disputes)
	return plan.next, err
}
