// Package kubelet does the jobs of a node that kwok leaves to the sandbox: it runs Barkeep's own
// pods as local processes, holds back pods whose Secrets are missing, and serves the logs of all pods.
package kubelet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/barkeep-dev/barkeep/test/sandbox/internal/proc"
)

// Config is what a Kubelet needs from its cluster.
type Config struct {
	Client kubernetes.Interface
	Group  *proc.Group
	Ports  *proc.Ports
	// Binary stands for /barkeep, until SetBinary names another.
	Binary string
	// ExtraArgs are appended to the arguments of the subcommands "hub", "agent" and "dashboard-server".
	ExtraArgs        map[string][]string
	StateDir, LogDir string
	// Pprof makes the hub controller and the agent serve profiles.
	Pprof bool
	// Connect gives a pod its network until ctx ends. token is its ServiceAccount's.
	Connect func(ctx context.Context, pod *corev1.Pod, token string) (Network, error)
}

// Network is how a pod reaches API servers.
type Network struct {
	// Kubeconfig reaches the pod's own cluster as its ServiceAccount.
	Kubeconfig []byte
	// Redirects are pairs of a URL and what replaces it in the pod's mounted files.
	Redirects []string
}

// Process describes the process of a hub controller, agent or dashboard pod.
type Process struct {
	Namespace, Pod string
	// PID is 0 while the process is down.
	PID      int
	Ready    bool
	Restarts int
	// Binary is the program of the latest run.
	Binary string
	// LogPath holds the output of all of the pod's runs.
	LogPath string
	// The addresses are host:port, and outlast restarts. PprofAddress is served only under Config.Pprof.
	HealthAddress, MetricsAddress, PprofAddress string
	// Address is where a dashboard serves, on loopback. It is empty for the others.
	Address string
}

// Kubelet serves all nodes of one cluster.
type Kubelet struct {
	cfg                       Config
	pods, secrets, configMaps cache.SharedIndexInformer
	logs                      logStore
	held                      atomic.Bool
	binary                    atomic.Pointer[string]
	blocked                   sync.Map // The hosts of the registries that do not answer.

	mu      sync.Mutex
	workers map[types.UID]*worker
}

// New returns a Kubelet that does nothing until Run.
func New(cfg Config) *Kubelet {
	k := &Kubelet{
		cfg:        cfg,
		pods:       coreinformers.NewPodInformer(cfg.Client, "", 0, nil),
		secrets:    coreinformers.NewSecretInformer(cfg.Client, "", 0, nil),
		configMaps: coreinformers.NewConfigMapInformer(cfg.Client, "", 0, nil),
		workers:    map[types.UID]*worker{},
	}
	k.SetBinary(cfg.Binary)
	return k
}

// SetBinary sets the program that stands for /barkeep in the processes that start from now on.
func (k *Kubelet) SetBinary(path string) { k.binary.Store(&path) }

// RunsLocally reports whether a pod runs as a local process rather than being simulated.
func RunsLocally(pod *corev1.Pod) bool {
	command := pod.Spec.Containers[0].Command
	return len(command) > 0 && command[0] == "/barkeep"
}

// Run runs pods, and serves their logs on listener, until ctx ends.
func (k *Kubelet) Run(ctx context.Context, listener net.Listener) error {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	changed := func(obj any) {
		if pod, ok := obj.(*corev1.Pod); ok && RunsLocally(pod) && pod.Spec.NodeName != "" {
			k.admit(ctx, &tasks, pod)
		}
	}
	_, err := k.pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: changed, UpdateFunc: func(_, obj any) { changed(obj) }, DeleteFunc: k.forget,
	})
	if err != nil {
		return err
	}
	secretsChanged, err := k.watchSecretUsers()
	if err != nil {
		return err
	}
	tasks.Go(func() { k.gateOnSecrets(ctx, secretsChanged) })
	for _, informer := range []cache.SharedIndexInformer{k.pods, k.secrets, k.configMaps} {
		tasks.Go(func() { informer.RunWithContext(ctx) })
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", k.serveLogs)
	server := &http.Server{Handler: mux, ErrorLog: log.New(io.Discard, "", 0)}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return server.Serve(listener)
}

// admit starts a worker for a pod, or wakes the one that it has.
func (k *Kubelet) admit(ctx context.Context, tasks *sync.WaitGroup, pod *corev1.Pod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if w, ok := k.workers[pod.UID]; ok {
		w.wake()
		return
	}
	w := newWorker(k, pod)
	k.workers[pod.UID] = w
	tasks.Go(func() {
		w.run(ctx)
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.workers, pod.UID)
	})
}

func (k *Kubelet) forget(obj any) {
	if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
		obj = tombstone.Obj
	}
	if pod, ok := obj.(*corev1.Pod); ok {
		k.logs.drop(pod)
	}
}

// all returns the workers, in the order of their pods' names.
func (k *Kubelet) all() []*worker {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.SortedFunc(maps.Values(k.workers), func(a, b *worker) int { return cmp.Compare(a.pod.Name, b.pod.Name) })
}

// controllers returns the workers of the hub controller and agent pods.
func (k *Kubelet) controllers() []*worker {
	return slices.DeleteFunc(k.all(), func(w *worker) bool { return !w.isController() })
}

// Processes describes the hub controller and agent pods, in name order.
func (k *Kubelet) Processes() []Process {
	var processes []Process
	for _, w := range k.controllers() {
		processes = append(processes, w.describe())
	}
	return processes
}

// Dashboards describes the hosted dashboard's pods, in name order.
func (k *Kubelet) Dashboards() []Process {
	var processes []Process
	for _, w := range k.all() {
		if w.role == roleDashboard {
			processes = append(processes, w.describe())
		}
	}
	return processes
}

// Restart kills a pod's process with SIGKILL and starts it again at once.
func (k *Kubelet) Restart(pod string) error {
	for _, w := range k.all() {
		if w.pod.Name == pod {
			return w.restart()
		}
	}
	return fmt.Errorf("pod %s is not running", pod)
}

// Hold kills the hub controller and agent processes, and keeps them down until Release.
func (k *Kubelet) Hold() {
	k.held.Store(true)
	for _, w := range k.controllers() {
		w.kill()
	}
}

// Release starts the processes that Hold kept down.
func (k *Kubelet) Release() error {
	if !k.held.Swap(false) {
		return nil
	}
	var err error
	for _, w := range k.controllers() {
		err = errors.Join(err, w.resume())
	}
	return err
}

// cached looks an object up in an informer's store.
func cached[T any](informer cache.SharedIndexInformer, namespace, name string) (T, bool) {
	obj, _, _ := informer.GetStore().GetByKey(namespace + "/" + name)
	typed, ok := obj.(T)
	return typed, ok
}
