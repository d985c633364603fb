package history

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Recorder keeps the events of every tenant, from watches that no fault touches.
type Recorder struct {
	tenants  *regexp.Regexp
	clusters map[string]map[string]string

	mu sync.Mutex
	// events are by tenant. Those of clusters and their agents, which concern all, are under "".
	events map[string][]Event
	latest int64
	// behind holds the followers that have to list their kind, and may be missing events.
	behind sets.Set[*follower]
	// What tests have done: the versions that they wrote, and the objects that they deleted.
	written sets.Set[int64]
	deleted sets.Set[types.UID]
	// samples holds each tenant's History.GoodSamples.
	samples map[string]map[string]int64
}

// NewRecorder returns a Recorder for the namespaces that match, and for the clusters with these names and labels.
func NewRecorder(tenants *regexp.Regexp, clusters map[string]map[string]string) *Recorder {
	return &Recorder{
		tenants: tenants, clusters: clusters, events: map[string][]Event{}, samples: map[string]map[string]int64{},
		behind: sets.New[*follower](), written: sets.New[int64](), deleted: sets.New[types.UID](),
	}
}

// Follow records the hub or a managed cluster in the background, until ctx ends.
func (r *Recorder) Follow(ctx context.Context, cluster string, c client.WithWatch) {
	lists := []client.ObjectList{
		&api.AppliedBarList{}, &appsv1.DeploymentList{}, &corev1.ServiceList{}, &corev1.ConfigMapList{},
		&appsv1.StatefulSetList{}, &batchv1.JobList{}, &corev1.PersistentVolumeClaimList{}, &rbacv1.ClusterRoleList{},
		&corev1.SecretList{}, &appsv1.DaemonSetList{}, &networkingv1.IngressList{},
	}
	if cluster == Hub {
		lists = []client.ObjectList{
			&api.BarList{}, &api.BarWorkList{}, &corev1.ConfigMapList{}, &corev1.SecretList{},
			&appsv1.ControllerRevisionList{}, &addonv1alpha1.ManagedClusterAddOnList{},
			&api.BarGrantList{}, &api.BarAgentList{}, &clusterv1.ManagedClusterList{}, &networkingv1.IngressList{},
		}
	}
	for _, list := range lists {
		f := &follower{Recorder: r, cluster: cluster, client: c, kind: list, known: map[types.UID]client.Object{}}
		f.fallBehind()
		go wait.UntilWithContext(ctx, f.follow, 200*time.Millisecond)
	}
}

// Following reports whether every watch is in place. Until then, as after an API server's restart,
// several changes of an object may be recorded as one.
func (r *Recorder) Following() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.behind.Len() == 0
}

// Wrote notes that a test wrote this version of an object.
func (r *Recorder) Wrote(obj client.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.written.Insert(parse(obj.GetResourceVersion()))
}

// Deletes notes that a test is about to delete an object.
func (r *Recorder) Deletes(obj client.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.deleted.Insert(obj.GetUID())
}

// Sampled notes that a check has got a good sample of a Deployment.
func (r *Recorder) Sampled(d *appsv1.Deployment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.samples[d.Namespace] == nil {
		r.samples[d.Namespace] = map[string]int64{}
	}
	first := r.samples[d.Namespace]
	first[shapeOf(d).image] = cmp.Or(first[shapeOf(d).image], parse(d.ResourceVersion))
}

// Version returns the latest resourceVersion seen.
func (r *Recorder) Version() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strconv.FormatInt(r.latest, 10)
}

// History returns a tenant's history up to now.
func (r *Recorder) History(tenant string) *History {
	r.mu.Lock()
	defer r.mu.Unlock()
	events := slices.Concat(r.commonTo(r.events[tenant]), r.events[tenant])
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.Version, b.Version) })
	for i, e := range events {
		events[i].ByHand = !e.Gone && r.written.Has(e.Version) || e.Gone && r.deleted.Has(e.Object.GetUID())
	}
	return &History{Namespace: tenant, Clusters: r.clusters, Events: events, GoodSamples: maps.Clone(r.samples[tenant]), End: time.Now()}
}

// commonTo returns the events that concern all tenants. Of those before a tenant's own, it keeps each object's last.
func (r *Recorder) commonTo(own []Event) []Event {
	var since []Event
	before := map[string]Event{}
	for _, e := range r.events[""] {
		if len(own) > 0 && e.Version < own[0].Version {
			before[kindOf(e.Object)+clusterOf(e.Object)] = e
		} else {
			since = append(since, e)
		}
	}
	return slices.AppendSeq(since, maps.Values(before))
}

// clusterOf returns the managed cluster that an object on the hub is about, or "".
func clusterOf(obj client.Object) string {
	switch obj.(type) {
	case *clusterv1.ManagedCluster:
		return obj.GetName()
	case *addonv1alpha1.ManagedClusterAddOn, *api.BarAgent, *api.BarWork:
		return obj.GetNamespace()
	}
	return ""
}

func (r *Recorder) add(e Event) {
	obj := e.Object
	tenant := r.tenants.FindString(obj.GetNamespace() + "/" + obj.GetName())
	about := clusterOf(obj)
	if tenant == "" && about == "" || about != "" && r.clusters[about] == nil || obj.GetName() == "kube-root-ca.crt" {
		return
	}
	obj.SetManagedFields(nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events[tenant], r.latest = append(r.events[tenant], e), max(r.latest, e.Version)
}

// follower records one kind on one cluster. An informer would not do: it backs off for up to a
// minute after an outage, and does not say at which version it found an object gone.
type follower struct {
	*Recorder
	cluster string
	client  client.WithWatch
	kind    client.ObjectList
	known   map[types.UID]client.Object
	// version is where to resume, or empty if the kind must be listed.
	version string
}

func (f *follower) follow(ctx context.Context) {
	if f.version == "" && f.relist(ctx) != nil {
		return
	}
	w, err := f.client.Watch(ctx, f.kind, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: f.version}})
	if err != nil {
		f.fallBehind()
		return
	}
	defer w.Stop()
	for event := range w.ResultChan() {
		obj, ok := event.Object.(client.Object)
		if !ok {
			f.fallBehind()
			return
		}
		f.version = obj.GetResourceVersion()
		f.note(obj, f.version, event.Type == watch.Deleted)
	}
}

func (f *follower) fallBehind() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.version = ""
	f.behind.Insert(f)
}

func (f *follower) relist(ctx context.Context) error {
	list := f.kind.DeepCopyObject().(client.ObjectList)
	if err := f.client.List(ctx, list); err != nil {
		return err
	}
	f.version = list.GetResourceVersion()
	gone := sets.KeySet(f.known)
	err := meta.EachListItem(list, func(item runtime.Object) error {
		obj := item.(client.Object)
		if before := f.known[obj.GetUID()]; before == nil || before.GetResourceVersion() != obj.GetResourceVersion() {
			f.note(obj, obj.GetResourceVersion(), false)
		}
		gone.Delete(obj.GetUID())
		return nil
	})
	for uid := range gone {
		f.note(f.known[uid].DeepCopyObject().(client.Object), f.version, true)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.behind.Delete(f)
	return err
}

func (f *follower) note(obj client.Object, version string, gone bool) {
	if f.known[obj.GetUID()] = obj; gone {
		delete(f.known, obj.GetUID())
	}
	f.add(Event{Version: parse(version), Cluster: f.cluster, Object: obj, Gone: gone})
}

func parse(resourceVersion string) int64 {
	version, _ := strconv.ParseInt(resourceVersion, 10, 64) // An API server gives no other form.
	return version
}
