package logs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/protection"
	"github.com/barkeep-dev/barkeep/internal/text"
)

const (
	// patience is how long an agent has to answer, beyond the wait that it was allowed.
	patience = 10 * time.Second
	// relayPatience is the same for a tenant, whose request may wait for its turn, and whose answer is stored twice.
	relayPatience = 2 * patience
)

// polling is how a tenant, who may not watch, looks for the answer.
var polling = wait.Backoff{Duration: 25 * time.Millisecond, Factor: 1.5, Steps: 10, Cap: 500 * time.Millisecond}

var (
	errSilent = errors.New("the agent does not answer, and may be offline")
	// A tenant cannot tell which of the two is silent.
	errNotRelayed = errors.New("there is no answer: the agent may be offline, or the hub controller may be down")
)

// asker asks one cluster for pages, by whichever kind of request the user may make.
type asker struct {
	client  client.WithWatch
	cluster string
	// tenant is true once the user has turned out to have no rights in the cluster's namespace.
	tenant bool
}

// denied is a lack of rights, which asking again will not mend.
type denied struct{ error }

func (d denied) Unwrap() error { return d.error }

// ask makes one request and waits for its answer.
func (a *asker) ask(ctx context.Context, spec api.LogRequestSpec) (*api.LogRequestStatus, error) {
	if !a.tenant {
		answer, err := a.askAgent(ctx, spec)
		a.tenant = apierrors.IsForbidden(err) && spec.Bar != nil
		if !a.tenant {
			return answer, err
		}
	}
	return a.askHub(ctx, spec)
}

// askAgent makes a LogRequest in the cluster's namespace.
func (a *asker) askAgent(ctx context.Context, spec api.LogRequestSpec) (*api.LogRequestStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, patience+time.Duration(spec.WaitSeconds)*time.Second)
	defer cancel()
	request := &api.LogRequest{ObjectMeta: metav1.ObjectMeta{Namespace: a.cluster, GenerateName: "logs-"}, Spec: spec}
	if err := a.client.Create(ctx, request); apierrors.IsForbidden(err) {
		return nil, denied{fmt.Errorf("%w: ask for %s", err, a.readerRole())}
	} else if err != nil {
		return nil, fmt.Errorf("the hub does not take the request: %w", err)
	}
	defer a.discard(ctx, request)

	watcher, err := a.client.Watch(ctx, &api.LogRequestList{}, client.InNamespace(a.cluster), client.MatchingFields{"metadata.name": request.Name},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: request.ResourceVersion}})
	if err != nil {
		return nil, fmt.Errorf("the hub does not answer: %w", err)
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		if seen, ok := event.Object.(*api.LogRequest); ok && seen.Status.Answered {
			return &seen.Status, nil
		}
	}
	if ctx.Err() == nil {
		return nil, errors.New("the hub does not answer")
	}
	return nil, errSilent
}

// askHub makes a PodLogRequest in the Bar's namespace. Its random name is all that keeps others from reading it.
func (a *asker) askHub(ctx context.Context, spec api.LogRequestSpec) (*api.LogRequestStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, relayPatience+time.Duration(spec.WaitSeconds)*time.Second)
	defer cancel()
	request := &api.PodLogRequest{
		ObjectMeta: metav1.ObjectMeta{Namespace: spec.Bar.Namespace, Name: strings.ToLower(rand.Text())},
		Spec:       api.PodLogRequestSpec{Cluster: a.cluster, LogRequestSpec: spec},
	}
	if err := a.client.Create(ctx, request); err != nil {
		return nil, a.explain(err)
	}
	defer a.discard(ctx, request)

	err := polling.DelayFunc().Until(ctx, false, true, func(ctx context.Context) (bool, error) {
		err := a.client.Get(ctx, client.ObjectKeyFromObject(request), request)
		return request.Status.Answered, err
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, errNotRelayed
	case err != nil:
		return nil, fmt.Errorf("the hub does not answer: %w", err)
	case request.Status.Transient:
		return nil, errors.New(text.Line(request.Status.Refusal))
	}
	return &request.Status.LogRequestStatus, nil
}

// explain words the failure to make a PodLogRequest.
func (a *asker) explain(err error) error {
	switch why, byPolicy := protection.DenialBy(api.TenantLogsPolicy, err); {
	case byPolicy:
		return denied{fmt.Errorf("%s, or for %s", why, a.readerRole())}
	case apierrors.IsNotFound(err):
		return denied{err}
	// Only its text tells RBAC's refusal from that of a ResourceQuota, or of a namespace that is being deleted.
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot create resource"), meta.IsNoMatchError(err):
		return denied{errors.New("you may not read logs, and tenant logs are not on: " +
			"ask for `barkeep install --tenant-logs`, or for " + a.readerRole())}
	}
	return fmt.Errorf("the hub does not take the request: %w", err)
}

func (a *asker) readerRole() string {
	return "the ClusterRole barkeep-log-reader in namespace " + a.cluster
}

// discard deletes a request, even if ctx has ended. One that stays expires.
func (a *asker) discard(ctx context.Context, request client.Object) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = a.client.Delete(ctx, request)
}
