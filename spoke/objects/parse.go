package objects

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/lru"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/bundle"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// expanded holds the manifests of compressed works, which take too long to decode in every pass.
var expanded sync.Map // work name to expansions

// expansions are a work's latest two specs, the newer first. Both are read while one replaces the other.
type expansions [2]expansion

type expansion struct {
	archive   [sha256.Size]byte
	manifests []Manifest
}

// Unload frees what Parse keeps of a work that is gone.
func Unload(work string) { expanded.Delete(work) }

// Parse decodes a work's manifests, in the order in which they are written. It refuses all of them if
// it does not know a field of a built-in kind, or if a work without a level holds what only one with a level may.
func Parse(spec *api.WorkSpec) ([]*Manifest, error) {
	decoded, err := decodeOnce(spec)
	if err != nil {
		return nil, err
	}
	all := make([]*Manifest, len(decoded))
	for i, m := range decoded {
		if err := m.checkFits(spec); err != nil {
			return nil, err
		}
		all[i] = &m
	}
	if all, err = withEnvelopes(all, spec); err != nil {
		return nil, err
	}
	for _, m := range all {
		m.exact, m.attempt, m.protected = spec.DriftPolicy == api.DriftExact, spec.Attempt, spec.Protected
	}
	return all, nil
}

// withEnvelopes adds a work's Secrets to its manifests. They are in the first step, so that no step holds back a value.
func withEnvelopes(all []*Manifest, spec *api.WorkSpec) ([]*Manifest, error) {
	if len(spec.Secrets) == 0 {
		return all, nil
	}
	first := slices.MinFunc(all, func(a, b *Manifest) int { return cmp.Compare(a.Step, b.Step) }).Step
	for _, e := range spec.Secrets {
		twice := slices.ContainsFunc(all, func(m *Manifest) bool { return m.ObjectRef == e.ObjectRef() })
		if twice || e.Namespace == spec.Source.Namespace || spec.Source.Kind != api.SourceBar {
			return nil, fmt.Errorf("the envelope of %s does not belong in this work", e.ObjectRef())
		}
		all = append(all, sealedManifest(e, spec.Source, first))
	}
	slices.SortStableFunc(all, func(a, b *Manifest) int { return a.Traits().Rank - b.Traits().Rank })
	return all, nil
}

func (m *Manifest) checkFits(spec *api.WorkSpec) error {
	_, original := kinds.Original(m.Kind)
	isIngress, fromIngress := kinds.Is(m.ObjectRef, kinds.Ingress), spec.Source.Kind == api.SourceIngress
	switch {
	case spec.Level != "" && !fromIngress:
	case !original || m.Group != "":
		return fmt.Errorf("kind %q is not supported in a work without a level", m.Kind)
	case m.Object.GetNamespace() != spec.Source.Namespace:
		return fmt.Errorf("%s/%s is in namespace %q, not its source's", m.Kind, m.Name, m.Object.GetNamespace())
	case isIngress != fromIngress:
		return fmt.Errorf("%s cannot come from a %s", m.ObjectRef, spec.Source.Kind)
	}
	return nil
}

// decodeOnce returns manifests that may be shared, and must not be changed.
func decodeOnce(spec *api.WorkSpec) ([]Manifest, error) {
	if len(spec.Compressed) == 0 {
		return decodeSmall(spec)
	}
	name, archive := spec.Source.WorkName(), bundle.Fingerprint(spec)
	stored, _ := expanded.Load(name)
	known, _ := stored.(expansions)
	for _, e := range known {
		if e.archive == archive && e.manifests[0].source == spec.Source {
			return e.manifests, nil
		}
	}
	decoded, err := decodeAll(spec)
	if err == nil {
		expanded.Store(name, expansions{{archive, decoded}, known[0]})
	}
	return decoded, err
}

// recent holds the manifests of the last few works that are not compressed. A change has each decoded
// by the link, and then by several passes.
var recent = lru.New(16)

func decodeSmall(spec *api.WorkSpec) ([]Manifest, error) {
	type content struct {
		source    api.Source
		manifests [sha256.Size]byte
	}
	key := content{spec.Source, bundle.Fingerprint(spec)}
	if known, found := recent.Get(key); found {
		return known.([]Manifest), nil
	}
	decoded, err := decodeAll(spec)
	if err == nil {
		recent.Add(key, decoded)
	}
	return decoded, err
}

func decodeAll(spec *api.WorkSpec) ([]Manifest, error) {
	stored, err := bundle.Manifests(spec)
	if err != nil {
		return nil, err
	}
	if len(stored) == 0 {
		return nil, errors.New("the work has no manifests") // Only an order removes everything.
	}
	all, seen := make([]Manifest, len(stored)), sets.New[api.ObjectRef]()
	for i := range stored {
		if all[i], err = decode(stored[i], spec.Source); err != nil {
			return nil, fmt.Errorf("manifests[%d]: %w", i, err)
		}
		if seen.Has(all[i].ObjectRef) {
			return nil, fmt.Errorf("%s is listed twice", all[i].ObjectRef)
		}
		seen.Insert(all[i].ObjectRef)
	}
	slices.SortStableFunc(all, func(a, b Manifest) int { return a.Traits().Rank - b.Traits().Rank })
	relate(all)
	return all, nil
}

func decode(stored api.Manifest, source api.Source) (Manifest, error) {
	head, err := kinds.Head(stored.Raw)
	if err != nil {
		return Manifest{}, err
	}
	m := Manifest{
		ObjectRef: kinds.Ref(head, source.Namespace), Object: head,
		Hash: canonical.Hash(stored), source: source, raw: stored.Raw,
	}
	m.rawHash = m.Hash
	if kind := head.GroupVersionKind(); kinds.Typed(kind) {
		m.Object = kinds.New(kind)
		if err := kinds.Strict(stored.Raw, m.Object); err != nil {
			return m, err
		}
	}
	if secret, ok := m.Object.(*corev1.Secret); ok && len(secret.Data)+len(secret.StringData) > 0 {
		return m, errors.New("a Secret among the manifests must be empty")
	}
	if m.directive, err = kinds.Directives(m.Traits(), head.Annotations); err != nil {
		return m, err
	}
	replicas, scalable := replicasOf(m.Object)
	m.yieldsReplicas = scalable && replicas == nil
	m.Step, m.clusterScoped = m.directive.Step, m.Traits().Scope == kinds.ClusterScoped
	return m, nil
}
