package main

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/hub/install"
)

func TestInstallRefusesArgumentsThatWouldCrashTheHub(t *testing.T) {
	g := NewWithT(t)
	g.Expect(checkInstallArgs(install.Options{HubArgs: []string{"--removal-delay=5m", "--log-format=json"}})).To(Succeed())
	for arg, want := range map[string]string{
		"--nope": "unknown flag", "stray": "stray", "--workers=0": "1 to 256", "--heartbeat-interval=1ms": "1s to 1h",
		"--removal-delay=-1s": "0s or more", "--log-level=loud": "loud", "--log-format=xml": "xml", "--governance": "install itself",
	} {
		g.Expect(checkInstallArgs(install.Options{HubArgs: []string{arg}})).To(MatchError(ContainSubstring(want)), arg)
	}
}

func TestInstallRefusesArgumentsThatNoDashboardWouldTake(t *testing.T) {
	g, good := NewWithT(t), []string{"--session-lifetime=8h"}
	g.Expect(checkInstallArgs(install.Options{Dashboard: true, DashboardArgs: good})).To(Succeed())
	g.Expect(checkInstallArgs(install.Options{DashboardArgs: good})).To(MatchError(ContainSubstring("needs --dashboard")))
	g.Expect(checkInstallArgs(install.Options{Dashboard: true, DashboardArgs: []string{"--workers=3"}})).
		To(MatchError(ContainSubstring("barkeep dashboard-server --help")))
}
