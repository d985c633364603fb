package faults

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/faults/proxy"
	"github.com/barkeep-dev/barkeep/test/sandbox/standin"
)

func addonOn(cluster string) *addonv1alpha1.ManagedClusterAddOn {
	return &addonv1alpha1.ManagedClusterAddOn{ObjectMeta: metav1.ObjectMeta{Namespace: cluster, Name: api.AddonName}}
}

func fromHook(r proxy.Request) bool { return strings.HasPrefix(r.Pod, "barkeep-pre-delete") }

// reinstall takes the addon off cluster2 and puts it back, with one Bar to be kept and one to be
// deleted. It returns the writes that the uninstall took.
func (e *env) reinstall(kept, deleted *tenant, meanwhile func()) (writes []proxy.Request) {
	e.t.Helper()
	e.settle(kept, deleted)
	untouched, began := kept.expectUntouched(), time.Now()
	e.Expect(hub.Client.Delete(e.ctx, addonOn(cluster2.Name))).To(Succeed())
	meanwhile()
	e.Eventually(hub.Client.Get).WithArguments(e.ctx, client.ObjectKeyFromObject(addonOn(cluster2.Name)), addonOn("")).
		Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	e.settle(kept, deleted)
	for _, r := range slices.Concat(faults.Writes(""), faults.Writes(kept.ns), faults.Writes(deleted.ns)) {
		if r.Time.After(began) && (r.Resource != "leases" || r.Verb == "delete") {
			writes = append(writes, r)
		}
	}
	struck := e.lift()
	e.t.Logf("The uninstall took %d writes and %d crashes", len(writes), len(struck))

	// The AppliedBar CRD went with the addon, and the recorder's watch with it.
	cluster2.Partition()
	e.Expect(cluster2.EnableAddon(e.ctx)).To(Succeed())
	e.Eventually(cluster2.Processes).Should(ContainElement(HaveField("Ready", true)))
	e.waitForRecorder()
	e.Expect(cluster2.Heal()).To(Succeed())
	kept.waitCounts(2, 0)
	deleted.waitCounts(2, 0)
	e.settle(kept, deleted)
	untouched(e)
	return writes
}

// An uninstall is the whole cluster's, so its crash points cannot run side by side. One run has
// them all: the process dies before each write, and on its next try after it.
func TestAnUninstallSurvivesACrashAtEveryWriteAndTheEvictionOfItsHook(t *testing.T) {
	e := beginFull(t)
	t.Cleanup(func() { e.Expect(cluster2.EnableAddon(e.ctx)).To(Succeed()) })
	kept, deleted := e.running(nil), e.newTenant("uninstallPolicy Delete")
	deleted.spec.UninstallPolicy = api.RemovalDelete
	deleted.apply()
	writes := e.reinstall(kept, deleted, func() {})

	// A write that was repeated, as on a cache that lagged, counts once: the next run need not repeat it.
	name := func(r proxy.Request) string {
		return fmt.Sprintf("%s for %q, by the hook: %t", r, r.Tenant, fromHook(r))
	}
	seen, certain := sets.New[string](), map[string]*proxy.Fault{}
	for _, write := range writes {
		if seen.Has(name(write)) {
			e.t.Logf("Repeated: %s", name(write))
			continue
		}
		seen.Insert(name(write))
		for _, kind := range []proxy.Kind{proxy.KillBefore, proxy.KillAfter} {
			f := e.inject(&proxy.Fault{Kind: kind, Match: func(r proxy.Request) bool { return r.Write && name(r) == name(write) }})
			// The garbage collector may get to the Lease and the RoleBinding first.
			if write.To == cluster2.Name || write.Verb == "delete" && write.Resource == "barworks" {
				certain[fmt.Sprint(kind, " ", name(write))] = f
			}
		}
	}
	e.reinstall(kept, deleted, func() {})
	for point, f := range certain {
		e.Expect(f.Struck()).NotTo(BeNil(), "never reached: %s", point)
	}

	figures.addPoints("An uninstall", len(certain))

	held := e.inject(&proxy.Fault{Kind: proxy.KillAfter, Shared: true, Match: calls(cluster2, "deployments", "delete")})
	e.reinstall(kept, deleted, func() {
		e.waitStruck(held)
		hook := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: standin.AddonNamespace, Name: held.Struck().Pod}}
		e.Expect(cluster2.Client.Delete(e.ctx, hook)).To(Succeed())
	})
}
