package faults

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/faults/history"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

var termsLife = &life{
	title: "A variable, a restart, a window and a pin", agent: "cluster1", begin: (*env).newShop,
	steps: []*operation{
		{name: "change a variable", act: func(n *tenant) { n.changeVariable(cluster1) }},
		{name: "restart", act: (*tenant).requestRestart},
		{name: "release outside the window", waits: showing(api.ReasonAwaitingWindow), act: func(n *tenant) {
			n.setWindow(12 * time.Hour)
			n.release()
		}},
		{name: "open the window, with a cluster pinned", waits: showing(api.ReasonHealthy), act: func(n *tenant) {
			n.pin(cluster2.Name)
			n.setWindow(-time.Hour)
			n.release()
		}},
		{name: "unpin", act: func(n *tenant) { n.pin("") }},
	},
}

// withFeatures takes the synced ConfigMap out of a tenant's Bar, and has its history checked as one of applications.
func (n *tenant) withFeatures() *tenant {
	n.hasApplication, n.spec.Template.Spec.Volumes = true, nil
	return n
}

// newShop returns a tenant whose staged Bar has a variable, and a window that is open.
func (e *env) newShop(about string) *tenant {
	n := e.newTenant(about).withFeatures()
	n.spec.Variables = []api.Variable{{Name: "store", Annotation: n.variableKey(), Default: new(history.NoValue)}}
	n.spec.Template.Annotations = map[string]string{history.VariableKey: "${{ vars.store }}"}
	n.setWindow(-time.Hour)
	applyStaged(n)
	return n
}

func managedCluster(c *sandbox.Cluster) *clusterv1.ManagedCluster {
	return &clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: c.Name}}
}

func (n *tenant) variableKey() string { return "example.com/" + n.ns }

func (n *tenant) changeVariable(c *sandbox.Cluster) {
	n.edits++
	n.hasVariables = true
	n.annotate(managedCluster(c), n.variableKey(), fmt.Sprint(c.Name, ".", n.edits))
}

// dropVariables takes the tenant's values off the ManagedClusters, which all tenants share.
func (n *tenant) dropVariables() {
	if !n.hasVariables {
		return
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}}}`, n.variableKey()))
	for _, c := range fleet.Spokes {
		n.Expect(hub.Client.Patch(n.ctx, managedCluster(c), patch)).To(Succeed())
	}
}

func (n *tenant) requestRestart() {
	n.edits++
	n.annotate(n.bar(), api.AnnotationRestart, fmt.Sprint(n.edits))
}

// pin pins one cluster, or with "" none.
func (n *tenant) pin(cluster string) { n.annotate(n.bar(), api.AnnotationPin, cluster) }

// setWindow gives the next apply no freeze, and a window of three hours that opens so long from now.
func (n *tenant) setWindow(opensIn time.Duration) {
	start := time.Now().UTC().Add(opensIn).Format("15:04")
	n.spec.Windows, n.spec.Freezes = []api.Window{{Start: start, Duration: metav1.Duration{Duration: 3 * time.Hour}}}, nil
}

// setFreeze gives the next apply a freeze from yesterday to tomorrow.
func (n *tenant) setFreeze() {
	now := time.Now()
	n.spec.Freezes = []api.Freeze{{From: metav1.NewTime(now.AddDate(0, 0, -1)), Until: metav1.NewTime(now.AddDate(0, 0, 1))}}
}

func TestVariablesRestartsWindowsAndPinsSurviveACrashAtAnyWrite(t *testing.T) {
	beginFull(t).crashThroughout(termsLife)
}
