//go:build upgrade

package upgrade

import (
	"strings"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/internal/harness"
)

// footprint is what an upgrade must leave as it is in one namespace.
type footprint struct {
	// Objects has the pods and Ingresses of each cluster, and the stored revisions, by place and name.
	Objects map[string]types.UID
	// Works is by cluster and name.
	Works map[string]sentWork
	// Rollouts is by Bar.
	Rollouts map[string]revisions
}

// sentWork has the generation too, so that a change which was taken back still shows.
type sentWork struct {
	UID        types.UID
	Generation int64
	Spec       api.WorkSpec
}

type revisions struct{ Spec, Target, LastGood, Blocked string }

func footprintOf(n harness.Tenant) footprint {
	n.T.Helper()
	f := footprint{Objects: map[string]types.UID{}, Works: map[string]sentWork{}, Rollouts: map[string]revisions{}}
	hub, inNamespace := n.Fleet.Hub.Client, client.InNamespace(n.NS)
	for _, c := range n.Fleet.Spokes {
		for _, pod := range n.Pods(c) {
			f.Objects[c.Name+"/pod/"+pod.Name] = pod.UID
		}
		var ingresses networkingv1.IngressList
		n.Expect(c.Client.List(n.Ctx, &ingresses, inNamespace)).To(Succeed())
		for _, ingress := range ingresses.Items {
			f.Objects[c.Name+"/ingress/"+ingress.Name] = ingress.UID
		}
	}
	var stored appsv1.ControllerRevisionList
	n.Expect(hub.List(n.Ctx, &stored, inNamespace)).To(Succeed())
	for _, revision := range stored.Items {
		f.Objects["hub/revision/"+revision.Name] = revision.UID
	}
	var works api.BarWorkList
	n.Expect(hub.List(n.Ctx, &works)).To(Succeed())
	for _, work := range works.Items {
		if strings.Contains(work.Name, "."+n.NS+".") {
			f.Works[work.Namespace+"/"+work.Name] = sentWork{work.UID, work.Generation, work.Spec}
		}
	}
	var bars api.BarList
	n.Expect(hub.List(n.Ctx, &bars, inNamespace)).To(Succeed())
	for _, bar := range bars.Items {
		r := bar.Status.Rollout
		f.Rollouts[bar.Name] = revisions{r.SpecRevision, r.Revision, r.LastGoodRevision, r.BlockedRevision}
	}
	return f
}

// expectIdleUntouched checks, for some time, that the idle tenant has what it had under the release.
func (u *upgrade) expectIdleUntouched(period time.Duration) {
	u.t.Helper()
	now := func() footprint { return footprintOf(u.idle) }
	u.Consistently(now, period, time.Second).Should(BeComparableTo(u.before))
	expectSettled(u.idle)
}
