package harness

import (
	"bytes"
	"os"
	"os/exec"
)

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Command prepares a program to run as the hub's administrator.
func (n Tenant) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(n.Ctx, program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+n.Fleet.Hub.Kubeconfig, "KUBECACHEDIR="+n.T.TempDir())
	return cmd
}

// Run runs a command to its end.
func (n Tenant) Run(cmd *exec.Cmd) Result {
	n.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		n.T.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// MustRun runs a program in the namespace. It must succeed, and its output is returned.
func (n Tenant) MustRun(program string, args ...string) string {
	n.T.Helper()
	r := n.Run(n.Command(program, append(args, "--namespace", n.NS)...))
	if r.Status != 0 {
		n.T.Fatalf("%s %v exited with %d: %s%s", program, args, r.Status, r.Stdout, r.Stderr)
	}
	return r.Stdout
}
