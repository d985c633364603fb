package workload

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/queue"
	"github.com/barkeep-dev/barkeep/spoke/internal/access"
	"github.com/barkeep-dev/barkeep/spoke/internal/watches"
)

// CacheOptions configures the manager's cache, which holds the AppliedBars. The reconciler watches
// their objects itself, each kind for as long as it is in use.
func CacheOptions() cache.Options {
	return cache.Options{DefaultTransform: cache.TransformStripManagedFields(), ByObject: map[client.Object]cache.ByObject{}}
}

// SetupWithManager adds the controller to a manager whose cache has CacheOptions.
func (r *Reconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager, workers int) (err error) {
	r.applied.Cache, r.applied.Live = r.Cluster.Cache, r.Cluster.Client
	if r.users, err = access.New(mgr.GetConfig(), mgr.GetHTTPClient(), r.Cluster.Client); err != nil {
		return err
	}
	specOrPause := queue.Changed(func(before, after *api.AppliedBar) bool {
		return before.Generation != after.Generation ||
			before.Annotations[api.AnnotationPausedUntil] != after.Annotations[api.AnnotationPausedUntil]
	})
	return ctrl.NewControllerManagedBy(mgr).Named("workload").WithOptions(queue.FairOptions(workers, queue.ByWorkName)).
		WithLogConstructor(func(req *ctrl.Request) logr.Logger { return r.logger(ctx, mgr.GetLogger(), req) }).
		For(&api.AppliedBar{}, builder.WithPredicates(specOrPause)).
		WatchesRawSource(source.Func(r.onResume)).
		WatchesRawSource(source.Func(r.onObjects)).
		Complete(r)
}

// logger names a request's source and revision, so that the line for a failed reconcile has them too.
func (r *Reconciler) logger(ctx context.Context, log logr.Logger, req *ctrl.Request) logr.Logger {
	log = log.WithValues("controller", "workload")
	applied := &api.AppliedBar{}
	if req == nil || r.Cluster.Cache.Get(ctx, req.NamespacedName, applied, client.UnsafeDisableDeepCopy) != nil {
		return log
	}
	source := applied.Spec.Source
	return log.WithValues(strings.ToLower(string(source.Kind)), source.Namespace+"/"+source.Name, "revision", applied.Spec.Revision)
}

// onResume queues every AppliedBar each time that the gate moves.
func (r *Reconciler) onResume(ctx context.Context, q workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	state := r.Gate.State()
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-state.Changed:
				state = r.Gate.State()
				for _, request := range r.matching(ctx, nil) {
					q.Add(request)
				}
			}
		}
	}()
	return nil
}

// onObjects connects the watches of the works' objects to the queue. It runs before the first pass.
func (r *Reconciler) onObjects(ctx context.Context, q workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	wake := func(work string, delay time.Duration) { q.AddAfter(queue.For("", work)[0], delay) }
	r.watches.NewCache, r.watches.Wake = r.users.NewCache, wake
	r.use = func(work string, kinds []watches.Kind) { r.watches.Use(ctx, work, kinds) }
	r.watches.OnEvent = func(kind schema.GroupKind, before, after client.Object) {
		obj := cmp.Or(after, before)
		id := watches.Object{Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
		works := r.index.Followers(id)
		if before != nil && (after == nil || lostFields(before, after)) {
			r.raiseAlarms(works, id)
		}
		if after == nil {
			for _, work := range works {
				r.alarms.noteDeletion(work, before.GetUID())
			}
		}
		for _, version := range []client.Object{before, after} {
			if target, scales := scaleTarget(version, id.Namespace); scales {
				works = append(works, r.index.Followers(target)...)
			}
		}
		for _, work := range works {
			wake(work, 0)
		}
	}
	return nil
}

func (r *Reconciler) matching(ctx context.Context, labels client.MatchingLabels) []ctrl.Request {
	var list api.AppliedBarList
	if err := r.Cluster.Cache.List(ctx, &list, labels, client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list AppliedBars")
	}
	requests := make([]ctrl.Request, len(list.Items))
	for i := range list.Items {
		requests[i].Name = list.Items[i].Name
	}
	return requests
}
