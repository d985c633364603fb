package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/barkeep-dev/barkeep/hub/dashboard"
	"github.com/barkeep-dev/barkeep/internal/daemon"
)

type dashboardServerOptions struct {
	daemon.Options
	address, oidcDir, tlsDir string
	sessionLifetime          time.Duration
}

func newDashboardServerCommand() *cobra.Command {
	var process processFlags
	var o dashboardServerOptions
	cmd := &cobra.Command{
		Use:   "dashboard-server",
		Short: "Run the hosted dashboard",
		Long: "Run the dashboard for a whole team. People sign in with OIDC or a Kubernetes token, and see and do what their own\n" +
			"rights allow. `barkeep install --dashboard` deploys it.",
		Example: `  # Run it from a workstation
  barkeep dashboard-server --kubeconfig hub.kubeconfig`,
		Args: cobra.NoArgs,
		// `barkeep install` runs this too, on the values of --dashboard-arg.
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if o.sessionLifetime < time.Second {
				return fmt.Errorf("--session-lifetime is %s: use 1s or more, such as 8h", o.sessionLifetime)
			}
			_, err := process.handler(cmd)
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, config, err := process.start(cmd)
			if err != nil {
				return err
			}
			return o.run(ctx, config)
		},
	}
	process.addTo(cmd, "barkeep-system")
	addListenFlags(cmd, &o.Options)
	flags := cmd.Flags()
	flags.StringVar(&o.address, "address", "127.0.0.1:8080", "Address for the dashboard")
	flags.StringVar(&o.oidcDir, "oidc-dir", "", "Folder with the files issuer, client-id, client-secret and url; without them, only tokens sign in")
	flags.StringVar(&o.tlsDir, "tls-dir", "", "Folder with tls.crt and tls.key; without them, it serves HTTP")
	flags.DurationVar(&o.sessionLifetime, "session-lifetime", 12*time.Hour, "How long someone stays signed in, at most")
	return cmd
}

func (o *dashboardServerOptions) run(ctx context.Context, config *rest.Config) error {
	collectSooner()
	options := dashboard.HostedOptions{SessionLifetime: o.sessionLifetime}
	if o.oidcDir != "" {
		options.OIDC = os.DirFS(o.oidcDir)
	}
	hosted, err := dashboard.NewHosted(ctx, config, options)
	if err != nil {
		return err
	}
	mgr, err := daemon.NewManager(config, o.Options, ctrl.Options{BaseContext: func() context.Context { return context.WithoutCancel(ctx) }})
	if err != nil {
		return err
	}
	listener, err := o.listen(mgr)
	if err != nil {
		return err
	}
	defer listener.Close()
	ctrl.LoggerFrom(ctx).Info("Serving the dashboard", "address", listener.Addr().String())
	hasRead := func(*http.Request) error {
		if !hosted.Ready() {
			return errors.New("the fleet has not been read yet")
		}
		return nil
	}
	if err := errors.Join(
		mgr.Add(manager.RunnableFunc(hosted.Watch)),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return hosted.Serve(ctx, listener) })),
		mgr.AddReadyzCheck("fleet", hasRead),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// listen opens the dashboard's address, with TLS if there is a certificate. The manager follows its renewals.
func (o *dashboardServerOptions) listen(mgr ctrl.Manager) (net.Listener, error) {
	certificate, key := filepath.Join(o.tlsDir, corev1.TLSCertKey), filepath.Join(o.tlsDir, corev1.TLSPrivateKeyKey)
	if _, err := os.Stat(certificate); o.tlsDir == "" || errors.Is(err, fs.ErrNotExist) {
		return net.Listen("tcp", o.address)
	}
	renewals, err := certwatcher.New(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("--tls-dir: %w", err)
	}
	if err := mgr.Add(renewals); err != nil {
		return nil, err
	}
	// A browser opens only six HTTP/1 connections to a server, and each page and log keeps one.
	return tls.Listen("tcp", o.address, &tls.Config{GetCertificate: renewals.GetCertificate, NextProtos: []string{"h2", "http/1.1"}})
}
