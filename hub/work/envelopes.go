package work

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/envelope"
)

// Parcel is what a write carries for one cluster alone. Its Secrets are sealed only as it is made.
type Parcel struct {
	// Envelopes have no ciphertext. Those with no sealedAt are sealed from Sources, and the others are
	// copied from the BarWork.
	Envelopes []api.Envelope
	Sources   map[string]*envelope.Source
	Key       api.AgentKey
	// ReadAt is when Sources were read. A write that comes late must not pass an old value off as the latest.
	ReadAt time.Time
	// NotAfter, Trial and Protected are the work's, from this write on.
	NotAfter  *metav1.Time
	Trial     *api.Trial
	Protected bool
	// Recallable sets the annotation of that name, or else removes it.
	Recallable bool
	// Keep are the Secrets that are handed back to the cluster.
	Keep []api.SecretRef
}

// copies reports whether the parcel needs envelopes that only the API server has.
func (p *Parcel) copies() bool {
	return slices.ContainsFunc(p.Envelopes, func(e api.Envelope) bool { return !e.SealedAt.IsZero() })
}

// FindEnvelope returns a Secret's envelope, or nil.
func FindEnvelope(all []api.Envelope, ref api.SecretRef) *api.Envelope {
	if i := slices.IndexFunc(all, func(e api.Envelope) bool { return e.SecretRef == ref }); i >= 0 {
		return &all[i]
	}
	return nil
}

// fill gives a BarWork a parcel's envelopes. stored are those that it has in the API server.
func fill(work *api.BarWork, parcel *Parcel, stored []api.Envelope) error {
	to := envelope.Address{Cluster: work.Namespace, Home: work.Spec.Source.Namespace}
	work.Spec.Secrets, work.Spec.KeepSecrets = slices.Clone(parcel.Envelopes), parcel.Keep
	work.Spec.NotAfter, work.Spec.Trial, work.Spec.Protected = parcel.NotAfter, parcel.Trial.DeepCopy(), parcel.Protected
	delete(work.Annotations, api.AnnotationRecallable)
	if parcel.Recallable {
		metav1.SetMetaDataAnnotation(&work.ObjectMeta, api.AnnotationRecallable, "true")
	}
	for i, e := range work.Spec.Secrets {
		if e.SealedAt.IsZero() {
			sealed, err := parcel.Sources[e.Name].Seal(to, parcel.Key, e.SecretRef, parcel.ReadAt)
			if err != nil {
				return err
			}
			work.Spec.Secrets[i] = sealed
		} else if whole := FindEnvelope(stored, e.SecretRef); whole != nil { // Or else the write meets a conflict.
			work.Spec.Secrets[i] = *whole
		}
	}
	return nil
}

// enclose is fill for a BarWork that was made from a condensed one.
func (s *Store) enclose(ctx context.Context, work *api.BarWork, parcel *Parcel) error {
	if !parcel.copies() {
		return fill(work, parcel, nil)
	}
	whole, err := s.readWhole(ctx, work)
	if err != nil {
		return err
	}
	return fill(work, parcel, whole.Spec.Secrets)
}

// reseal changes a BarWork's envelopes and nothing else.
func (s *Store) reseal(ctx context.Context, existing *api.BarWork, parcel *Parcel) (*api.BarWork, error) {
	work, err := s.readWhole(ctx, existing)
	if err != nil {
		return nil, err
	}
	if err := fill(work, parcel, work.Spec.Secrets); err != nil {
		return nil, err
	}
	return s.reissue(ctx, existing, work)
}

func (s *Store) readWhole(ctx context.Context, condensed *api.BarWork) (*api.BarWork, error) {
	work := &api.BarWork{}
	if err := s.fresh.Live.Get(ctx, client.ObjectKeyFromObject(condensed), work); err != nil {
		return nil, fmt.Errorf("reading the BarWork for %s: %w", condensed.Namespace, err)
	}
	return work, nil
}

// reissue stores a whole BarWork that has been changed, if it is still the version that the decision rests on.
func (s *Store) reissue(ctx context.Context, existing, work *api.BarWork) (*api.BarWork, error) {
	work.ResourceVersion = existing.ResourceVersion
	work.Spec.Hash, work.Spec.IssuedAt = digestOf(&work.Spec).Hash, s.after(work.Spec.IssuedAt)
	return s.wrote(work, s.client.Update(ctx, work))
}
