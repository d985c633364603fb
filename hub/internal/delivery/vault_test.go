package delivery_test

import (
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/internal/envelope"
)

// The Secrets are named for why they travel.
const (
	referenced = "db"
	listed     = "token"
	routed     = "tls"
)

// poison begins a value that makes pods crash.
const poison = "bad"

// vault is the Secrets of the Bar's namespace on the hub. The zero value has none.
type vault struct {
	secrets map[string]*corev1.Secret
	sources map[string]*envelope.Source
	// values holds the value of every version that there has been.
	values map[string]string
	// revoked takes the grant away, and hasIngress routes to the Service web with a certificate.
	revoked, hasIngress bool
}

func (v *vault) inUse() bool { return v.secrets != nil }

// put gives a Secret a value, and labels it for sync.
func (v *vault) put(name, value string, changes ...func(*corev1.Secret)) {
	if !v.inUse() {
		v.secrets, v.sources, v.values = map[string]*corev1.Secret{}, map[string]*envelope.Source{}, map[string]string{}
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: map[string]string{api.LabelSync: "true"}},
		Data:       map[string][]byte{"value": []byte(value)},
	}
	for _, change := range changes {
		change(secret)
	}
	v.secrets[name], v.sources[name] = secret, envelope.NewSource(secret, []byte("the version key"))
	if version := v.sources[name].Version; version != "" {
		v.values[version] = value
	}
}

func urgently(s *corev1.Secret) { s.Annotations = map[string]string{api.AnnotationUrgent: "true"} }
func disowned(s *corev1.Secret) { s.Labels[api.LabelSync] = "false" }

// remove deletes a Secret or takes its label off, which look the same to the hub.
func (v *vault) remove(name string) {
	delete(v.secrets, name)
	delete(v.sources, name)
}

// label returns a Secret's sync label, as far as the hub may see it.
func (v *vault) label(name string) string {
	if v.revoked || v.secrets[name] == nil {
		return ""
	}
	return v.secrets[name].Labels[api.LabelSync]
}

// value returns what the hub can send of a Secret, or "".
func (v *vault) value(name string) string {
	if v.label(name) != "true" {
		return ""
	}
	return string(v.secrets[name].Data["value"])
}

func (v *vault) urgent(name string) bool {
	return v.value(name) != "" && v.secrets[name].Annotations[api.AnnotationUrgent] == "true"
}

func (v *vault) read() delivery.Secrets {
	found := delivery.Secrets{Access: delivery.AccessGranted, Sources: maps.Clone(v.sources)}
	if v.revoked || !v.inUse() {
		found = delivery.Secrets{Access: delivery.AccessDenied}
	}
	if v.hasIngress {
		found.Certificates = map[string][]string{"web": {routed}}
	}
	return found
}

// valuesIn returns the values in some envelopes, by name.
func (v *vault) valuesIn(envelopes []api.Envelope) map[string]string {
	values := map[string]string{}
	for _, e := range envelopes {
		values[e.Name] = v.values[e.Version]
	}
	return values
}

// sentValues returns the values that a cluster was last sent.
func (f *fleet) sentValues(c *cluster) map[string]string {
	return f.vault.valuesIn(f.server.specs[c.name].Secrets)
}

// readSecret gives a Bar the Service web, and pods that read the referenced Secret.
func readSecret(spec *api.BarSpec) {
	patch := `{"spec":{"containers":[{"name":"web","envFrom":[{"secretRef":{"name":"` + referenced + `"}}]}]}}`
	spec.Overrides = append(spec.Overrides, api.Override{
		ClusterSelector: &metav1.LabelSelector{}, Template: &api.Manifest{RawExtension: runtime.RawExtension{Raw: []byte(patch)}},
	})
	spec.Resources = []api.Manifest{{RawExtension: runtime.RawExtension{
		Raw: []byte(`{"apiVersion":"v1","kind":"Service","metadata":{"name":"web"},"spec":{"ports":[{"port":80}]}}`),
	}}}
}

// damage spoils the first envelope in a cluster's BarWork, as an edit by hand would.
func (f *fleet) damage(c *cluster) {
	spec := f.server.specs[c.name]
	if len(spec.Secrets) == 0 {
		return
	}
	f.server.struck.add(damagedEnvelope)
	spec.Secrets = slices.Clone(spec.Secrets)
	spec.Secrets[0].Ciphertext = []byte(rubbish)
	edited := *f.server.works[c.name]
	edited.Generation++
	f.server.specs[c.name], f.server.works[c.name] = spec, &edited
}

const rubbish = "rubbish"

// keyring is an agent's keys, and what it has opened with them.
type keyring struct {
	// keys has the current one first, and published is what the hub knows of them.
	keys      []*envelope.Key
	published []api.AgentKey
	// values are those of the Secrets on the cluster, by name.
	values map[string]string
	// opened saves opening an envelope twice. It goes by ciphertext.
	opened map[string]string
}

func (k *keyring) rotateKey() {
	stored, err := envelope.GenerateKey()
	must(err)
	key, err := envelope.ParseKey(stored)
	must(err)
	k.keys = slices.Insert(k.keys, 0, key)
}

// loseKeys is the first half of a reinstall, and rotateKey the second.
func (k *keyring) loseKeys() { k.keys, k.opened = nil, nil }

func (k *keyring) publish() {
	k.published = nil
	for _, key := range k.keys {
		k.published = append(k.published, key.Public)
	}
}

func (k *keyring) poisoned() bool {
	return strings.HasPrefix(k.values[referenced], poison) || strings.HasPrefix(k.values[listed], poison)
}

// receive puts a work's Secrets in force. If an envelope does not open, it changes nothing.
func (c *cluster) receive(spec api.WorkSpec) *envelope.Unreadable {
	if spec.State != api.StatePresent {
		c.values = nil
		return nil
	}
	values, opened := map[string]string{}, map[string]string{}
	for _, e := range spec.Secrets {
		value, known := c.opened[string(e.Ciphertext)]
		if !known {
			content, err := envelope.Open(c.keys, envelope.Address{Cluster: c.name, Home: spec.Source.Namespace}, &e)
			if fault, failed := errors.AsType[*envelope.Unreadable](err); failed {
				return fault
			}
			value = string(content.Data["value"])
		}
		values[e.Name], opened[string(e.Ciphertext)] = value, value
	}
	c.values, c.opened = values, opened
	return nil
}

// unreadable is an agent's answer to a work that it does not take, since an envelope does not open.
func unreadable(w *api.BarWork, fault *envelope.Unreadable) api.WorkStatus {
	status := api.WorkStatus{
		ObservedGeneration: w.Generation, Outcome: api.OutcomeProgressing, Reason: api.ReasonProgressing, Message: fault.Error(),
	}
	if !fault.OtherKey {
		status.Outcome, status.Reason = api.OutcomeRefused, api.ReasonSecretUnreadable
		status.Objects = []api.ObjectStatus{{ObjectRef: fault.ObjectRef, Outcome: api.OutcomeFailed, Reason: status.Reason}}
	}
	return status
}
