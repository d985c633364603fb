package faults

import (
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/faults/history"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// In these lives cluster2 is cut off from the hub for a time.

func cutOff(*env)      { cluster2.Partition() }
func reconnect(e *env) { e.Expect(cluster2.Heal()).To(Succeed()) }

var repairLife = &life{
	title: "Repair while cut off, and the report afterwards", agent: "cluster2",
	begin: func(e *env, about string) *tenant {
		n := e.newTenant(about)
		n.addSecret()
		n.apply()
		return n
	},
	steps: []*operation{
		{
			name: "repair", first: cutOff,
			act: func(n *tenant) {
				n.destroy(cluster2, n.secret())
				n.destroy(cluster2, n.service())
				n.drift(cluster2)
			},
			waits: func(h *history.History) []history.Violation {
				return append(h.Unrepaired(cluster2.Name), h.NotShowing("web", api.ReasonAgentSilent)...)
			},
		},
		{name: "reconnect", first: reconnect},
	},
}

var spreadLife = &life{
	title: "Spread replicas: drain, undrain, fail over, fail back", agent: "cluster1", begin: (*env).newSpread,
	steps: []*operation{
		{name: "drain", first: func(e *env) { e.drain(true) }},
		{name: "undrain", first: func(e *env) { e.drain(false) }},
		{name: "fail over", first: cutOff, waits: func(h *history.History) []history.Violation {
			return h.NotFailedOver("web", cluster1.Name)
		}},
		{name: "fail back", first: reconnect},
	},
}

// drift gives the Deployment on a cluster an image that no Bar has.
func (n *tenant) drift(c *sandbox.Cluster) {
	n.edits++
	n.edit(c, n.deployment(), `{"spec":{"template":{"spec":{"containers":[{"name":"web","image":"drift:`+strconv.Itoa(n.edits)+`"}]}}}}`)
}

// newSpread returns a tenant whose Bar has two replicas in all, and moves them as soon as it may.
func (e *env) newSpread(about string) *tenant {
	n := e.newTenant(about).withFeatures()
	soon := &metav1.Duration{Duration: 100 * time.Millisecond}
	n.spec.Replicas, n.spec.Spread = new(int32(2)), &api.Spread{FailoverAfter: soon, FailbackAfter: soon}
	n.apply()
	return n
}

// drain drains cluster2, or ends that. No tenant has settled until the recorder shows it.
func (e *env) drain(drained bool) {
	cluster := managedCluster(cluster2)
	e.tenants[0].annotate(cluster, api.AnnotationDrain, strconv.FormatBool(drained))
	for _, n := range e.tenants[1:] {
		n.awaitVersion(cluster)
	}
}

func TestRepairWithNoHubSurvivesACrashAtAnyWrite(t *testing.T) {
	beginFull(t).crashThroughout(repairLife)
}

func TestSpreadReplicasSurviveACrashAtAnyWrite(t *testing.T) {
	beginFull(t).crashThroughout(spreadLife)
}
