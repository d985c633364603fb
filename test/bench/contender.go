package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// role names a contender.
type role string

const (
	barkeep  role = "barkeep"
	baseline role = "baseline"
	peer     role = "peer"
	karmada  role = "karmada"
	floor    role = "floor"
)

// workload is one version of a Deployment. Every contender is given the same ones.
type workload struct {
	name     string
	version  int
	replicas int32
	// canary sends it to the first cluster only.
	canary bool
}

const (
	nameLabel = "app"
	image     = "example.com/app:"
)

// canaryLabels are on the first cluster, real or simulated.
var canaryLabels = map[string]string{"ring": "canary"}

var imageVersion = regexp.MustCompile(regexp.QuoteMeta(image) + `(\d+)`)

// versionIn returns the version of the workload whose image is named in some text, or 0.
func versionIn(text []byte) int {
	match := imageVersion.FindSubmatch(text)
	if match == nil {
		return 0
	}
	version, _ := strconv.Atoi(string(match[1]))
	return version
}

func versionOf(template *corev1.PodTemplateSpec) int {
	return versionIn([]byte(template.Spec.Containers[0].Image))
}

func (w workload) deployment(namespace string) *appsv1.Deployment {
	labels := map[string]string{nameLabel: w.name}
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: named(namespace, w.name),
		Spec: appsv1.DeploymentSpec{
			Replicas: &w.replicas,
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image + strconv.Itoa(w.version)}}},
			},
		},
	}
}

// driver is what differs between the contenders.
type driver interface {
	// put creates a workload at version 1, and otherwise edits it.
	put(ctx context.Context, w workload) error
	// remove begins to take a workload off every cluster.
	remove(ctx context.Context, w workload) error
}

// contender is one way to deliver workloads, and what has been seen of it.
type contender struct {
	driver
	*timeline
	role  role
	fleet *sandbox.Fleet
	// neighbours records the BarWorks of other namespaces.
	neighbours *timeline
	// namespace holds its workloads, on the hub and on the spokes.
	namespace string
	// group is the API group of its objects, and user is its hub controller.
	group, user string
	deadline    time.Duration
	hub         *access
	spokes      map[string]*access
	// clusters are the names of the fleet's clusters, real or simulated.
	clusters []string
	// agents is nil where the clusters are real.
	agents *simulatedAgents

	lock      sync.Mutex
	workloads map[string]workload
}

// newContender connects to a fleet and creates the namespace. The caller adds the driver.
func (b *bench) newContender(ctx context.Context, fleet *sandbox.Fleet, scheme *runtime.Scheme, r role, namespace string) (*contender, error) {
	c := &contender{
		timeline: newTimeline(), neighbours: newTimeline(), role: r, fleet: fleet, namespace: namespace, deadline: b.deadline,
		spokes: map[string]*access{}, workloads: map[string]workload{},
	}
	for _, cluster := range fleet.Clusters() {
		a, err := connect(cluster, scheme, b.deadline)
		if err == nil {
			err = a.createNamespace(ctx, namespace)
		}
		if err != nil {
			return nil, err
		}
		if cluster == fleet.Hub {
			c.hub = a
		} else {
			c.spokes[cluster.Name], c.clusters = a, append(c.clusters, cluster.Name)
		}
	}
	if len(fleet.Spokes) == 0 {
		c.agents = &simulatedAgents{hub: c.hub, responder: newResponder(ctx)}
	}
	return c, nil
}

// isBuild reports whether the contender is a build of Barkeep.
func (c *contender) isBuild() bool { return c.role == barkeep || c.role == baseline }

// watchSpokes records the Deployments and pods, and passes the Deployments on to also, unless it is nil.
func (c *contender) watchSpokes(ctx context.Context, also func(cluster string, d *appsv1.Deployment, gone bool)) error {
	var err error
	for cluster, spoke := range c.spokes {
		err = errors.Join(err, watch(ctx, spoke, &appsv1.Deployment{}, c.namespace, func(d *appsv1.Deployment, gone bool) {
			f := fact{stage: applied, cluster: cluster, name: d.Name}
			if !gone {
				f.version = versionOf(&d.Spec.Template)
			}
			c.see(d.Name, f)
			if also != nil {
				also(cluster, d, gone)
			}
		}), watch(ctx, spoke, &corev1.Pod{}, c.namespace, func(pod *corev1.Pod, _ bool) {
			ready := slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
				return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
			})
			c.see(pod.Name, fact{stage: podReady, cluster: cluster, name: pod.Labels[nameLabel], count: oneIf(ready)})
		}))
	}
	return err
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// latest returns a workload as it was last delivered, if it exists.
func (c *contender) latest(name string) (workload, bool) {
	c.lock.Lock()
	defer c.lock.Unlock()
	w, ok := c.workloads[name]
	return w, ok
}

// names returns those of the workloads that exist.
func (c *contender) names() []string {
	c.lock.Lock()
	defer c.lock.Unlock()
	return slices.Collect(maps.Keys(c.workloads))
}

// deliver creates a workload or makes its next version, and returns that and when the request began.
func (c *contender) deliver(ctx context.Context, w workload) (workload, time.Time, error) {
	c.lock.Lock()
	w.version = c.workloads[w.name].version + 1
	c.workloads[w.name] = w
	c.lock.Unlock()
	start := time.Now()
	if err := c.put(ctx, w); err != nil {
		return w, start, fmt.Errorf("%s: writing %s: %w", c.role, w.name, err)
	}
	return w, start, nil
}

// ensure creates those of some workloads that do not exist, and waits until all have settled.
func (c *contender) ensure(ctx context.Context, like workload, names ...string) error {
	err := each(ctx, names, func(ctx context.Context, name string) (err error) {
		if _, exists := c.latest(name); !exists {
			_, _, err = c.deliver(ctx, workload{name: name, replicas: like.replicas, canary: like.canary})
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.settle(ctx, shortRest, names...)
}

const (
	// shortRest outlasts the hub's gathering of reports, and keeps samples apart.
	shortRest = 300 * time.Millisecond
	// longRest also outlasts an agent's holding back of progress, so that no write is left to come.
	longRest = 1500 * time.Millisecond
)

// settle waits until workloads are healthy everywhere and nothing has happened for a while.
func (c *contender) settle(ctx context.Context, rest time.Duration, names ...string) error {
	facts := c.facts(reported, names...)
	if c.isBuild() {
		facts = append(facts, c.facts(summed, names...)...)
	}
	err := c.await(ctx, time.Time{}, c.deadline, facts...)
	if err == nil {
		err = c.quiet(ctx, rest, c.deadline)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.role, err)
	}
	return nil
}

func (c *contender) targets(w workload) []string {
	if w.canary {
		return c.clusters[:1]
	}
	return c.clusters
}

// facts returns what is true when the latest version of some workloads has passed a stage everywhere.
func (c *contender) facts(s stage, names ...string) []fact {
	var facts []fact
	for _, name := range names {
		w, _ := c.latest(name)
		if s == summed {
			facts = append(facts, fact{stage: s, name: name, version: w.version, count: len(c.targets(w))})
			continue
		}
		for _, cluster := range c.targets(w) {
			facts = append(facts, fact{stage: s, cluster: cluster, name: name, version: w.version, count: oneIf(s == reported)})
		}
	}
	return facts
}

// forget makes a workload unknown, and returns what it was.
func (c *contender) forget(name string) workload {
	c.lock.Lock()
	defer c.lock.Unlock()
	w := c.workloads[name]
	delete(c.workloads, name)
	return w
}

// clear removes workloads from real clusters, and waits until they are gone.
func (c *contender) clear(ctx context.Context, names []string) error {
	start := time.Now()
	var gone []fact
	for _, f := range c.facts(applied, names...) {
		f.version = 0
		gone = append(gone, f)
	}
	if err := each(ctx, names, func(ctx context.Context, name string) error { return c.remove(ctx, c.forget(name)) }); err != nil {
		return err
	}
	return errors.Join(c.await(ctx, start, c.deadline, gone...), c.quiet(ctx, longRest, c.deadline))
}

// deleteDeployment is drift. It returns when the request began.
func (c *contender) deleteDeployment(ctx context.Context, name string) (time.Time, error) {
	start := time.Now()
	return start, c.spokes[c.clusters[0]].Delete(ctx, &appsv1.Deployment{ObjectMeta: named(c.namespace, name)})
}

// writes returns the hub's write requests since a time that are the contender's, its user's and its
// agents', whether they succeeded or not. Leases and Karmada's cluster status are left out.
func (c *contender) writes(since time.Time) ([]sandbox.Write, error) {
	writes, err := c.hub.cluster.Writes(since)
	return slices.DeleteFunc(writes, func(w sandbox.Write) bool {
		if c.role == karmada { // It has the hub to itself.
			return w.Resource == "leases" || w.Resource == "clusters"
		}
		return w.Resource == "leases" || w.Group != c.group && w.User != c.user
	}), err
}

// finalWrites is writes, once there has been none for a while. Some, such as Events, reach no watch of the harness.
func (c *contender) finalWrites(ctx context.Context, since time.Time) (writes []sandbox.Write, err error) {
	expired := poll(ctx, c.deadline, "the last writes of "+string(c.role), func() bool {
		restStart := time.Now().Add(-longRest)
		writes, err = c.writes(since)
		if err != nil || !slices.ContainsFunc(writes, func(w sandbox.Write) bool { return w.Time.After(restStart) }) {
			return true
		}
		pause(ctx, longRest)
		return false
	})
	return writes, errors.Join(err, expired)
}

// agentOn returns the id of the process of the contender's agent on a spoke.
func (c *contender) agentOn(spoke *sandbox.Cluster) int {
	switch c.role {
	case peer:
		return spoke.WorkAgentPID()
	case karmada:
		return spoke.KarmadaAgentPID()
	default:
		return agentPID(spoke)
	}
}

// tally counts writes by kind, for whoever wants to save some.
func tally(writes []sandbox.Write) string {
	counts := map[string]int{}
	for _, w := range writes {
		counts[fmt.Sprintf("%s %s (%d)", w.Verb, path.Join(w.Resource, w.Subresource), w.Code)]++
	}
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[kind], kind))
	}
	return strings.Join(parts, ", ")
}
