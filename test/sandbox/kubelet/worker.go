package kubelet

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/barkeep-dev/barkeep/test/sandbox/internal/proc"
)

const (
	// A process that keeps exiting waits twice as long each time, between these bounds.
	minBackoff, maxBackoff = 200 * time.Millisecond, 5 * time.Second
	// A pod is looked at more often while it is on its way up or down.
	busyPeriod, idlePeriod = 100 * time.Millisecond, 500 * time.Millisecond
)

// worker runs the first container of one pod.
type worker struct {
	kubelet *Kubelet
	pod     *corev1.Pod // As first seen: but for the image, what matters of a pod's spec is immutable.
	role    string      // Its subcommand, or "" for anything that is not a server.
	dir     string
	woken   chan struct{}

	// Only run's goroutine uses these.
	network *Network
	mounted map[string]map[string][]byte
	probes  probeState

	mu              sync.Mutex
	health, metrics string
	pprof, address  string
	prepared        bool
	waitingFor      string // Why it is not prepared.
	process         *proc.Process
	binary          string
	runs            int
	startedAt       metav1.Time
	ready           bool
	// exit is how the latest run ended, if it has; earlierExit is the run's before it.
	exit, earlierExit *corev1.ContainerStateTerminated
	unpulled          *corev1.ContainerStateWaiting // Set while its image cannot be pulled.
	backoff           time.Duration
	notBefore         time.Time
	killAt            time.Time // Set once the pod is being deleted.
}

func newWorker(k *Kubelet, pod *corev1.Pod) *worker {
	return &worker{
		kubelet: k, pod: pod, role: role(&pod.Spec.Containers[0]),
		dir:   filepath.Join(k.cfg.StateDir, string(pod.UID)),
		woken: make(chan struct{}, 1), mounted: map[string]map[string][]byte{},
	}
}

// isController reports whether the pod is the hub controller's or the agent's.
func (w *worker) isController() bool { return w.role == roleHub || w.role == roleAgent }

func (w *worker) wake() {
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

func (w *worker) logPath() string { return filepath.Join(w.kubelet.cfg.LogDir, w.pod.Name+".log") }

// run looks after the pod until it is gone.
func (w *worker) run(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer w.kill()
	var lastErr string
	for {
		pod, ok := cached[*corev1.Pod](w.kubelet.pods, w.pod.Namespace, w.pod.Name)
		if !ok || pod.UID != w.pod.UID {
			return
		}
		if err := w.sync(ctx, pod); err != nil && err.Error() != lastErr && ctx.Err() == nil {
			lastErr = err.Error()
			logr.FromContextOrDiscard(ctx).Error(err, "Cannot sync a pod", "pod", pod.Name)
		}
		period := busyPeriod
		if w.describe().Ready || pod.Status.Phase == corev1.PodSucceeded {
			period = idlePeriod
		}
		select {
		case <-ctx.Done():
			return
		case <-w.woken:
		case <-time.After(period):
		}
	}
}

func (w *worker) sync(ctx context.Context, pod *corev1.Pod) error {
	var err error
	if pod.DeletionTimestamp == nil {
		err = w.prepare(ctx)
	}
	w.mu.Lock()
	w.reap()
	w.pull(pod)
	switch {
	case pod.DeletionTimestamp != nil:
		w.terminate(time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second)
	case err != nil:
		w.waitingFor = err.Error()
	default:
		w.prepared = true
	}
	if !time.Now().Before(w.notBefore) {
		err = errors.Join(err, w.start())
	}
	w.mu.Unlock()
	w.probe(ctx)
	return errors.Join(err, w.report(ctx, pod))
}

// prepare connects the pod, once, and brings its mounted files up to date.
func (w *worker) prepare(ctx context.Context) error {
	if w.network == nil {
		if err := w.connect(ctx); err != nil {
			return err
		}
	}
	return w.mount()
}

func (w *worker) connect(ctx context.Context) error {
	cfg := w.kubelet.cfg
	request, err := cfg.Client.CoreV1().ServiceAccounts(w.pod.Namespace).CreateToken(ctx, w.pod.Spec.ServiceAccountName,
		&authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
			ExpirationSeconds: new(int64(360 * 24 * 3600)),
			BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: w.pod.Name, UID: w.pod.UID},
		}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	network, err := cfg.Connect(ctx, w.pod, request.Status.Token)
	if err != nil {
		return err
	}
	health, err1 := cfg.Ports.Reserve()
	metrics, err2 := cfg.Ports.Reserve()
	pprof, err3 := cfg.Ports.Reserve()
	address, err4 := w.reserveAddress()
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(w.dir, 0o700), os.WriteFile(w.kubeconfigPath(), network.Kubeconfig, 0o600)); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.network, w.health, w.metrics, w.pprof, w.address = &network, health, metrics, pprof, address
	return nil
}

// reserveAddress returns where a dashboard is to serve, or "" for another pod.
func (w *worker) reserveAddress() (string, error) {
	if w.role != roleDashboard {
		return "", nil
	}
	return w.kubelet.cfg.Ports.Reserve()
}

// finished reports whether the container will never run again. The caller holds mu.
func (w *worker) finished() bool {
	if w.process != nil {
		return false
	}
	if !w.killAt.IsZero() {
		return true
	}
	policy := w.pod.Spec.RestartPolicy
	return w.exit != nil && (policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure && w.exit.ExitCode == 0)
}

// start starts the process if it should be running and is not. The caller holds mu.
func (w *worker) start() error {
	if w.process != nil || !w.prepared || w.unpulled != nil || w.finished() || w.isController() && w.kubelet.held.Load() {
		return nil
	}
	args, env, err := w.commandLine()
	if err != nil {
		w.waitingFor = err.Error()
		return err
	}
	file, err := os.OpenFile(w.logPath(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	output := &lineWriter{file: file, log: w.kubelet.logs.of(w.pod, w.pod.Spec.Containers[0].Name), run: w.runs}
	cmd := exec.Command(*w.kubelet.binary.Load(), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.dir, env, output, output
	process, err := w.kubelet.cfg.Group.Start(cmd)
	if err != nil {
		w.waitingFor = err.Error()
		return errors.Join(err, file.Close())
	}
	w.process, w.startedAt, w.exit, w.earlierExit = process, metav1.Now().Rfc3339Copy(), nil, w.exit
	w.binary = cmd.Path
	w.runs++
	go func() {
		<-process.Done()
		output.close()
		w.wake()
	}()
	return nil
}

// reap records the end of the process, if it has ended. The caller holds mu.
func (w *worker) reap() {
	if w.process == nil || !w.process.Exited() {
		return
	}
	w.exit = &corev1.ContainerStateTerminated{
		ExitCode: int32(w.process.ExitCode()), Reason: "Error", StartedAt: w.startedAt, FinishedAt: metav1.Now().Rfc3339Copy(),
	}
	if w.exit.ExitCode == 0 {
		w.exit.Reason = "Completed"
	}
	if w.ready {
		w.backoff = 0
	}
	w.backoff = min(max(2*w.backoff, minBackoff), maxBackoff)
	w.process, w.ready, w.notBefore = nil, false, time.Now().Add(w.backoff)
}

// terminate sends SIGTERM, and SIGKILL once the grace period is over. The caller holds mu.
func (w *worker) terminate(grace time.Duration) {
	first := w.killAt.IsZero()
	if first {
		w.killAt = time.Now().Add(grace)
	}
	switch {
	case w.process == nil:
	case first:
		w.process.Terminate()
	case time.Now().After(w.killAt):
		w.process.Kill()
	}
}

func (w *worker) kill() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.process != nil {
		w.process.Kill()
		w.reap()
	}
}

// resume starts the process without waiting out its backoff.
func (w *worker) resume() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.wake()
	w.backoff = 0
	return w.start()
}

func (w *worker) restart() error {
	w.kill()
	return w.resume()
}

func (w *worker) describe() Process {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := Process{
		Namespace: w.pod.Namespace, Pod: w.pod.Name, Ready: w.ready, Restarts: max(0, w.runs-1), Binary: w.binary,
		LogPath: w.logPath(), HealthAddress: w.health, MetricsAddress: w.metrics, PprofAddress: w.pprof, Address: w.address,
	}
	if w.process != nil {
		p.PID = w.process.PID()
	}
	return p
}
