package objects

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// Platforms such as OpenShift add to every ServiceAccount's imagePullSecrets. That list has one
// owner for all of it, so Barkeep applies their entries along with its own.

// annotationPullSecrets, on a ServiceAccount, lists the entries that are Barkeep's.
const annotationPullSecrets = "barkeep.dev/image-pull-secrets"

// unknownWriter stands for a manager whose ownership ended when Barkeep last changed the list.
const unknownWriter = "someone"

var (
	pullSecretsPath   = fieldpath.MakePathOrDie("imagePullSecrets")
	pullSecretsRecord = fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "annotations", annotationPullSecrets))
)

func pullSecrets(obj kinds.Object) []string {
	var names []string
	if account, ok := obj.(*corev1.ServiceAccount); ok {
		for _, secret := range account.ImagePullSecrets {
			names = append(names, secret.Name)
		}
	}
	return names
}

// othersPullSecrets returns the entries that Barkeep did not put in an object's list.
func othersPullSecrets(live kinds.Object) []string {
	ours, recorded := live.GetAnnotations()[annotationPullSecrets]
	if !recorded && ownFields(live).Has(pullSecretsPath) {
		return nil
	}
	return without(pullSecrets(live), strings.Split(ours, ","))
}

// sharePullSecrets puts others' entries into the request that applies a ServiceAccount. live may be nil.
func (m *Manifest) sharePullSecrets(body *unstructured.Unstructured, live kinds.Object) {
	ours := pullSecrets(m.Object)
	all := ours
	if live != nil {
		if _, recorded := live.GetAnnotations()[annotationPullSecrets]; !recorded && len(ours) == 0 {
			return
		}
		if !m.exact {
			all = slices.Concat(ours, without(othersPullSecrets(live), ours))
		}
		// A platform that puts its entry first may insist on that.
		have := pullSecrets(live)
		if len(have) == len(all) && containsAll(have, all) && slices.Equal(without(have, all[len(ours):]), ours) {
			all = have
		}
		body.SetResourceVersion(live.GetResourceVersion()) // An entry that is added meanwhile must not be lost.
	} else if len(ours) == 0 {
		return
	}
	entries := make([]any, len(all))
	for n, name := range all {
		entries[n] = map[string]any{"name": name}
	}
	body.Object["imagePullSecrets"] = entries
	if len(all) > 0 {
		body.SetAnnotations(labels.Merge(body.GetAnnotations(), labels.Set{annotationPullSecrets: strings.Join(ours, ",")}))
	}
}

// addedPullSecrets returns others' entries in a list that Barkeep shares with them.
func addedPullSecrets(obj kinds.Object) []addition {
	if _, recorded := obj.GetAnnotations()[annotationPullSecrets]; !recorded {
		return nil
	}
	writer := unknownWriter
	for _, entry := range obj.GetManagedFields() {
		if entry.Manager != api.FieldManager && fieldsOf(entry).Has(pullSecretsPath) {
			writer = entry.Manager
		}
	}
	var found []addition
	for _, name := range othersPullSecrets(obj) {
		found = append(found, addition{Path: fmt.Sprintf("imagePullSecrets[name=%q]", name), Writer: writer})
	}
	return found
}

func without(names, drop []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(drop, name) })
}

func containsAll(have, want []string) bool { return len(without(want, have)) == 0 }
