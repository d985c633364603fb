package work

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/bundle"
	"github.com/barkeep-dev/barkeep/internal/canonical"
)

// The annotations in which a BarWork in memory keeps what is known of its manifests. They are never written.
const (
	// digestKey holds their shape, their pods, the count of the Bar's own Deployment, and their scale.
	digestKey = "barkeep.dev/digest"
	// sizeKey holds their stored size, followed by compressedMark if they are compressed.
	sizeKey        = "barkeep.dev/stored-size"
	compressedMark = " compressed"
)

// Condense is Trim for a BarWork that is to be planned with: it also keeps the manifests' shape and scale.
func Condense(work *api.BarWork) {
	work.ManagedFields = nil
	if hasManifests(work) {
		d := dropManifests(work)
		metav1.SetMetaDataAnnotation(&work.ObjectMeta, digestKey, d.Shape+" "+d.Pods+" "+d.Count+" "+d.Replicas)
	}
}

func hasManifests(work *api.BarWork) bool {
	return len(work.Spec.Manifests)+len(work.Spec.Compressed) > 0
}

// dropManifests replaces a work's manifests, compressed or not, by their size and the work's true hash.
// Of its envelopes it drops the ciphertext.
func dropManifests(work *api.BarWork) canonical.WorkDigest {
	size := strconv.Itoa(StoredSize(work))
	if IsCompressed(work) {
		size += compressedMark
	}
	metav1.SetMetaDataAnnotation(&work.ObjectMeta, sizeKey, size)

	d := digestOf(&work.Spec)
	work.Spec.Hash, work.Spec.Manifests, work.Spec.Compressed = d.Hash, nil, nil
	work.Spec.Secrets = slices.Clone(work.Spec.Secrets)
	for i := range work.Spec.Secrets {
		work.Spec.Secrets[i].Ciphertext = nil
	}
	return d
}

// digests holds the latest results of digestOf. Like clusters have like BarWorks, and each comes by
// several times in an edit. An entry is a function, so that the writes of one batch share one parse.
var (
	digests     = lru.New(256)
	digestsLock sync.Mutex
)

// digestOf is canonical.DigestWork, which parses the manifests, for a spec that has not been seen lately.
func digestOf(spec *api.WorkSpec) canonical.WorkDigest {
	type key struct {
		rest      string
		manifests [sha256.Size]byte
	}
	unsealed := *spec
	unsealed.Secrets = nil // They differ for each cluster.
	rest := unsealed
	rest.Manifests, rest.Compressed = nil, nil
	k := key{canonical.WorkHash(rest), bundle.Fingerprint(spec)}

	digestsLock.Lock()
	digest, known := digests.Get(k)
	if !known {
		digest = sync.OnceValue(func() canonical.WorkDigest { return canonical.DigestWork(unsealed) })
		digests.Add(k, digest)
	}
	digestsLock.Unlock()
	d := digest.(func() canonical.WorkDigest)()
	d.Hash = canonical.WithSecrets(d.Hash, spec.Secrets)
	return d
}

// Shape returns a hash of a condensed BarWork's manifests without their replica counts.
func Shape(work *api.BarWork) string {
	shape, _, _ := strings.Cut(work.Annotations[digestKey], " ")
	return shape
}

// Replicas lists a condensed BarWork's replica counts, for comparing.
func Replicas(work *api.BarWork) string {
	digest := work.Annotations[digestKey]
	return digest[strings.LastIndex(digest, " ")+1:]
}

// Count returns how many pods a BarWork asks of the Bar's own Deployment. If it leaves that to the cluster,
// it is what the agent last found, or else 1.
func Count(work *api.BarWork) int32 {
	var count string
	if hasManifests(work) {
		count = digestOf(&work.Spec).Count
	} else if parts := strings.SplitN(work.Annotations[digestKey], " ", 4); len(parts) == 4 {
		count = parts[2]
	}
	if n, err := strconv.ParseInt(count, 10, 32); err == nil {
		return int32(n)
	}
	if pods := OwnPods(work); pods != nil {
		return pods.Desired
	}
	return 1
}

// OwnPods returns the agent's last count of the pods of the Bar's own Deployment, or nil.
func OwnPods(work *api.BarWork) *api.PodCounts {
	if work.Spec.Level == "" {
		return work.Status.Pods
	}
	return work.Status.OwnPods
}

// Pods returns a BarWork's canonical.WorkDigest.Pods, or false if it has not been condensed.
func Pods(work *api.BarWork) (string, bool) {
	_, rest, known := strings.Cut(work.Annotations[digestKey], " ")
	pods, _, _ := strings.Cut(rest, " ")
	return pods, known
}

// StoredSize returns the bytes that a BarWork's manifests take in the API server, even if it has been trimmed.
func StoredSize(work *api.BarWork) int {
	if hasManifests(work) {
		return bundle.StoredSize(&work.Spec)
	}
	size, _ := strconv.Atoi(strings.TrimSuffix(work.Annotations[sizeKey], compressedMark)) // Anything else is 0.
	return size
}

// IsCompressed reports whether a BarWork's manifests are stored compressed, even if it has been trimmed.
func IsCompressed(work *api.BarWork) bool {
	if hasManifests(work) {
		return len(work.Spec.Compressed) > 0
	}
	return strings.HasSuffix(work.Annotations[sizeKey], compressedMark)
}
