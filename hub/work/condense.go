package work

import (
	"crypto/sha256"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/canonical"
)

// digestKey is the annotation in which a BarWork in memory keeps its shape and scale. It is never written.
const digestKey = "barkeep.dev/digest"

// Condense is Trim for a BarWork that is to be planned with: it also keeps the manifests' shape and scale.
func Condense(work *api.BarWork) {
	work.ManagedFields = nil
	if len(work.Spec.Manifests) > 0 {
		d := digestOf(&work.Spec)
		work.Spec.Hash, work.Spec.Manifests = d.Hash, nil
		metav1.SetMetaDataAnnotation(&work.ObjectMeta, digestKey, d.Shape+" "+d.Replicas)
	}
}

// digests holds the latest results of digestOf. Like clusters have like BarWorks, and each comes by
// several times in an edit.
var digests = lru.New(256)

// digestOf is canonical.DigestWork, which parses the manifests, for a spec that has not been seen lately.
func digestOf(spec *api.WorkSpec) canonical.WorkDigest {
	type key struct {
		rest      string
		manifests [sha256.Size]byte
	}
	rest, sum := *spec, sha256.New()
	rest.Manifests = nil
	for _, manifest := range spec.Manifests {
		sum.Write(manifest.Raw) // Each is a whole JSON object, so their bounds are unambiguous.
	}
	k := key{canonical.WorkHash(rest), [sha256.Size]byte(sum.Sum(nil))}
	if known, ok := digests.Get(k); ok {
		return known.(canonical.WorkDigest)
	}
	d := canonical.DigestWork(*spec)
	digests.Add(k, d)
	return d
}

// Shape returns a hash of a condensed BarWork's manifests without their replica counts.
func Shape(work *api.BarWork) string {
	shape, _, _ := strings.Cut(work.Annotations[digestKey], " ")
	return shape
}

// Replicas lists a condensed BarWork's replica counts, for comparing.
func Replicas(work *api.BarWork) string {
	_, replicas, _ := strings.Cut(work.Annotations[digestKey], " ")
	return replicas
}
