package sandbox

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/test/sandbox/kubelet"
)

// Process describes the process of a hub controller, agent or dashboard pod.
type Process = kubelet.Process

// Processes returns Barkeep's long-running processes on this cluster: the hub controller's
// replicas on the hub, the agent on a spoke. The dashboard is not among them: see Fleet.Dashboard.
func (c *Cluster) Processes() []Process { return c.kubelet.Processes() }

// Leader returns the replica of the hub controller that holds the Lease, once one does.
func (f *Fleet) Leader(ctx context.Context) (Process, error) {
	var leader Process
	err := until(ctx, "a leader", func() error {
		var lease coordinationv1.Lease
		if err := f.Hub.system.client.Get(ctx, client.ObjectKey{Namespace: hubNamespace, Name: hubDeployment}, &lease); err != nil {
			return err
		}
		holder, replicas := ptr.Deref(lease.Spec.HolderIdentity, ""), f.Hub.Processes()
		i := slices.IndexFunc(replicas, func(p Process) bool { return p.Pod == holder })
		if i < 0 {
			return fmt.Errorf("the Lease is held by %q, which is no running pod", holder)
		}
		leader = replicas[i]
		return nil
	})
	return leader, err
}

// RestartBarkeep kills the cluster's agent, or on the hub the leading controller, with SIGKILL.
// It returns when the process has been started again, which is before it is ready.
func (c *Cluster) RestartBarkeep(ctx context.Context) error {
	processes := c.Processes()
	if len(processes) == 0 {
		return fmt.Errorf("no Barkeep pod runs on %s", c.Name)
	}
	if c.isHub() {
		leader, err := c.fleet.Leader(ctx)
		if err != nil {
			return err
		}
		processes = []Process{leader}
	}
	var err error
	for _, p := range processes {
		err = errors.Join(err, c.kubelet.Restart(p.Pod))
	}
	return err
}

// UseBarkeep has every Barkeep process that starts on this cluster from now on run another program.
// Running processes go on, so that an upgrade of their Deployment replaces them as it would in life.
func (c *Cluster) UseBarkeep(path string) error {
	program, err := findBarkeep(path)
	if err != nil {
		return err
	}
	c.kubelet.SetBinary(program)
	return nil
}

// SwitchBarkeep is UseBarkeep, and then kills the cluster's agent, or on the hub both controllers,
// with SIGKILL and starts them again. It does not wait for readiness. What is stopped stays stopped.
func (c *Cluster) SwitchBarkeep(path string) error {
	if err := c.UseBarkeep(path); err != nil {
		return err
	}
	var err error
	for _, p := range c.Processes() {
		err = errors.Join(err, c.kubelet.Restart(p.Pod))
	}
	return err
}

// RestartPod is RestartBarkeep for one of Barkeep's pods by name, which may be the pre-delete hook's or the dashboard's.
func (c *Cluster) RestartPod(name string) error { return c.kubelet.Restart(name) }

// BlockRegistry keeps Barkeep's new pods on this cluster from starting with an image of that registry.
func (c *Cluster) BlockRegistry(host string) { c.kubelet.BlockRegistry(host) }

// StopBarkeep kills the cluster's agent, or on the hub both controllers, with SIGKILL. They and
// their replacements stay down until StartBarkeep. The pre-delete hook and the dashboard still run.
func (c *Cluster) StopBarkeep() { c.kubelet.Hold() }

// StartBarkeep starts what StopBarkeep stopped. It does not wait for readiness.
func (c *Cluster) StartBarkeep() error { return c.kubelet.Release() }

// startKubelet creates the nodes, and starts what runs Barkeep's pods and serves logs for them.
func (c *Cluster) startKubelet(ctx context.Context) error {
	f := c.fleet
	config, err := c.ca.ServerTLS(tls.RequireAndVerifyClientCert)
	if err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	c.kubelet = kubelet.New(kubelet.Config{
		Client: c.system.clientset, Group: f.group, Ports: &f.ports,
		Binary:    cmp.Or(f.opts.BarkeepOn[c.Name], f.opts.Barkeep),
		ExtraArgs: map[string][]string{"hub": f.opts.HubArgs, "agent": f.opts.AgentArgs, "dashboard-server": f.opts.DashboardArgs},
		StateDir:  c.path("pods"), LogDir: filepath.Join(f.LogDir(), c.Name),
		Connect: c.connectPod, Pprof: f.opts.Measured,
	})
	f.background(c.Name+"/kubelet", func(ctx context.Context) error {
		return c.kubelet.Run(ctx, tls.NewListener(listener, config))
	})
	return c.createNodes(ctx, int32(listener.Addr().(*net.TCPAddr).Port))
}

func (c *Cluster) connectPod(ctx context.Context, pod *corev1.Pod, token string) (kubelet.Network, error) {
	local, err := c.connect(ctx, pod.Name, c)
	if err != nil {
		return kubelet.Network{}, err
	}
	var network kubelet.Network
	if network.Kubeconfig, err = c.kubeconfig(local, pod.Namespace, &clientcmdapi.AuthInfo{Token: token}); err != nil || c.isHub() {
		return network, err
	}
	hub, err := c.connect(ctx, pod.Name, c.fleet.Hub)
	network.Redirects = []string{c.fleet.Hub.Config.Host, hub}
	return network, err
}
