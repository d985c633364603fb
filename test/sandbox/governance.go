package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/yaml"

	"github.com/barkeep-dev/barkeep/test/sandbox/standin"
)

// GovernanceBinFromEnv returns the folder of the policy framework's programs and CRDs that tests are asked to use.
func GovernanceBinFromEnv() string { return os.Getenv("BARKEEP_GOVERNANCE_BIN") }

// StartPolicyFramework runs OCM's policy propagator from dir, and its two addons on some spokes, until the fleet
// ends. A partition cuts those off too. With no dir it runs the stand-in's propagator, and no addons.
func (f *Fleet) StartPolicyFramework(ctx context.Context, dir string, spokes ...*Cluster) error {
	if dir == "" {
		f.background("hub/propagator", func(ctx context.Context) error {
			wait.UntilWithContext(ctx, func(ctx context.Context) {
				_ = standin.Propagate(ctx, f.Hub.system.client) // The next pass tries again.
			}, 250*time.Millisecond)
			return nil
		})
		return f.Hub.install(ctx, standin.PolicyCRDs())
	}
	if err := f.Hub.installPolicyCRDs(ctx, dir, "policies", "placementbindings", "policysets", "policyautomations"); err != nil {
		return err
	}
	// Its webhook server cannot be bound to loopback.
	if err := f.Hub.startPolicyProgram(dir, "governance-policy-propagator", "", "--enable-webhooks=false"); err != nil {
		return err
	}
	for _, c := range spokes {
		if err := c.startPolicyAddons(ctx, dir); err != nil {
			return err
		}
	}
	return nil
}

// startPolicyAddons gives the addons a link to the hub that lasts until ctx ends.
func (c *Cluster) startPolicyAddons(ctx context.Context, dir string) error {
	const addon = "governance-policy-framework-addon"
	hub, hubKubeconfig := c.fleet.Hub, c.path(addon+"-hub.kubeconfig")
	config, err := hub.ConfigFor("system:"+addon, masters, systemGroup)
	if err != nil {
		return err
	}
	if config.Host, err = c.connect(ctx, addon, hub); err != nil {
		return err
	}
	if err := errors.Join(
		hub.WriteKubeconfig(hubKubeconfig, config),
		c.createNamespace(ctx, c.Name),
		c.installPolicyCRDs(ctx, dir, "policies", "configurationpolicies"),
	); err != nil {
		return err
	}
	return errors.Join(
		c.startPolicyProgram(dir, "config-policy-controller", c.Name, "controller", "--cluster-name="+c.Name, "--evaluation-backoff=1"),
		c.startPolicyProgram(dir, addon, c.Name,
			"--cluster-namespace="+c.Name, "--hub-cluster-configfile="+hubKubeconfig, "--disable-gatekeeper-sync"),
	)
}

func (c *Cluster) installPolicyCRDs(ctx context.Context, dir string, resources ...string) error {
	var crds []*unstructured.Unstructured
	for _, resource := range resources {
		path := filepath.Join(dir, standin.PolicyAPI.Group+"_"+resource+".yaml")
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		crd := &unstructured.Unstructured{}
		if err := yaml.Unmarshal(data, crd); err != nil {
			return fmt.Errorf("reading %s: %w", path, err)
		}
		crds = append(crds, crd)
	}
	return c.install(ctx, crds)
}

// startPolicyProgram runs a program as an administrator of this cluster, to watch one namespace or with none all.
func (c *Cluster) startPolicyProgram(dir, program, namespace string, args ...string) error {
	kubeconfig, err1 := c.systemKubeconfig(program)
	health, err2 := c.fleet.ports.Reserve()
	path, err3 := filepath.Abs(filepath.Join(dir, program))
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	// Without these addresses they serve on every interface.
	d := c.daemon(program, path, append(args, "--leader-elect=false", "--metrics-bind-address=0", "--health-probe-bind-address="+health)...)
	d.env = []string{"KUBECONFIG=" + kubeconfig, "WATCH_NAMESPACE=" + namespace, "OSDK_FORCE_RUN_MODE=local"}
	return d.start()
}
