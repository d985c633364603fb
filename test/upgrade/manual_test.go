//go:build upgrade

package upgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/barkeep-dev/barkeep/manifests"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
	"github.com/barkeep-dev/barkeep/test/manual"
)

const root, installPage = "../..", "docs/install.md"

// admin upgrades a fleet and goes back, with the commands of the install page.
type admin struct {
	*upgrade
	byChart bool
	// build is the one whose program is on the admin's PATH, and whose image the pods run.
	build string
}

func TestTheManualsStepsByCLI(t *testing.T) { followManual(t, false) }

func TestTheManualsStepsByChart(t *testing.T) { followManual(t, true) }

func followManual(t *testing.T, byChart bool) {
	a := &admin{upgrade: start(t), byChart: byChart}
	a.take(t, []step{
		{"the release is installed", a.setUpRelease},
		{"the release runs Bars and stops in mid-rollout", func() { a.runBars(a.idle) }},
		{"upgrading changes nothing", a.upgradeAll},
		{"the rollout that waited finishes", a.finishRollout},
		{"a tenant uses what is new", a.useNewFeatures},
		{"going back replaces only the pods that the manual names", a.goBack},
	})
}

// documented returns the first of the install page's commands that begins so.
func (a *admin) documented(prefix string) string {
	a.t.Helper()
	pages, err := manual.Read(root)
	a.Expect(err).NotTo(HaveOccurred())
	for _, page := range pages {
		for _, block := range page.Blocks {
			for _, command := range block.Commands {
				if page.Path == installPage && strings.HasPrefix(command.Text, prefix) {
					return strings.TrimSpace(command.Text)
				}
			}
		}
	}
	a.t.Fatalf("%s has no command that begins with %q", installPage, prefix)
	return ""
}

// shell runs a command that must succeed, in an empty home, and returns its output.
func (a *admin) shell(command string) string {
	a.t.Helper()
	home := a.t.TempDir()
	a.Expect(os.Symlink(a.build, filepath.Join(home, "barkeep"))).To(Succeed())
	cmd := a.busy.Command("bash", "-euo", "pipefail", "-c", command)
	cmd.Dir = home
	// Helm's own variables could name another cluster.
	cmd.Env = slices.DeleteFunc(cmd.Env, func(variable string) bool { return strings.HasPrefix(variable, "HELM_") })
	cmd.Env = append(cmd.Env, "PATH="+home+":"+absolute(a.t, root+"/bin")+":"+os.Getenv("PATH"),
		"HOME="+home, "XDG_CONFIG_HOME="+home, "XDG_CACHE_HOME="+home, "XDG_DATA_HOME="+home)
	r := a.busy.Run(cmd)
	a.Expect(r.Status).To(BeZero(), "%s: %s%s", command, r.Stdout, r.Stderr)
	return r.Stdout
}

// version returns the version that the build reports, and the release that it installs.
func (a *admin) version() (own, release string) {
	line := strings.TrimSpace(a.shell("barkeep version"))
	return strings.Fields(line)[1], line[strings.LastIndex(line, ":")+1:]
}

// deploy installs a build or upgrades to it, given the folder of its source. Both builds get the same flags.
func (a *admin) deploy(build, source string) {
	a.build = build
	for _, c := range a.fleet.Clusters() {
		a.Expect(c.UseBarkeep(build)).To(Succeed())
	}
	_, release := a.version()
	timers := harness.HubArgs(a.released, removalDelay)
	if !a.byChart {
		install := strings.ReplaceAll(a.documented("barkeep install --image"), manifests.Release, release)
		a.shell(install + " --hub-arg=" + strings.Join(timers, " --hub-arg="))
		return
	}
	chart := func(release string) string { return "barkeep-" + strings.TrimPrefix(release, "v") + ".tgz" }
	install := strings.ReplaceAll(a.documented("helm upgrade --install"), chart(manifests.Release), chart(release))
	a.shell(fmt.Sprintf("helm package %q; %s --set 'extraArgs={%s}'",
		absolute(a.t, source+"/charts/barkeep"), install, strings.Join(timers, ",")))
}

// waitVersions waits until the manual's command shows the build's version for every agent, and no other build runs.
func (a *admin) waitVersions() {
	own, _ := a.version()
	a.Eventually(func() []string { return strings.Fields(a.shell(a.documented("kubectl get leases"))) }).
		Should(HaveExactElements("CLUSTER", "VERSION", a.cluster1.Name, own, a.cluster2.Name, own))
	for _, c := range a.fleet.Clusters() {
		a.waitRunning(c, a.build)
	}
}

func (a *admin) setUpRelease() {
	a.deploy(a.released, filepath.Join(filepath.Dir(a.released), "src"))
	a.shell(a.documented("barkeep enable"))
	a.waitVersions()
}

func (a *admin) upgradeAll() {
	templates := func() []string { return strings.Fields(a.shell("kubectl get addontemplates -o name")) }
	old := templates()
	a.deploy(a.current, root)
	a.waitVersions()
	current := ContainSubstring("/barkeep-" + manifests.Release + "-")
	if a.byChart {
		a.Expect(templates()).To(ConsistOf(old[0], current), "a cluster that is late needs the old template for its hook")
	}

	// The repairs show that the new agents are at work, from records that the old ones wrote.
	for _, c := range a.fleet.Spokes {
		a.idle.ExpectRestored(c, &corev1.Service{ObjectMeta: a.idle.Meta("plain")})
	}
	// For three heartbeats a new leader acts on no timer.
	_, err := a.fleet.Leader(a.t.Context())
	a.Expect(err).NotTo(HaveOccurred())
	a.expectIdleUntouched(3*harness.Heartbeat + removalDelay)
}
