package preview

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/internal/envelope"
)

// sources is what a preview knows of a namespace's Secrets on the hub. It holds no value. With the zero
// value, none is known to travel.
type sources struct {
	// before and after are those that are labelled to travel, now and once the input is applied.
	before, after sets.Set[string]
	// complete is true if the user may list them. Otherwise they are those that the Bars' statuses name.
	complete bool
	// travelling is true if some status shows that the hub reads the namespace's Secrets.
	travelling bool
	// changed has the Secrets of which the input changes anything that travels, each with the keys that get other values.
	// refusals says why a Secret in it cannot travel.
	changed  map[string][]string
	refusals map[string]string
	// keys are those that each Secret of the input will have, if the hub's could be read.
	keys map[string]sets.Set[string]
	// bars are the namespace's, as they are now.
	bars map[string]*api.Bar
	// certificates are render.Certificates of the namespace's Ingresses.
	certificates map[string][]string
}

// edited names the Secrets that the input changes in a way that clusters would see.
func (s *sources) edited() sets.Set[string] {
	return s.before.SymmetricDifference(s.after).Union(sets.KeySet(s.changed))
}

// readSources reads the names of the labelled Secrets, and takes in those of the input.
func (p *previewer) readSources(ctx context.Context, name string, n namespace, given []input.Object) (sources, error) {
	s := sources{before: sets.New[string](), changed: map[string][]string{}, refusals: map[string]string{}}
	s.bars = n.bars
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := p.client.List(ctx, &list, client.InNamespace(name), client.MatchingLabels{api.LabelSync: "true"})
	if err != nil && !apierrors.IsForbidden(err) {
		return s, fmt.Errorf("listing Secrets on the hub: %w", err)
	}
	s.complete = err == nil
	for i := range list.Items {
		s.before.Insert(list.Items[i].Name)
	}
	for _, bar := range n.bars {
		s.takeStatus(bar)
	}
	s.after = s.before.Clone()
	for _, obj := range given {
		if err := p.applySecret(ctx, &s, obj); err != nil {
			return s, obj.Errorf("%w", err)
		}
	}
	if s.before.Len()+s.after.Len() == 0 {
		return s, nil
	}
	var ingresses networkingv1.IngressList
	err = p.client.List(ctx, &ingresses, client.InNamespace(name))
	s.certificates = render.Certificates(ingresses.Items)
	return s, p.tolerate(err, "the certificates that travel with a Bar's Services are not shown")
}

func (s *sources) takeStatus(bar *api.Bar) {
	for _, status := range bar.Status.Secrets {
		s.travelling = s.travelling || status.Version != ""
		if status.Version != "" && !s.complete {
			s.before.Insert(status.Name)
		}
	}
}

// applySecret compares a Secret of the input with the hub's. It is not sent for a dry run, whose errors could quote it.
func (p *previewer) applySecret(ctx context.Context, s *sources, obj input.Object) error {
	data, _ := obj.MarshalJSON() // It came from JSON.
	given, err := decodeSecret(data)
	if err != nil {
		return err
	}
	live := &corev1.Secret{}
	err = client.IgnoreNotFound(p.client.Get(ctx, client.ObjectKeyFromObject(obj), live))
	if p.tolerate(err, "new values of Secrets are not shown") != nil {
		return err
	}
	if err == nil {
		s.apply(live, given)
	} else {
		s.relabel(given)
	}
	return nil
}

// decodeSecret returns a manifest's Secret with its stringData among its data. Its error quotes nothing.
func decodeSecret(manifest []byte) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if json.Unmarshal(manifest, secret) != nil {
		return nil, errors.New("it is not a valid Secret: values under data must be base64, " +
			"and those under stringData text, in quotes if they look like anything else")
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	return secret, nil
}

// apply takes in what `kubectl apply` of a Secret would do to the live one, which is empty if there is none.
// Keys and labels that others have set stand.
func (s *sources) apply(live, given *corev1.Secret) {
	last, err := decodeSecret([]byte(live.Annotations[corev1.LastAppliedConfigAnnotation]))
	if err != nil {
		last = &corev1.Secret{}
	}
	next := given.DeepCopy()
	next.Labels, next.Data = merged(live.Labels, last.Labels, given.Labels), merged(live.Data, last.Data, given.Data)
	next.Annotations = merged(live.Annotations, last.Annotations, given.Annotations)
	next.Namespace, next.Type, next.Immutable = live.Namespace, cmp.Or(given.Type, live.Type), cmp.Or(given.Immutable, live.Immutable)
	for key := range last.StringData {
		if _, set := next.Data[key]; !set && live.Data[key] != nil {
			next.Data[key] = live.Data[key] // The server has moved it to data, where kubectl does not look for it.
		}
	}
	if s.keys == nil {
		s.keys = map[string]sets.Set[string]{}
	}
	s.keys[given.Name] = sets.KeySet(next.Data)
	s.after.Delete(given.Name)
	s.relabel(next)
	same := envelope.NewSource(live, nil).Version == envelope.NewSource(next, nil).Version
	if same || !s.before.Has(given.Name) || !s.after.Has(given.Name) {
		return
	}
	s.changed[given.Name] = nil
	for _, key := range sets.List(sets.KeySet(live.Data).Union(sets.KeySet(next.Data))) {
		was, had := live.Data[key]
		if is, has := next.Data[key]; had != has || !bytes.Equal(was, is) {
			s.changed[given.Name] = append(s.changed[given.Name], key)
		}
	}
}

// relabel takes in a Secret's sync label, if it has one.
func (s *sources) relabel(secret *corev1.Secret) {
	if label, labelled := secret.Labels[api.LabelSync]; label == "true" {
		s.after.Insert(secret.Name)
	} else if labelled {
		s.after.Delete(secret.Name)
	}
	if refusal := envelope.NewSource(secret, nil).Refusal; refusal != "" {
		s.refusals[secret.Name] = refusal
	}
}

// merged returns live without what was last applied, and with what is given.
func merged[V any](live, last, given map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, live)
	for key := range last {
		delete(all, key)
	}
	maps.Copy(all, given)
	return all
}
