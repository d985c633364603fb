package logrelay

import (
	"context"
	"fmt"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/world"
	"github.com/barkeep-dev/barkeep/internal/protection"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// policyLag is how long an API server may take to enforce a new policy, with room for times in whole seconds.
const policyLag = 3 * time.Second

// refusal is why the hub does not pass a request on.
type refusal struct {
	message   string
	transient bool
}

func (r refusal) Error() string { return r.message }

func (r refusal) status() api.PodLogRequestStatus {
	return api.PodLogRequestStatus{
		LogRequestStatus: api.LogRequestStatus{Answered: true, Refusal: text.Message(r.message)},
		Transient:        r.transient,
	}
}

// admit gives a request a ticket. Its error is a refusal if the request is at fault or must wait.
func (r *Relay) admit(ctx context.Context, request *api.PodLogRequest) (ticket, error) {
	for _, check := range []func(context.Context, *api.PodLogRequest) error{r.checkPolicy, r.checkAge, r.checkBar, r.checkOnline} {
		if err := check(ctx, request); err != nil {
			return ticket{}, err
		}
	}
	t, err := r.quota.take(request, r.Clock.Now())
	if err != nil {
		return ticket{}, refusal{message: err.Error(), transient: true}
	}
	return t, nil
}

// checkPolicy tries out a request that the policy must deny for its short name. Without the policy,
// anyone could have made the real one.
func (r *Relay) checkPolicy(ctx context.Context, request *api.PodLogRequest) error {
	probe := &api.PodLogRequest{
		ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace, Name: "probe"},
		Spec:       api.PodLogRequestSpec{Cluster: request.Spec.Cluster},
	}
	err := r.Client.Create(ctx, probe, client.DryRunAll)
	switch _, denied := protection.DenialBy(api.TenantLogsPolicy, err); {
	case denied:
		return nil
	case err == nil, apierrors.IsForbidden(err), apierrors.IsAlreadyExists(err):
		return refusal{message: "tenant logs are not on: an administrator turns them on with `barkeep install --tenant-logs`"}
	}
	return fmt.Errorf("trying the admission policy: %w", err)
}

// checkAge refuses a request that may have been made before the policy came into force.
func (r *Relay) checkAge(ctx context.Context, request *api.PodLogRequest) error {
	for _, part := range []client.Object{&admissionv1.ValidatingAdmissionPolicy{}, &admissionv1.ValidatingAdmissionPolicyBinding{}} {
		err := r.Client.Get(ctx, client.ObjectKey{Name: api.TenantLogsPolicy}, part, client.UnsafeDisableDeepCopy)
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading the admission policy: %w", err)
		}
		if err != nil || request.CreationTimestamp.Sub(part.GetCreationTimestamp().Time) < policyLag {
			return refusal{message: "tenant logs have only just been turned on: ask again", transient: true}
		}
	}
	return nil
}

// checkBar answers alike for a cluster that does not exist and one that lacks the Bar.
func (r *Relay) checkBar(ctx context.Context, request *api.PodLogRequest) error {
	bar := request.Spec.Bar
	if bar == nil || bar.Namespace != request.Namespace {
		return refusal{message: "spec.bar must name a Bar of namespace " + request.Namespace}
	}
	source, work := api.Source{Kind: api.SourceBar, Namespace: bar.Namespace, Name: bar.Name}, &api.BarWork{}
	key := client.ObjectKey{Namespace: request.Spec.Cluster, Name: source.WorkName()}
	if err := r.Client.Get(ctx, key, work, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading BarWork %s: %w", key, err)
	}
	if work.Spec.Source != source {
		return refusal{message: fmt.Sprintf("the Bar is not on this cluster: see `barkeep status %s`", text.BarArgs(bar.Namespace, bar.Name))}
	}
	return nil
}

func (r *Relay) checkOnline(ctx context.Context, request *api.PodLogRequest) error {
	offline, err := world.Offline(ctx, r.Client, request.Spec.Cluster)
	switch {
	case apierrors.IsNotFound(err):
		return refusal{message: "the cluster does not have the addon, so there is no agent to ask"}
	case offline != "":
		return refusal{message: offline, transient: true}
	}
	return err
}
