package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// DefaultStartTimeout leaves room for a small and busy machine.
const DefaultStartTimeout = 5 * time.Minute

// MaxClusters is the most managed clusters that a sandbox runs.
const MaxClusters = 50

// Options describe a fleet. Only Dir is required.
type Options struct {
	// Dir receives the kubeconfigs, logs and state. It must be empty, absent or an earlier sandbox's.
	Dir string
	// Clusters is the number of managed clusters. Zero gives a hub alone.
	Clusters int
	// BinDir holds what `make build tools` makes. Default: bin/ of the module around the working
	// directory. A program that is not there is taken from PATH.
	BinDir string
	// Barkeep is the program that Barkeep's pods run. Default: barkeep in BinDir.
	Barkeep string
	// BarkeepOn replaces Barkeep on some clusters. Its keys are HubName and the names of spokes.
	BarkeepOn map[string]string
	// OCMBin holds OCM's registration, work, placement and addon programs. Empty means the stand-in.
	OCMBin string
	// KarmadaBin makes the fleet Karmada's, with neither OCM nor Barkeep. It needs SkipInstall.
	// CheckKarmada says what the directory must hold.
	KarmadaBin string
	// KarmadaDefaultLimits leaves Karmada its default rate limits, which are otherwise lifted.
	KarmadaDefaultLimits bool
	// HubKubernetes and ClusterKubernetes name other releases of Kubernetes, such as 1.25.3, for the hub and
	// for the managed clusters. Default: what `make test` was asked for, or else the programs in BinDir.
	HubKubernetes, ClusterKubernetes string
	// Drivers says, by cluster name, how OCM identifies that cluster's agent. Default: DriverCSR.
	Drivers map[string]Driver
	// RealNodes replaces the simulated nodes. It needs SkipInstall, since only the caller has an image of Barkeep.
	RealNodes *RealNodes
	// SkipInstall leaves Barkeep out. Its pods still run if something installs it later.
	SkipInstall bool
	// SkipEnable installs Barkeep on the hub but creates no ManagedClusterAddOn.
	SkipEnable bool
	// Dashboard and Governance are as the flags of `barkeep install`. Fleet.Dashboard has the dashboard's address.
	Dashboard, Governance bool
	// HubArgs, AgentArgs and DashboardArgs follow the shipped arguments of `barkeep hub`, `agent` and `dashboard-server`.
	HubArgs, AgentArgs, DashboardArgs []string
	// AgentVariables are those of an AddOnDeploymentConfig, which becomes the default for all clusters.
	AgentVariables map[string]string
	// Intercept, if set, wraps the handler that carries the requests of one Barkeep process to one
	// API server. It is called once for each Route. Unset, bytes are forwarded unread.
	Intercept func(Route, http.Handler) http.Handler
	// Measured fits the fleet for benchmarks. Barkeep's pods serve profiles and reach the API servers
	// directly, as OCM's programs do, so Partition and Intercept have no effect. The hub's Writes
	// include OCM's.
	Measured bool
	// AuditReads has the API servers log every request of Barkeep's pods, for Cluster.Requests.
	AuditReads bool
	// WorkAgentArgs follow the arguments of real OCM's work agents.
	WorkAgentArgs []string
	// StartTimeout bounds Start. Default: DefaultStartTimeout.
	StartTimeout time.Duration
	// Progress receives a line for each step of Start.
	Progress io.Writer
}

// OCMBinFromEnv returns the OCMBin that `make test OCM_BIN=DIR` asks test suites to use.
func OCMBinFromEnv() string { return os.Getenv("BARKEEP_OCM_BIN") }

// complete fills in the defaults, and checks that everything a start needs is there.
func (o *Options) complete() error {
	if o.Dir == "" {
		return errors.New("a sandbox needs a directory")
	}
	if o.Clusters < 0 || o.Clusters > MaxClusters {
		return fmt.Errorf("cannot run %d clusters: choose from 0 to %d", o.Clusters, MaxClusters)
	}
	if o.RealNodes != nil && !o.SkipInstall {
		return errors.New("a sandbox cannot install Barkeep on real nodes: set SkipInstall, and install it with an image")
	}
	if o.SkipInstall && (o.Dashboard || o.Governance) {
		return errors.New("a bare sandbox installs nothing: start it without that option, and give the option to `barkeep install`")
	}
	if o.KarmadaBin != "" && (!o.SkipInstall || o.OCMBin != "") {
		return errors.New("a sandbox for Karmada runs neither Barkeep nor OCM: set SkipInstall, and leave OCMBin out")
	}
	o.BinDir = cmp.Or(o.BinDir, filepath.Join(moduleRoot(), "bin"))
	o.Barkeep = cmp.Or(o.Barkeep, filepath.Join(o.BinDir, "barkeep"))
	o.StartTimeout = cmp.Or(o.StartTimeout, DefaultStartTimeout)
	if o.Progress == nil {
		o.Progress = io.Discard
	}
	for _, path := range []*string{&o.Dir, &o.BinDir, &o.Barkeep, &o.OCMBin, &o.KarmadaBin} {
		if *path == "" {
			continue
		}
		abs, err := filepath.Abs(*path)
		if err != nil {
			return err
		}
		*path = abs
	}
	if err := o.completeBarkeepOn(); err != nil {
		return err
	}
	if err := o.completeKubernetes(); err != nil {
		return err
	}
	return o.checkPrograms()
}

// completeBarkeepOn replaces BarkeepOn with a copy whose paths are checked and absolute.
func (o *Options) completeBarkeepOn() error {
	names := []string{HubName}
	for i := range o.Clusters {
		names = append(names, spokeName(i))
	}
	programs := map[string]string{}
	for name, path := range o.BarkeepOn {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no cluster %q to run %s on: choose from %v", name, path, names)
		}
		program, err := findBarkeep(path)
		if err != nil {
			return err
		}
		programs[name] = program
	}
	o.BarkeepOn = programs
	return nil
}

// findBarkeep returns the absolute path of a build of barkeep.
func findBarkeep(path string) (string, error) {
	program, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if _, err := exec.LookPath(program); err != nil {
		return "", fmt.Errorf("%s is not a program: name a build of barkeep", program)
	}
	return program, nil
}

// spokeName returns the name of Fleet.Spokes[i].
func spokeName(i int) string { return fmt.Sprint("cluster", i+1) }

func (o *Options) checkPrograms() error {
	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kwok"} {
		if _, err := exec.LookPath(o.tool(name)); err != nil {
			return fmt.Errorf("%s is neither in %s nor on PATH: run `make tools`", name, o.BinDir)
		}
	}
	if _, err := exec.LookPath(o.Barkeep); err != nil && !o.SkipInstall {
		return fmt.Errorf("%s is not a program: run `make build`", o.Barkeep)
	}
	if o.KarmadaBin != "" {
		return CheckKarmada(o.KarmadaBin)
	}
	if o.OCMBin == "" {
		return nil
	}
	for _, name := range []string{"registration", "work", "placement", "addon"} {
		if _, err := exec.LookPath(filepath.Join(o.OCMBin, name)); err != nil {
			return fmt.Errorf("%s lacks OCM's program %q: it must hold registration, work, placement and addon", o.OCMBin, name)
		}
	}
	return nil
}

// tool returns a program's path in BinDir if it is there, else its name, for PATH to resolve.
func (o *Options) tool(name string) string {
	if path, err := exec.LookPath(filepath.Join(o.BinDir, name)); err == nil {
		return path
	}
	return name
}

func moduleRoot() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return "."
}
