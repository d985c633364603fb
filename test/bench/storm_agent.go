package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"path"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/connrotation"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/features"
	"github.com/barkeep-dev/barkeep/internal/fresh"
	"github.com/barkeep-dev/barkeep/internal/version"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// The resources that an agent watches on the hub.
const barWorks, logRequests, barAgents = "barworks", "logrequests", "baragents"

var agentCodecs = serializer.NewCodecFactory(sandbox.Scheme).WithoutConversion()

// connectedAgent makes the requests of spoke/link and spoke/logs to the hub, with their timeouts and
// pauses, as its cluster's own identity. It has no cluster, and reports every BarWork as healthy.
type connectedAgent struct {
	*traffic
	cluster string
	config  *rest.Config
	dialer  *connrotation.Dialer
	// renewed is called after each heartbeat.
	renewed func(cluster string)
}

// traffic is what all connected agents have seen of the hub.
type traffic struct {
	line *timeline
	// storms counts those that have begun. It is the version of each fact about a watch.
	storms atomic.Int64
	// requests counts all, and refused those answered with 429.
	requests, refused atomic.Int64
}

// newConnectedAgent gives an agent the certificate that OCM's CSR driver would.
func newConnectedAgent(hub *sandbox.Cluster, cluster string, t *traffic, renewed func(string)) (*connectedAgent, error) {
	const addons = "system:open-cluster-management:addon:"
	group := fmt.Sprintf("system:open-cluster-management:cluster:%s:addon:%s", cluster, api.AddonName)
	config, err := hub.ConfigFor(group+":agent:"+api.AgentName, group, addons+api.AddonName)
	if err != nil {
		return nil, err
	}
	config.UserAgent = api.AgentName
	dialer := connrotation.NewDialer((&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext)
	return &connectedAgent{traffic: t, cluster: cluster, config: config, dialer: dialer, renewed: renewed}, nil
}

// run connects again and again until ctx ends.
func (a *connectedAgent) run(ctx context.Context) {
	initial := wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt32, Cap: 5 * time.Second}
	for backoff := initial; ctx.Err() == nil; pause(ctx, backoff.Step()) {
		began := time.Now()
		_ = a.connect(ctx) // Whatever ended it, the agent starts afresh.
		if time.Since(began) > time.Minute {
			backoff = initial
		}
	}
}

// clients returns those of a new connection, for Barkeep's kinds and for Leases.
func (a *connectedAgent) clients() (rest.Interface, coordinationclient.LeaseInterface, error) {
	tlsConfig, err := rest.TLSConfigFor(a.config)
	if err != nil {
		return nil, nil, err
	}
	transport := utilnet.SetTransportDefaults(&http.Transport{TLSClientConfig: tlsConfig, DialContext: a.dialer.DialContext})
	wrapped, err := rest.HTTPWrappersForConfig(a.config, fresh.Lists(observedTransport{a, transport}))
	if err != nil {
		return nil, nil, err
	}
	httpClient, config := &http.Client{Transport: wrapped}, rest.CopyConfig(a.config)
	config.APIPath, config.GroupVersion, config.NegotiatedSerializer = "/apis", &api.GroupVersion, agentCodecs
	hub, err1 := rest.RESTClientForConfigAndClient(config, httpClient)
	coordination, err2 := coordinationclient.NewForConfigAndClient(a.config, httpClient)
	if err := errors.Join(err1, err2); err != nil {
		return nil, nil, err
	}
	return hub, coordination.Leases(a.cluster), nil
}

// connect serves one connection, and returns why it ended.
func (a *connectedAgent) connect(ctx context.Context) error {
	defer a.dialer.CloseAll()
	hub, leases, err := a.clients()
	if err != nil {
		return err
	}
	first, stop := context.WithTimeout(ctx, 15*time.Second)
	defer stop()
	if _, err := leases.Get(first, api.HeartbeatLease, metav1.GetOptions{}); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	inform := func(resource string, kind runtime.Object, selector fields.Selector) toolscache.SharedInformer {
		informer := toolscache.NewSharedInformer(toolscache.NewListWatchFromClient(hub, resource, a.cluster, selector), kind, 0)
		// It fails only once the informer runs.
		_ = informer.SetWatchErrorHandlerWithContext(func(_ context.Context, _ *toolscache.Reflector, err error) {
			if resource == barWorks && !apierrors.IsResourceExpired(err) && !errors.Is(err, io.EOF) {
				cancel()
			}
		})
		go informer.RunWithContext(ctx)
		return informer
	}
	inform(logRequests, &api.LogRequest{}, fields.Everything())
	works := inform(barWorks, &api.BarWork{}, fields.Everything())
	group.Go(func() error { return a.answer(ctx, hub, works) })
	_ = a.announce(ctx, hub) // It changes something only the first time, when the hub is calm.
	inform(barAgents, &api.BarAgent{}, fields.OneTermEqualSelector(metav1.ObjectNameField, api.AddonName))
	if toolscache.WaitForCacheSync(ctx.Done(), works.HasSynced) {
		group.Go(func() error { return a.heartbeat(ctx, leases) })
	}
	return group.Wait()
}

type patchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func (a *connectedAgent) patchStatus(ctx context.Context, hub rest.Interface, resource, name string, patch ...patchOperation) error {
	body, _ := json.Marshal(patch) // API types always encode.
	return hub.Patch(types.JSONPatchType).Namespace(a.cluster).Resource(resource).Name(name).SubResource("status").Body(body).Do(ctx).Error()
}

// announce writes the agent's version and features to its BarAgent, unless they are there.
func (a *connectedAgent) announce(ctx context.Context, hub rest.Interface) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	agent, own := &api.BarAgent{}, api.BarAgentStatus{Version: version.Get(), Features: features.All()}
	err := hub.Get().Namespace(a.cluster).Resource(barAgents).Name(api.AddonName).Do(ctx).Into(agent)
	if err != nil || equality.Semantic.DeepEqual(agent.Status, own) {
		return err
	}
	return a.patchStatus(ctx, hub, barAgents, api.AddonName, patchOperation{"add", "/status", own})
}

// answer reports on each new spec until ctx ends.
func (a *connectedAgent) answer(ctx context.Context, hub rest.Interface, works toolscache.SharedInformer) error {
	reportOn := func(obj any) {
		for delay := 50 * time.Millisecond; ctx.Err() == nil; delay = min(2*delay, 5*time.Second) {
			latest, exists, _ := works.GetStore().Get(obj)
			if !exists || a.report(ctx, hub, latest.(*api.BarWork)) == nil {
				return
			}
			pause(ctx, delay)
		}
	}
	_, err := works.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: reportOn, UpdateFunc: func(_, obj any) { reportOn(obj) }})
	if err == nil {
		<-ctx.Done()
	}
	return err
}

// report writes a BarWork's status, unless the hub has it.
func (a *connectedAgent) report(ctx context.Context, hub rest.Interface, work *api.BarWork) error {
	if work.Spec.State != api.StatePresent {
		return nil
	}
	if work.Status.ObservedGeneration != work.Generation {
		unchanged := patchOperation{"replace", "/metadata/resourceVersion", work.ResourceVersion}
		if err := a.patchStatus(ctx, hub, barWorks, work.Name, unchanged, patchOperation{"add", "/status", healthyStatus(work, 1)}); err != nil {
			return err
		}
	}
	a.line.see(work.Name, fact{
		stage: reported, cluster: a.cluster, name: work.Spec.Source.Name, version: versionIn(work.Spec.Manifests[0].Raw), count: 1,
	})
	return nil
}

// heartbeat renews the Lease at once and then at the interval, until that fails three times in a row.
func (a *connectedAgent) heartbeat(ctx context.Context, leases coordinationclient.LeaseInterface) error {
	for failures := 0; ctx.Err() == nil; {
		patch, _ := json.Marshal(map[string]any{ // API types always encode.
			"metadata": map[string]any{"annotations": map[string]string{api.AnnotationVersion: version.Get()}},
			"spec":     coordinationv1.LeaseSpec{HolderIdentity: new(api.AgentName), RenewTime: new(metav1.NowMicro())},
		})
		limited, cancel := context.WithTimeout(ctx, heartbeatInterval/2)
		_, err := leases.Patch(limited, api.HeartbeatLease, types.MergePatchType, patch, metav1.PatchOptions{})
		cancel()
		if err == nil {
			failures = 0
			a.renewed(a.cluster)
			pause(ctx, wait.Jitter(heartbeatInterval*9/10, 0.1))
			continue
		}
		failures++
		if failures == 3 {
			return err
		}
		pause(ctx, 2*time.Second)
	}
	return nil
}

// watching is the stage of a watch that has lasted for watchProof. The name is its resource, and the version the number of storms before it.
const watching stage = "watching"

// watchProof is how long a watch must last to count. The API server accepts one whose version has expired, and then ends it.
const watchProof = 3 * time.Second

// observedTransport records an agent's traffic.
type observedTransport struct {
	agent *connectedAgent
	next  http.RoundTripper
}

func (t observedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	a := t.agent
	a.requests.Add(1)
	response, err := t.next.RoundTrip(request)
	switch {
	case err != nil:
	case response.StatusCode == http.StatusTooManyRequests:
		a.refused.Add(1)
	case response.StatusCode == http.StatusOK && request.URL.Query().Has("watch"):
		lasted := fact{stage: watching, cluster: a.cluster, name: path.Base(request.URL.Path), version: int(a.storms.Load())}
		response.Body = watchBody{response.Body, time.AfterFunc(watchProof, func() { a.line.see(lasted.name, lasted) })}
	}
	return response, err
}

// watchBody stops a timer when its watch ends.
type watchBody struct {
	io.ReadCloser
	proof *time.Timer
}

func (b watchBody) Close() error {
	b.proof.Stop()
	return b.ReadCloser.Close()
}
