// Package supervisor keeps a sandbox running in a detached process, and sends it commands.
package supervisor

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// controlFile, in a sandbox's directory, holds its endpoint. The supervisor keeps it locked, so
// the lock tells whether one is alive however the last one ended.
const controlFile = "control.json"

// endpoint is where a supervisor takes commands, from those who can read its directory.
type endpoint struct {
	Address string `json:"address"`
	Token   string `json:"token"`
}

var errLocked = errors.New("locked")

// lock takes the control file, or returns errLocked if a supervisor holds it.
func lock(dir string, flag int) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(dir, controlFile), os.O_RDWR|flag, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errLocked
		}
		return nil, err
	}
	return file, nil
}

// Serve starts a fleet, calls ready, and takes commands until ctx ends or it is told to go down.
func Serve(ctx context.Context, opts sandbox.Options, ready func()) error {
	if err := sandbox.MarkDir(opts.Dir); err != nil {
		return err
	}
	control, err := lock(opts.Dir, os.O_CREATE)
	if errors.Is(err, errLocked) {
		return fmt.Errorf("a sandbox is already up in %s: stop it with `sandbox down --dir %[1]s`", opts.Dir)
	} else if err != nil {
		return err
	}
	defer func() { _ = control.Close() }()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	ctx, down := context.WithCancel(ctx)
	defer down()
	handler := &commands{token: rand.Text(), down: down, started: make(chan struct{})}
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()
	if err := errors.Join(control.Truncate(0), json.NewEncoder(control).Encode(endpoint{listener.Addr().String(), handler.token})); err != nil {
		return err
	}

	if handler.fleet, err = sandbox.Start(ctx, opts); err != nil {
		return err
	}
	defer handler.fleet.Close()
	close(handler.started)
	ready()
	<-ctx.Done()
	return nil
}

// commands serves POST /<verb>?cluster=<name>. The verb switch also takes program=<path>.
type commands struct {
	token   string
	down    func()
	started chan struct{}
	fleet   *sandbox.Fleet // Set once started is closed.
}

func (c *commands) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+c.token)) != 1 {
		http.Error(w, "wrong token", http.StatusUnauthorized)
		return
	}
	if err := c.do(r.Context(), r.URL.Path[1:], r.URL.Query()); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func (c *commands) do(ctx context.Context, verb string, query url.Values) error {
	if verb == "down" {
		c.down()
		return nil
	}
	select {
	case <-c.started:
	default:
		return errors.New("the sandbox is still starting")
	}
	name := query.Get("cluster")
	cluster := c.fleet.Cluster(name)
	if cluster == nil {
		var names []string
		for _, known := range c.fleet.Clusters() {
			names = append(names, known.Name)
		}
		return fmt.Errorf("there is no cluster %q: choose from %v", name, names)
	}
	switch verb {
	case "partition":
		cluster.Partition()
	case "heal":
		return cluster.Heal()
	case "restart":
		return cluster.RestartBarkeep(ctx)
	case "switch":
		return cluster.SwitchBarkeep(query.Get("program"))
	case "stop":
		cluster.StopBarkeep()
	case "start":
		return cluster.StartBarkeep()
	default:
		return fmt.Errorf("unknown command %q", verb)
	}
	return nil
}
