package kubelet

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// inherited are the only variables that a pod gets from the sandbox: those that instrument a Go program.
var inherited = []string{"GOCOVERDIR", "GORACE", "GODEBUG", "GOTRACEBACK"}

var reference = regexp.MustCompile(`\$\$|\$\([^)]+\)`)

// expand replaces $(NAME) as Kubernetes does: an unknown name stays, and $$ is a dollar sign.
func expand(s string, vars map[string]string) string {
	return reference.ReplaceAllStringFunc(s, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := vars[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}

// relocate moves a path under a mount, alone or as the value of --flag=, below root.
func relocate(s, root string, mounts []corev1.VolumeMount) string {
	flag, path := "", s
	if i := strings.Index(s, "="); i >= 0 && strings.HasPrefix(s, "-") {
		flag, path = s[:i+1], s[i+1:]
	}
	for _, mount := range mounts {
		if strings.HasPrefix(path+"/", filepath.Clean(mount.MountPath)+"/") {
			return flag + root + path
		}
	}
	return s
}

// The subcommands that are servers.
const roleHub, roleAgent, roleDashboard = "hub", "agent", "dashboard-server"

// role returns the subcommand of a container that is a server, else "".
func role(c *corev1.Container) string {
	args := slices.Concat(c.Command[1:], c.Args)
	if len(args) == 0 || !slices.Contains([]string{roleHub, roleAgent, roleDashboard}, args[0]) || slices.Contains(args, "pre-delete") {
		return ""
	}
	return args[0]
}

func (w *worker) kubeconfigPath() string { return filepath.Join(w.dir, "kubeconfig") }

// rootDir stands for the container's /.
func (w *worker) rootDir() string { return filepath.Join(w.dir, "root") }

// commandLine returns the container's arguments and environment, fitted to this machine.
func (w *worker) commandLine() (args, env []string, err error) {
	c := &w.pod.Spec.Containers[0]
	env = []string{"KUBECONFIG=" + w.kubeconfigPath(), "HOME=" + w.dir, "HOSTNAME=" + w.pod.Name}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	vars := map[string]string{}
	for _, v := range c.Env {
		value := expand(v.Value, vars)
		if v.ValueFrom != nil {
			if value, err = w.valueFrom(v.ValueFrom); err != nil {
				return nil, nil, fmt.Errorf("variable %s: %w", v.Name, err)
			}
		}
		vars[v.Name] = value
		env = append(env, v.Name+"="+relocate(value, w.rootDir(), c.VolumeMounts))
	}
	for _, arg := range slices.Concat(c.Command[1:], c.Args) {
		args = append(args, relocate(expand(arg, vars), w.rootDir(), c.VolumeMounts))
	}
	if w.role != "" {
		args = append(args, "--health-address="+w.health, "--metrics-address="+w.metrics)
		if w.kubelet.cfg.Pprof {
			args = append(args, "--pprof-address="+w.pprof)
		}
		args = append(args, w.kubelet.cfg.ExtraArgs[w.role]...)
	}
	if w.role == roleDashboard {
		args = append(args, "--address="+w.address) // The shipped one is not loopback.
	}
	return args, env, nil
}

func (w *worker) valueFrom(source *corev1.EnvVarSource) (string, error) {
	switch {
	case source.FieldRef != nil:
		value, ok := map[string]string{
			"metadata.name": w.pod.Name, "metadata.namespace": w.pod.Namespace, "metadata.uid": string(w.pod.UID),
			"spec.nodeName": w.pod.Spec.NodeName, "spec.serviceAccountName": w.pod.Spec.ServiceAccountName,
			"status.podIP": "127.0.0.1", "status.hostIP": "127.0.0.1",
		}[source.FieldRef.FieldPath]
		if ok {
			return value, nil
		}
	case source.ResourceFieldRef != nil && source.ResourceFieldRef.Resource == "limits.memory":
		limit := w.pod.Spec.Containers[0].Resources.Limits.Memory().Value()
		if limit == 0 {
			limit = 1 << 40 // The node's.
		}
		return strconv.FormatInt(limit/max(1, source.ResourceFieldRef.Divisor.Value()), 10), nil
	}
	return "", fmt.Errorf("the sandbox cannot supply %s", source)
}
