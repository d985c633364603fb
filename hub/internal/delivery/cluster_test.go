package delivery_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/features"
)

// The images that do not simply run. A DaemonSet of the image nowhere matches no node.
const (
	crashes = "crashes"
	hangs   = "hangs"
	nowhere = "nowhere"
)

// cluster is a simulated cluster with its agent.
type cluster struct {
	name                string
	labels, annotations map[string]string
	// offline is true once the hub has noticed a partition, and cutOff from its start.
	offline, cutOff bool
	// oldAgent has no features, and full can start no pod.
	oldAgent, full bool
	heardAt        time.Time
	// returnedAt is when the hub last saw it come back. It is zero while it is offline.
	returnedAt time.Time
	// applied is the spec in force.
	applied api.WorkSpec
	// skew is how far the agent's clock is ahead, and ignoresWindows a bug to plant.
	skew           time.Duration
	ignoresWindows bool
	keyring
	sampler
	// link and nodes, if set, model its heartbeats and its pods in time. They stand in for offline and full.
	link  *link
	nodes *nodes
}

// join adds a cluster with the given labels, as key and value in turn.
func (f *fleet) join(labels ...string) *cluster {
	c := &cluster{name: fmt.Sprint("c", len(f.clusters)+1), labels: map[string]string{}, annotations: map[string]string{}}
	for i := 0; i < len(labels); i += 2 {
		c.labels[labels[i]] = labels[i+1]
	}
	if f.vault.inUse() {
		c.rotateKey()
	}
	f.clusters = append(f.clusters, c)
	return c
}

func (c *cluster) setOffline(offline bool) { c.offline, c.cutOff = offline, offline }

// describe returns the cluster as the hub sees it.
func (c *cluster) describe(now, calm time.Time) *targets.Cluster {
	if !c.cutOff {
		c.heardAt = now
		c.publish()
	}
	described := &targets.Cluster{Name: c.name, Labels: maps.Clone(c.labels), HasAddon: true, Connected: !c.offline}
	if c.offline {
		c.returnedAt = time.Time{}
	} else if c.returnedAt.IsZero() {
		c.returnedAt = now
	}
	described.Annotations, described.ConnectedSince = maps.Clone(c.annotations), c.returnedAt
	if !c.oldAgent {
		described.Features, described.Keys = features.All(), c.published
	}
	if c.offline {
		described.Reason, described.Message = api.ReasonAgentSilent, "not heard from"
	}
	if c.offline && now.Before(calm) {
		described.Reason = api.ReasonAwaitingHeartbeat
	}
	if c.link != nil {
		c.link.follow(c.cutOff, now, calm)
		c.heardAt = c.link.heard(calm)
		c.link.describe(described)
	}
	return described
}

// workload is what a BarWork asks to have running.
type workload struct {
	image string
	pods  int32
}

func (w workload) is(kind string) bool { return strings.HasPrefix(w.image, kind+":") }

// template is a pod template, whole and in the parts that the tests vary.
type template struct{ whole, image, store, stamp string }

type parsedWorkload struct {
	workload
	template template
}

// parsed holds each manifest's parsedWorkload, since the referee asks for it at every step.
var parsed sync.Map

func parse(spec *api.WorkSpec) parsedWorkload {
	if spec.State != api.StatePresent {
		return parsedWorkload{}
	}
	runsPods := func(m api.Manifest) bool { return bytes.Contains(m.Raw, []byte(`"containers"`)) }
	raw := spec.Manifests[slices.IndexFunc(spec.Manifests, runsPods)].Raw
	if known, found := parsed.Load(string(raw)); found {
		return known.(parsedWorkload)
	}
	var object struct {
		Kind string
		Spec struct {
			Replicas *int32
			Template corev1.PodTemplateSpec
		}
	}
	must(json.Unmarshal(raw, &object))
	pod := &object.Spec.Template
	w := workload{image: pod.Spec.Containers[0].Image, pods: ptr.Deref(object.Spec.Replicas, 1)}
	if object.Kind == string(api.DaemonSet) && w.is(nowhere) {
		w.pods = 0
	}
	whole, err := json.Marshal(pod)
	must(err)
	p := parsedWorkload{w, template{string(whole), w.image, pod.Annotations[store], pod.Annotations[api.AnnotationRestartedBy]}}
	parsed.Store(string(raw), p)
	return p
}

func workloadOf(spec *api.WorkSpec) workload { return parse(spec).workload }
func templateOf(spec *api.WorkSpec) template { return parse(spec).template }

// sent returns what a cluster was last sent, which is zero if it does not hold the Bar.
func (f *fleet) sent(c *cluster) workload {
	spec := f.server.specs[c.name]
	return workloadOf(&spec)
}

// act lets a cluster's agent take one step, and reports whether it had one to take.
func (f *fleet) act(c *cluster) bool {
	w := f.server.works[c.name]
	if w == nil {
		return false
	}
	f.server.struck.meet(partition, c.name, c.cutOff)
	if c.cutOff {
		return false
	}
	status := f.answer(c, w)
	status.Trial = c.follow(w, status.Outcome == api.OutcomeHealthy, f.now)
	f.server.struck.meet(sourceOutage, c.name, c.starved)
	if equality.Semantic.DeepEqual(status, w.Status) {
		return false
	}
	reported := *w
	reported.Status = status
	f.server.works[c.name] = &reported
	return true
}

// answer has an agent put its BarWork in force if it can, and returns its report.
func (f *fleet) answer(c *cluster, w *api.BarWork) api.WorkStatus {
	spec := f.server.specs[c.name]
	if c.tooLate(&spec, f.now) {
		return c.lateStatus(w)
	}
	if fault := c.receive(spec); fault != nil {
		return unreadable(w, fault)
	}
	if f.onStart != nil && c.changesPods(&spec) {
		f.onStart(c)
	}
	if c.applied.IssuedAt.Equal(&spec.IssuedAt) && w.Status.Hash == w.Spec.Hash {
		w = new(*w) // It has nothing new to apply, so its health stands.
		w.Status.ObservedGeneration = w.Generation
	}
	c.applied = spec
	if c.nodes != nil {
		return c.nodes.report(w, parse(&spec), f.now)
	}
	return c.nextStatus(w, workloadOf(&spec))
}

func (c *cluster) nextStatus(w *api.BarWork, run workload) api.WorkStatus {
	status := api.WorkStatus{ObservedGeneration: w.Generation, Hash: w.Spec.Hash, Pods: &api.PodCounts{Desired: run.pods}}
	if w.Status.SettledRevision == w.Spec.Revision {
		status.SettledRevision = w.Spec.Revision
	}
	switch {
	case w.Spec.State != api.StatePresent:
		status.Outcome = api.OutcomeRemoved
	case w.Status.ObservedGeneration != w.Generation, run.pods > 0 && run.is(hangs):
		status.Outcome, status.Reason = api.OutcomeProgressing, api.ReasonProgressing
	case run.pods > 0 && c.full:
		status.Outcome, status.Reason = api.OutcomeFailed, api.ReasonUnschedulable
	case run.pods > 0 && (run.is(crashes) || c.poisoned() || strings.HasPrefix(templateOf(&c.applied).store, poison)):
		status.Outcome, status.Reason = api.OutcomeFailed, api.ReasonCrashLoopBackOff
	default:
		status.Outcome, status.Reason, status.SettledRevision = api.OutcomeHealthy, api.ReasonHealthy, w.Spec.Revision
		status.Pods.Updated, status.Pods.Available = run.pods, run.pods
	}
	return status
}

// healthy reports whether a cluster's agent has said that it is healthy on what it was last sent.
func (f *fleet) healthy(c *cluster) bool {
	w := f.server.works[c.name]
	return w != nil && w.Status.ObservedGeneration == w.Generation && w.Status.Outcome == api.OutcomeHealthy
}

// step lets the hub and every agent act once, and reports whether any did.
func (f *fleet) step() bool {
	busy := f.reconcile(false)
	for _, c := range f.clusters {
		busy = f.act(c) || busy
	}
	return busy
}
