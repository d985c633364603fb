package convert

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/convert/internal/hooks"
	"github.com/barkeep-dev/barkeep/hub/convert/internal/remarks"
	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/internal/bundle"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/envelope"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// boundSecrets are the types of Secret that mean something on one cluster only, with what they are.
var boundSecrets = map[corev1.SecretType]string{
	"helm.sh/release.v1":                 "it is Helm's record of a release",
	corev1.SecretTypeServiceAccountToken: "a token belongs to one cluster: to have each make its own, remove the data",
	corev1.SecretTypeBootstrapToken:      "a token belongs to one cluster",
}

// versionLabels change with every release of a chart. On a hub Secret each change would be rolled out like
// a new value, and no rollback would undo it.
var versionLabels = []string{"app.kubernetes.io/version", "helm.sh/chart", "chart"}

// hubSecret is a Secret of the input that has data, on its way to the hub.
type hubSecret struct {
	// Object is the Secret as the input has it, in its namespace on the clusters.
	input.Object
	// output is labelled for sync.
	output *unstructured.Unstructured
	// stored is the output as an API server would store it, but with no namespace.
	stored *corev1.Secret
	// source is what the hub would make of that.
	source *envelope.Source
}

// decodeSecret returns a Secret with its stringData moved to its data.
func decodeSecret(obj *unstructured.Unstructured) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if err := kinds.Strict(canonical.JSON(obj.Object), secret); err != nil {
		return nil, withFix(err, secret)
	}
	data := map[string][]byte{}
	maps.Copy(data, secret.Data)
	for key, value := range secret.StringData {
		data[key] = []byte(value)
	}
	secret.Data, secret.StringData = data, nil
	return secret, nil
}

// newHubSecret takes a Secret that is clean of what its cluster added.
func newHubSecret(obj input.Object, o *Options) (hubSecret, error) {
	output := input.Object{Unstructured: obj.DeepCopy()}
	hooks.Keep(output)
	hooks.Strip(output)
	marks := labels.Merge(output.GetLabels(), labels.Set{api.LabelSync: "true"})
	// An audit compares every label of a Secret, and an adoption is to change none.
	if o.RemediationAction != api.Inform && o.ConflictPolicy != api.ConflictAdopt {
		maps.DeleteFunc(marks, func(key, _ string) bool { return slices.Contains(versionLabels, key) })
	}
	output.SetLabels(marks)
	stored, err := decodeSecret(output.Unstructured)
	if err != nil {
		return hubSecret{}, err
	}
	stored.Namespace = ""
	return hubSecret{obj, output.Unstructured, stored, envelope.NewSource(stored, nil)}, nil
}

// check returns why the hub would not store or not send the Secret.
func (s hubSecret) check() error {
	if len(validation.IsDNS1123Subdomain(s.GetName())) > 0 {
		return errors.New("a Secret's name has lower-case letters, digits, dashes and dots: rename it")
	}
	for key := range s.stored.Data {
		if len(validation.IsConfigMapKey(key)) > 0 { // It is not named, since it may be a piece of a value.
			return errors.New("a Secret's keys have letters, digits, dashes, underscores and dots: " +
				"rename the key, or put its value in quotes")
		}
	}
	if s.source.Refusal != "" {
		return errors.New(s.source.Refusal)
	}
	return nil
}

// noteLimits says what applying the Secret to the hub takes beyond a plain `kubectl apply`, and what it overrules.
func (s hubSecret) noteLimits(notes *remarks.List) {
	if label, set := s.GetLabels()[api.LabelSync]; set && label != "true" {
		notes.Note(s.Object, "its label %s is now true, so it travels: to leave it to each cluster, take it out of the input",
			api.LabelSync)
	}
	if s.stored.Immutable != nil && *s.stored.Immutable {
		notes.Note(s.Object, "it is immutable on the hub too: for a new value, rename it or delete it there first")
	}
	// kubectl copies the whole object into an annotation, beside those that it has.
	size := len(canonical.JSON(s.output.Object)) + len(canonical.JSON(s.stored.Annotations))
	if size > apivalidation.TotalAnnotationSizeLimitB-1<<10 {
		notes.Note(s.Object, "it takes %d KiB: apply the output with `kubectl apply --server-side`", size>>10)
	}
}

// load is what one Bar brings to each cluster.
type load struct{ secrets, size int }

// loadOf returns that of a rendering with no Secret.
func loadOf(rendering *render.Output) load { return load{size: bundle.StoredSize(&rendering.Spec)} }

// with returns the load with one more Secret, or why the hub would not send that.
func (l load) with(s hubSecret) (load, error) {
	l.secrets++
	l.size += s.source.Size()
	switch {
	case l.secrets > envelope.MaxPerWork:
		return l, fmt.Errorf("it is past the limit of %d Secrets for one Bar", envelope.MaxPerWork)
	case l.size > bundle.MaxCompressedSize:
		return l, fmt.Errorf("with it, the Bar's manifests and sealed Secrets take %d KiB, over the limit of %d KiB",
			l.size>>10+1, bundle.MaxCompressedSize>>10)
	}
	return l, nil
}
