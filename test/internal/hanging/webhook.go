// Package hanging serves an admission webhook that leaves one namespace's Deployments unanswered.
package hanging

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// probeName is the one Deployment that the webhook answers at once.
const probeName = "hanging-webhook-probe"

// Webhook holds each request to create or update a Deployment until the API server gives up on it.
type Webhook struct {
	cluster       client.Client
	configuration *registrationv1.ValidatingWebhookConfiguration
	server        *httptest.Server
	closed        chan struct{}

	mu     sync.Mutex
	probed bool
	held   map[types.UID]bool
}

// Start serves a webhook on loopback for a namespace that exists, and returns once the cluster calls
// it. The cluster waits for an answer for timeout, which is from 1 to 30 seconds.
func Start(ctx context.Context, cluster client.Client, namespace string, timeout time.Duration) (*Webhook, error) {
	w := &Webhook{cluster: cluster, closed: make(chan struct{}), held: map[types.UID]bool{}}
	w.server = httptest.NewUnstartedServer(http.HandlerFunc(w.review))
	w.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	w.server.StartTLS()
	w.configuration = configuration(w.server, namespace, timeout)
	err := cluster.Create(ctx, w.configuration)
	if err == nil {
		err = w.awaitFirstCall(ctx, namespace)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("registering a webhook for %s: %w", namespace, err), w.Close(ctx))
	}
	return w, nil
}

func configuration(
	server *httptest.Server, namespace string, timeout time.Duration,
) *registrationv1.ValidatingWebhookConfiguration {
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "hanging-" + namespace},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name:              "hanging.example.com",
			ClientConfig:      registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: authority},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
				Rule: registrationv1.Rule{
					APIGroups: []string{appsv1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{"deployments"},
				},
			}},
			TimeoutSeconds:          new(int32(timeout.Seconds())),
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
}

// awaitFirstCall makes dry runs until one reaches the webhook. A new configuration takes effect only after a moment.
func (w *Webhook) awaitFirstCall(ctx context.Context, namespace string) error {
	labels := map[string]string{"app": probeName}
	probe := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: probeName},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "example.com/app"}}},
			},
		},
	}
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		err := w.cluster.Create(ctx, probe.DeepCopy(), client.DryRunAll)
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.probed, err
	})
}

func (w *Webhook) review(response http.ResponseWriter, request *http.Request) {
	var review admissionv1.AdmissionReview
	// The server notices that a caller has gone only once the body has been read to its end.
	body, err := io.ReadAll(request.Body)
	if err != nil || json.Unmarshal(body, &review) != nil || review.Request == nil {
		http.Error(response, "the body is not an AdmissionReview", http.StatusBadRequest)
		return
	}
	id := review.Request.UID
	if review.Request.Name == probeName {
		w.locked(func() { w.probed = true })
	} else {
		w.locked(func() { w.held[id] = true })
		select {
		case <-request.Context().Done():
		case <-w.closed:
		}
		w.locked(func() { delete(w.held, id) })
	}
	review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: id, Allowed: true}
	response.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(response).Encode(&review) // The caller may have gone.
}

func (w *Webhook) locked(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// Held returns the ids of the requests that are open now.
func (w *Webhook) Held() []types.UID {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Sorted(maps.Keys(w.held))
}

// Close admits the requests that are open, and removes the webhook. It must be called only once.
func (w *Webhook) Close(ctx context.Context) error {
	err := client.IgnoreNotFound(w.cluster.Delete(ctx, w.configuration))
	close(w.closed)
	w.server.Close()
	return err
}
