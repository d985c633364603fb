package main

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/barkeep-dev/barkeep/hub/install"
)

func TestInstallRefusesValuesThatWouldCrashTheDashboard(t *testing.T) {
	for arg, want := range map[string]string{"--session-lifetime=0": "1s or more", "--log-level=loud": "loud", "--log-format=xml": "xml"} {
		err := checkInstallArgs(install.Options{Dashboard: true, DashboardArgs: []string{arg}})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), arg)
	}
}
