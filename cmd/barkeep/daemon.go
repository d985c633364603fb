package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/barkeep-dev/barkeep/internal/daemon"
	"github.com/barkeep-dev/barkeep/internal/version"
)

// processFlags are the flags of every command that runs in a pod.
type processFlags struct {
	kubeconfig, namespace, logLevel, logFormat string
}

func (f *processFlags) addTo(cmd *cobra.Command, namespace string) {
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "Path of this cluster's kubeconfig (default $KUBECONFIG, or the pod's ServiceAccount)")
	flags.StringVar(&f.namespace, "namespace", cmp.Or(os.Getenv("POD_NAMESPACE"), namespace), "Namespace that Barkeep is installed in ($POD_NAMESPACE)")
	flags.StringVar(&f.logLevel, "log-level", "info", "One of error, info, debug")
	flags.StringVar(&f.logFormat, "log-format", "text", "One of text, json")
}

// handler returns the log handler that the flags ask for.
func (f *processFlags) handler(cmd *cobra.Command) (slog.Handler, error) {
	// An empty level is what the AddOnTemplate renders when no AddOnDeploymentConfig sets one.
	level, ok := map[string]slog.Level{"error": slog.LevelError, "info": slog.LevelInfo, "": slog.LevelInfo, "debug": slog.LevelDebug}[f.logLevel]
	if !ok {
		return nil, fmt.Errorf("--log-level is %q: use error, info or debug", f.logLevel)
	}
	switch options := (&slog.HandlerOptions{Level: level}); f.logFormat {
	case "text":
		return slog.NewTextHandler(cmd.ErrOrStderr(), options), nil
	case "json":
		return slog.NewJSONHandler(cmd.ErrOrStderr(), options), nil
	}
	return nil, fmt.Errorf("--log-format is %q: use text or json", f.logFormat)
}

// start sets up logging, with keysAndValues on every line, and returns the cluster's client config.
func (f *processFlags) start(cmd *cobra.Command, keysAndValues ...any) (context.Context, *rest.Config, error) {
	handler, err := f.handler(cmd)
	if err != nil {
		return nil, nil, err
	}
	log := logr.FromSlogHandler(handler).WithValues(keysAndValues...)
	ctrl.SetLogger(log)
	klog.SetLogger(log)

	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, nil, fmt.Errorf("no cluster to connect to: run `%s` in a pod, or pass --kubeconfig", cmd.CommandPath())
	} else if err != nil {
		return nil, nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	config.QPS = -1 // The API server's priority and fairness does the limiting.
	log.Info("Starting", "command", cmd.CommandPath(), "version", version.Get())
	return ctrl.LoggerInto(cmd.Context(), log), config, nil
}

func addListenFlags(cmd *cobra.Command, o *daemon.Options) {
	flags := cmd.Flags()
	flags.StringVar(&o.HealthAddress, "health-address", "0", "Address for /healthz and /readyz, or 0 for none")
	flags.StringVar(&o.MetricsAddress, "metrics-address", "0", "Address for /metrics over HTTPS, or 0 for none")
	flags.StringVar(&o.PprofAddress, "pprof-address", "0", "Address for /debug/pprof, or 0 for none; it asks for no credentials, so use loopback")
}

func addDaemonFlags(cmd *cobra.Command, o *daemon.Options) {
	addListenFlags(cmd, o)
	cmd.Flags().IntVar(&o.Workers, "workers", 8, "How many of one namespace's Bars or Ingresses to reconcile at once")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if o.Workers < 1 || o.Workers > 256 {
			return fmt.Errorf("--workers is %d: use 1 to 256", o.Workers)
		}
		return nil
	}
}
