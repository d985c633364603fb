// Package work reads BarWorks, and is the only code that writes their specs.
package work

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/pages"
	"github.com/barkeep-dev/barkeep/internal/features"
	"github.com/barkeep-dev/barkeep/internal/fresh"
)

// NameField selects by name across namespaces. A cache must have an index of this name.
const NameField = "metadata.name"

// Set is one source's BarWorks by cluster. They have no manifests, and must not be changed.
type Set map[string]*api.BarWork

// Store reads and writes BarWorks. Its reads show its own writes, and every write is conditional
// on the version that was read.
type Store struct {
	client client.Client
	fresh  fresh.Reader
	clock  clock.PassiveClock
	// index is nil without ShareWith.
	index toolscache.Indexer
}

// NewStore returns a Store. c may read from a cache, which must use Condense; live must not.
func NewStore(c client.Client, live client.Reader, clk clock.PassiveClock) *Store {
	return &Store{client: c, fresh: fresh.Reader{Cache: c, Live: live}, clock: clk}
}

// Trim drops a BarWork's manifests, leaving their true hash in spec.hash. That keeps the hub's
// memory independent of what Bars hold, and still shows any edit made by hand.
func Trim(work *api.BarWork) {
	work.ManagedFields = nil
	if hasManifests(work) {
		dropManifests(work)
	}
}

// List returns a source's BarWorks.
func (s *Store) List(ctx context.Context, source api.Source) (Set, error) {
	name := source.WorkName()
	unseen := s.fresh.Unseen(name)
	works, err := s.cached(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, cluster := range unseen {
		work := &api.BarWork{}
		switch err := s.fresh.Get(ctx, client.ObjectKey{Namespace: cluster, Name: name}, work); {
		case apierrors.IsNotFound(err):
			delete(works, cluster)
		case err != nil:
			return nil, fmt.Errorf("reading the BarWork for %s: %w", cluster, err)
		default:
			Condense(work)
			works[cluster] = work
		}
	}
	return works, nil
}

// ListLive returns a source's BarWorks from the API server. With their CRD gone there are none.
func (s *Store) ListLive(ctx context.Context, source api.Source) (Set, error) {
	works, named := Set{}, []client.ListOption{client.MatchingFields{NameField: source.WorkName()}}
	_, err := pages.Each(ctx, s.fresh.Live, &api.BarWorkList{}, named, func(obj runtime.Object) {
		work := obj.(*api.BarWork)
		Condense(work)
		works[work.Namespace] = work
	})
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("listing BarWorks: %w", err)
	}
	return works, nil
}

// Read returns the BarWorks of one name as a reader has them, which may be without the latest writes.
func Read(ctx context.Context, reader client.Reader, name string) (Set, error) {
	var all api.BarWorkList
	if err := reader.List(ctx, &all, client.MatchingFields{NameField: name}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing BarWorks: %w", err)
	}
	works := make(Set, len(all.Items))
	for i := range all.Items {
		Condense(&all.Items[i])
		works[all.Items[i].Namespace] = &all.Items[i]
	}
	return works, nil
}

// Desired is what one cluster's BarWork should be.
type Desired struct {
	Cluster string
	// Spec has its hash set, and no issuedAt.
	Spec api.WorkSpec
	// ClusterSet, Services and BarVersion are the hub's own notes; see the annotations of those names.
	ClusterSet string
	Services   []string
	BarVersion string
	// Notes are annotations that go along with a write, and are no reason for one. An empty value removes one.
	Notes map[string]string
	// Resend is true if the write gives the cluster the revision that it holds in another rendering or window.
	Resend bool
	// Complete, if set, gives a copy of Spec the manifests that it lacks. It is called only for the write.
	Complete func(*api.WorkSpec)
	// Parcel, if set, completes the envelopes in Spec.
	Parcel *Parcel
}

// Matches reports whether a BarWork, which may be nil, is as desired.
func (d *Desired) Matches(work *api.BarWork) bool {
	return work != nil && d.sameSpec(work) && work.Annotations[api.AnnotationClusterSet] == d.ClusterSet &&
		work.Annotations[api.AnnotationServices] == strings.Join(d.Services, ",") && work.Annotations[api.AnnotationBarVersion] == d.BarVersion
}

func (d *Desired) sameSpec(work *api.BarWork) bool {
	return work.Spec.State == d.Spec.State && work.Spec.Hash == d.Spec.Hash
}

// Put creates a BarWork if existing is nil, and otherwise replaces it, pending order included.
func (s *Store) Put(ctx context.Context, existing *api.BarWork, d Desired) (*api.BarWork, error) {
	work := &api.BarWork{ObjectMeta: metav1.ObjectMeta{Namespace: d.Cluster, Name: d.Spec.Source.WorkName()}}
	if existing != nil {
		work = existing.DeepCopy()
	}
	before := work.Spec
	issuedAt := before.IssuedAt
	if !d.sameSpec(work) || d.Resend {
		issuedAt = s.after(issuedAt)
	}
	d.Spec.DeepCopyInto(&work.Spec)
	work.Spec.IssuedAt = issuedAt
	if d.Complete != nil {
		d.Complete(&work.Spec)
	}
	if d.Parcel != nil {
		if err := s.enclose(ctx, work, d.Parcel); err != nil {
			return nil, err
		}
	}

	notes := labels.Merge(d.Notes, labels.Set{
		api.AnnotationClusterSet: d.ClusterSet,
		api.AnnotationServices:   strings.Join(d.Services, ","),
		api.AnnotationBarVersion: d.BarVersion,
		api.AnnotationDependsOn:  "",
		digestKey:                "",
		sizeKey:                  "",
	})
	if d.Resend || before.Revision != d.Spec.Revision || before.State != d.Spec.State || before.RemediationAction != d.Spec.RemediationAction {
		notes[api.AnnotationSentAt] = issuedAt.UTC().Format(time.RFC3339Nano)
	}
	work.Labels = labels.Merge(work.Labels, d.Spec.Source.WorkLabels())
	work.Annotations = labels.Merge(work.Annotations, notes)
	maps.DeleteFunc(work.Annotations, func(key, value string) bool { _, ours := notes[key]; return ours && value == "" })

	var err error
	if existing == nil {
		err = s.client.Create(ctx, work)
	} else {
		work.ManagedFields = []metav1.ManagedFieldsEntry{{}} // Ends their tracking, which costs the API server time and space.
		err = s.client.Update(ctx, work)
	}
	return s.wrote(work, err)
}

// SetState orders a work away, or with StatePresent takes the order back. The manifests stay.
// An order is written without the fields that some agents cannot read, so that any agent can carry it out.
func (s *Store) SetState(ctx context.Context, existing *api.BarWork, state api.WorkState) (*api.BarWork, error) {
	return s.setState(ctx, existing, state, "")
}

// setState is SetState with the value of the order's annotation barkeep.dev/depends-on, which may be empty.
func (s *Store) setState(ctx context.Context, existing *api.BarWork, state api.WorkState, dependsOn string) (*api.BarWork, error) {
	work := existing.DeepCopy()
	delete(work.Annotations, api.AnnotationDependsOn)
	if dependsOn != "" {
		metav1.SetMetaDataAnnotation(&work.ObjectMeta, api.AnnotationDependsOn, dependsOn)
	}
	work.Spec.State, work.Spec.IssuedAt = state, s.after(existing.Spec.IssuedAt)
	if state != api.StatePresent {
		features.Strip(&work.Spec, nil)
	}
	return s.patch(ctx, existing, work)
}

// takeBack ends an order. Agents take the latest work's Pod Security level for the namespace's, so
// one that is issued anew must not bring back an old level.
func (s *Store) takeBack(ctx context.Context, existing *api.BarWork, podSecurity string) (*api.BarWork, error) {
	work := existing.DeepCopy()
	work.Spec.State, work.Spec.IssuedAt, work.Spec.PodSecurity = api.StatePresent, s.after(existing.Spec.IssuedAt), podSecurity
	return s.patch(ctx, existing, work)
}

// setLevel changes a work's level alone. An order keeps its time, by which an agent tells whether it is stale.
func (s *Store) setLevel(ctx context.Context, existing *api.BarWork, level api.GrantLevel) (*api.BarWork, error) {
	work := existing.DeepCopy()
	work.Spec.Level = level
	if work.Spec.State == api.StatePresent {
		work.Spec.IssuedAt = s.after(existing.Spec.IssuedAt)
	}
	return s.patch(ctx, existing, work)
}

// setNotAfter changes a work's notAfter alone.
func (s *Store) setNotAfter(ctx context.Context, existing *api.BarWork, limit *metav1.Time) (*api.BarWork, error) {
	work := existing.DeepCopy()
	work.Spec.NotAfter = limit
	return s.patch(ctx, existing, work)
}

// setTrial changes a work's trial alone. It may be nil.
func (s *Store) setTrial(ctx context.Context, existing *api.BarWork, trial *api.Trial) (*api.BarWork, error) {
	work := existing.DeepCopy()
	work.Spec.Trial = trial.DeepCopy()
	return s.patch(ctx, existing, work)
}

// removeNote takes an annotation off a work.
func (s *Store) removeNote(ctx context.Context, existing *api.BarWork, key string) (*api.BarWork, error) {
	work := existing.DeepCopy()
	delete(work.Annotations, key)
	return s.patch(ctx, existing, work)
}

func (s *Store) patch(ctx context.Context, existing, work *api.BarWork) (*api.BarWork, error) {
	return s.wrote(work, s.client.Patch(ctx, work, client.MergeFromWithOptions(existing, client.MergeFromWithOptimisticLock{})))
}

// Delete deletes a BarWork if it is unchanged. That is no order: the cluster keeps what it has.
func (s *Store) Delete(ctx context.Context, work *api.BarWork) error {
	err := s.client.Delete(ctx, work.DeepCopy(), client.Preconditions{UID: &work.UID, ResourceVersion: &work.ResourceVersion})
	s.fresh.Doubt(client.ObjectKeyFromObject(work))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the BarWork for %s: %w", work.Namespace, err)
	}
	return nil
}

func (s *Store) wrote(work *api.BarWork, err error) (*api.BarWork, error) {
	Condense(work)
	if s.fresh.Wrote(work, err) != nil {
		return nil, fmt.Errorf("writing the BarWork for %s: %w", work.Namespace, err)
	}
	return work, nil
}

// after returns the time now, or just after previous if the clock has gone back.
func (s *Store) after(previous metav1.MicroTime) metav1.MicroTime {
	now := s.clock.Now().Truncate(time.Microsecond)
	if !now.After(previous.Time) {
		now = previous.Add(time.Microsecond)
	}
	return metav1.NewMicroTime(now)
}

// SentAt returns when a cluster was first sent the revision that it holds.
func SentAt(work *api.BarWork) time.Time {
	if t, err := time.Parse(time.RFC3339Nano, work.Annotations[api.AnnotationSentAt]); err == nil {
		return t
	}
	return work.Spec.IssuedAt.Time
}

// Services returns the Services that a BarWork holds or routes to.
func Services(work *api.BarWork) []string {
	return strings.FieldsFunc(work.Annotations[api.AnnotationServices], func(r rune) bool { return r == ',' })
}
