// Package webhook serves one test's admission webhooks on loopback, and injects their CA as a
// certificate manager would.
package webhook

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/gomega"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

const (
	// Service is the name of the Service, in the test's namespace, through which the webhooks are called.
	// The test creates it, with port 443. Calls fail while it has no ready pod.
	Service = "webhook"
	// AnnotationMutated is what the mutating webhook sets to "true" on every object.
	AnnotationMutated = "webhook.example.com/mutated"
	// annotationInject asks for the CA of the server of the namespace that it names.
	annotationInject = "webhook.example.com/inject-ca"
)

// Request is what a webhook is asked.
type Request = admission.Request

// Server answers the webhooks of one namespace. It admits everything until Refuse is called.
type Server struct {
	namespace string
	authority []byte

	mu       sync.Mutex
	refuse   func(Request) bool
	requests []Request
}

// Start serves a tenant's webhooks on some clusters. When the test ends, their configurations are deleted.
func Start(n harness.Tenant, clusters ...*sandbox.Cluster) *Server {
	n.T.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey(Service+"."+n.NS+".svc", nil, nil)
	n.Expect(err).NotTo(HaveOccurred())
	pair, err := tls.X509KeyPair(chain, key)
	n.Expect(err).NotTo(HaveOccurred())
	s := &Server{namespace: n.NS, authority: chain}

	mux := http.NewServeMux()
	mux.Handle("/validate", &admission.Webhook{Handler: admission.HandlerFunc(s.validate)})
	mux.Handle("/mutate", &admission.Webhook{Handler: admission.HandlerFunc(mutate)})
	server := httptest.NewUnstartedServer(mux)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	// A connection would outlast the pod that this server stands for, and the API server would go on using it.
	server.Config.SetKeepAlivesEnabled(false)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	server.StartTLS()

	ctx, stop := context.WithCancel(context.WithoutCancel(n.Ctx))
	var injectors sync.WaitGroup
	for _, c := range clusters {
		c.BackService(n.NS, Service, server.Listener.Addr().String())
		for _, list := range []client.ObjectList{
			&registrationv1.ValidatingWebhookConfigurationList{}, &registrationv1.MutatingWebhookConfigurationList{},
		} {
			injectors.Go(func() {
				harness.Follow(ctx, c.Client, list, func(obj client.Object) error { return s.inject(ctx, c, obj) })
			})
		}
	}
	n.T.Cleanup(func() {
		for _, c := range clusters {
			name := metav1.ObjectMeta{Name: n.NS}
			_ = c.Client.Delete(ctx, &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: name})
			_ = c.Client.Delete(ctx, &registrationv1.MutatingWebhookConfiguration{ObjectMeta: name})
			c.BackService(n.NS, Service, "")
		}
		stop()
		injectors.Wait()
		server.Close()
	})
	return s
}

// Validating returns a ValidatingWebhookConfiguration as one line of YAML. It is named for the namespace,
// has no caBundle, and fails closed. It covers every write there to resources such as "configmaps".
func (s *Server) Validating(resources ...string) string {
	return s.configuration("Validating", "/validate", "CREATE, UPDATE, DELETE", resources)
}

// Mutating is Validating for a MutatingWebhookConfiguration, which sets AnnotationMutated.
func (s *Server) Mutating(resources ...string) string {
	return s.configuration("Mutating", "/mutate", "CREATE, UPDATE", resources)
}

func (s *Server) configuration(kind, path, operations string, resources []string) string {
	const manifest = `{apiVersion: admissionregistration.k8s.io/v1, kind: %[1]sWebhookConfiguration,
metadata: {name: %[2]s, annotations: {%[3]s: %[2]s}},
webhooks: [{name: webhook.example.com, sideEffects: None, admissionReviewVersions: [v1], failurePolicy: Fail,
clientConfig: {service: {namespace: %[2]s, name: %[4]s, path: %[5]s}},
namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]s}},
rules: [{operations: [%[6]s], apiGroups: ["*"], apiVersions: ["*"], resources: [%[7]s], scope: Namespaced}]}]}`
	return fmt.Sprintf(strings.ReplaceAll(manifest, "\n", " "),
		kind, s.namespace, annotationInject, Service, path, operations, strings.Join(resources, ", "))
}

// Authority returns the caBundle that is injected.
func (s *Server) Authority() []byte { return s.authority }

// Refuse has the validating webhook deny the requests that match. With nil it admits all again.
func (s *Server) Refuse(matches func(Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refuse = matches
}

// Requests returns what the validating webhook has been asked, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) validate(_ context.Context, request Request) admission.Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	if s.refuse != nil && s.refuse(request) {
		return admission.Denied("the test forbids it")
	}
	return admission.Allowed("")
}

func mutate(_ context.Context, request Request) admission.Response {
	obj := &unstructured.Unstructured{}
	if err := obj.UnmarshalJSON(request.Object.Raw); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if err := unstructured.SetNestedField(obj.Object, "true", "metadata", "annotations", AnnotationMutated); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	mutated, err := obj.MarshalJSON()
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(request.Object.Raw, mutated)
}

// inject puts the CA into a configuration that asks for it.
func (s *Server) inject(ctx context.Context, c *sandbox.Cluster, obj client.Object) error {
	if obj.GetAnnotations()[annotationInject] != s.namespace {
		return nil
	}
	changed := false
	set := func(config *registrationv1.WebhookClientConfig) {
		changed = changed || !slices.Equal(config.CABundle, s.authority)
		config.CABundle = s.authority
	}
	switch configuration := obj.(type) {
	case *registrationv1.ValidatingWebhookConfiguration:
		for i := range configuration.Webhooks {
			set(&configuration.Webhooks[i].ClientConfig)
		}
	case *registrationv1.MutatingWebhookConfiguration:
		for i := range configuration.Webhooks {
			set(&configuration.Webhooks[i].ClientConfig)
		}
	}
	if !changed {
		return nil
	}
	return c.Client.Update(ctx, obj, client.FieldOwner("ca-injector"))
}
