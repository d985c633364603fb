package main

import (
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

func TestFailingClustersComeWithOneForEachReasonFirst(t *testing.T) {
	g := NewWithT(t)
	rows := []fleet.Row{
		{Cluster: "healthy", Compliance: api.Compliant},
		{Cluster: "silent", Compliance: api.Unknown, Reason: api.ReasonAgentSilent},
		{Cluster: "waiting", Compliance: api.Pending, Reason: api.ReasonPinned},
		{Cluster: "crash1", Compliance: api.NonCompliant, Reason: api.ReasonCrashLoopBackOff},
		{Cluster: "crash2", Compliance: api.NonCompliant, Reason: api.ReasonCrashLoopBackOff},
		{Cluster: "pull1", Compliance: api.NonCompliant, Reason: api.ReasonImagePullBackOff},
		{Cluster: "pull2", Compliance: api.NonCompliant, Reason: api.ReasonImagePullBackOff},
	}
	g.Expect(failingClusters(&fleet.Bar{Rows: rows})).To(Equal([]string{"crash1", "pull1", "crash2", "pull2"}))
	g.Expect(failingClusters(&fleet.Bar{Rows: rows[:3]})).To(BeEmpty())
}
