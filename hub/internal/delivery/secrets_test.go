package delivery_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/internal/envelope"
)

// unstarted returns a fleet of c1, the canary, c2 and c3, whose Bar reads a Secret with the value v1.
func unstarted(t *testing.T) (*fleet, Gomega) {
	f := newFleet(api.BarSpec{
		Image: "app:1", WorkloadKind: api.Deployment, ClusterSelector: &metav1.LabelSelector{},
		Rollout: &api.Rollout{
			MaxConcurrent: new(intstr.FromInt(1)), Stages: []api.Stage{{Name: "canary", ClusterSelector: *matching("ring", "0")}},
		},
	})
	readSecret(&f.bar.Spec)
	f.vault.put(referenced, "v1")
	f.join("ring", "0")
	f.join()
	f.join()
	return f, NewWithT(t)
}

// sealed is unstarted once it has settled. From then on the canary soaks for an hour.
func sealed(t *testing.T) (*fleet, Gomega) {
	f, g := unstarted(t)
	f.wait(time.Minute)
	f.edit(func(spec *api.BarSpec) { spec.Rollout.Stages[0].Soak = &metav1.Duration{Duration: time.Hour} })
	g.Expect(f.values(referenced)).To(Equal("v1 v1 v1"))
	g.Expect(f.ready().Status).To(Equal(metav1.ConditionTrue))
	return f, g
}

// values returns what each cluster's agent has of a Secret, with "-" for nothing.
func (f *fleet) values(name string) string {
	var all []string
	for _, c := range f.clusters {
		value, has := c.values[name]
		if !has {
			value = "-"
		}
		all = append(all, value)
	}
	return strings.Join(all, " ")
}

func (f *fleet) rotate(value string, changes ...func(*corev1.Secret)) {
	f.vault.put(referenced, value, changes...)
	f.wait(0)
}

func (f *fleet) reinstall(name string) {
	f.cluster(name).loseKeys()
	f.cluster(name).rotateKey()
}

func (f *fleet) list(names ...string) {
	f.edit(func(spec *api.BarSpec) {
		for _, name := range names {
			spec.Secrets = append(spec.Secrets, api.SecretRef{Name: name})
		}
	})
}

func (f *fleet) suspend() { f.edit(func(spec *api.BarSpec) { spec.Suspend = true }) }

func TestANewValueFollowsTheStagesAndIsNoRevision(t *testing.T) {
	f, g := sealed(t)
	revision, waiting := f.state().Revision, f.server.specs["c2"]
	f.rotate("v2")
	g.Expect(f.values(referenced)).To(Equal("v2 v1 v1"))
	g.Expect(f.server.specs["c2"]).To(Equal(waiting))
	g.Expect(f.bar.Status.Secrets).To(Equal([]api.SecretStatus{{
		Name: referenced, Version: f.vault.sources[referenced].Version, Current: 1, Lagging: 2, LaggingClusters: []string{"c2", "c3"},
	}}))

	f.edit(func(spec *api.BarSpec) { spec.Replicas = new(int32(4)) })
	f.wait(0)
	g.Expect(f.sent(f.cluster("c2")).pods).To(BeEquivalentTo(4))
	g.Expect(f.server.specs["c2"].Secrets).To(Equal(waiting.Secrets), "scaling copies the envelope")

	f.wait(time.Hour)
	g.Expect(f.values(referenced)).To(Equal("v2 v2 v2"))
	g.Expect(f.state().Revision).To(Equal(revision))
	g.Expect(f.server.history).To(HaveLen(1))
}

func TestWhereAValueGets(t *testing.T) {
	for name, tc := range map[string]struct {
		act          func(*fleet)
		want, reason string
	}{
		"a bad one halts": {func(f *fleet) { f.rotate("bad"); f.wait(2 * time.Hour) }, "bad v1 v1", api.ReasonHalted},
		"the next ends the halt": {
			func(f *fleet) { f.rotate("bad"); f.rotate("v3"); f.wait(time.Hour) }, "v3 v3 v3", api.ReasonHealthy,
		},
		"so does the old one": {
			func(f *fleet) { f.rotate("bad"); f.rotate("v1"); f.wait(time.Hour) }, "v1 v1 v1", api.ReasonHealthy,
		},
		"another starts the soak again": {
			func(f *fleet) { f.rotate("v2"); f.wait(50 * time.Minute); f.rotate("v3"); f.wait(50 * time.Minute) },
			"v3 v1 v1", api.ReasonSoaking,
		},
		"a source that is made again skips no soak": {
			func(f *fleet) { f.rotate("v2"); f.vault.remove(referenced); f.wait(time.Minute); f.rotate("v2") },
			"v2 v1 v1", api.ReasonSoaking,
		},
		"with no stages, everywhere": {
			func(f *fleet) { f.edit(func(spec *api.BarSpec) { spec.Rollout = nil }); f.rotate("v2") }, "v2 v2 v2", api.ReasonHealthy,
		},
		"an urgent one skips the stages": {func(f *fleet) { f.rotate("v2", urgently) }, "v2 v2 v2", api.ReasonHealthy},
		"an urgent one passes a stall": {
			func(f *fleet) { f.configLost = true; f.rotate("v2", urgently) }, "v2 v2 v2", api.ReasonConfigMapMissing,
		},
		"no other does":              {func(f *fleet) { f.configLost = true; f.rotate("v2") }, "v1 v1 v1", api.ReasonConfigMapMissing},
		"none passes suspend":        {func(f *fleet) { f.suspend(); f.rotate("v2", urgently) }, "v1 v1 v1", api.ReasonSuspended},
		"a cluster that joins":       {func(f *fleet) { f.rotate("v2"); f.join() }, "v2 v1 v1 v2", api.ReasonSoaking},
		"one that has lost its key":  {func(f *fleet) { f.rotate("v2"); f.reinstall("c3") }, "v2 v1 v2", api.ReasonSoaking},
		"not one that has a new key": {func(f *fleet) { f.rotate("v2"); f.cluster("c3").rotateKey() }, "v2 v1 v1", api.ReasonSoaking},
		"a canary that got it out of turn still halts it": {
			func(f *fleet) {
				f.reinstall("c1")
				f.cluster("c1").setOffline(true)
				f.rotate("bad")
				f.cluster("c1").setOffline(false)
			},
			"bad v1 v1", api.ReasonHalted,
		},
		"and still soaks it": {func(f *fleet) { f.reinstall("c1"); f.rotate("v2") }, "v2 v1 v1", api.ReasonSoaking},
		"a rollback leaves it, and it goes on by itself": {
			func(f *fleet) { f.vault.put(referenced, "v2"); f.ship(crashes + ":2"); f.wait(2 * time.Hour) },
			"v2 v2 v2", api.ReasonRolledBack,
		},
		"a rollback takes a bad one no further": {
			func(f *fleet) { f.vault.put(referenced, "bad"); f.ship("app:2"); f.wait(2 * time.Hour) }, "bad v1 v1", api.ReasonHalted,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := sealed(t)
			tc.act(f)
			f.wait(0)
			g.Expect(f.values(referenced)).To(Equal(tc.want))
			g.Expect(f.ready().Reason).To(Equal(tc.reason), f.ready().Message)
		})
	}
}

func TestAnUndoChangesNoValue(t *testing.T) {
	f, g := sealed(t)
	f.ship("app:2")
	f.wait(2 * time.Hour)
	f.rotate("v2")
	before := maps.Clone(f.server.specs)
	f.bar.Annotations[api.AnnotationUndo] = f.state().SpecRevision
	f.reconcile(false)
	g.Expect(f.images()).To(HaveEach("app:1"))
	for name, spec := range f.server.specs {
		g.Expect(spec.Secrets).To(ConsistOf(HaveField("Version", before[name].Secrets[0].Version)), name)
	}
}

func TestANewValueTriesAHaltedRevisionAgain(t *testing.T) {
	f, g := unstarted(t)
	f.rotate("bad")
	g.Expect(f.ready().Reason).To(Equal(api.ReasonHalted))
	f.rotate("bad too")
	g.Expect(f.values(referenced)).To(Equal("bad too - -"))
	g.Expect(f.ready().Reason).To(Equal(api.ReasonHalted))
	f.rotate("v2")
	g.Expect(f.values(referenced)).To(Equal("v2 v2 v2"))
	g.Expect(f.ready().Status).To(Equal(metav1.ConditionTrue))
}

func TestASecretThatCannotBeSentStallsTheBar(t *testing.T) {
	many := func(count, size int) func(*fleet) {
		return func(f *fleet) {
			for i := range count {
				f.vault.put(fmt.Sprint("s", i), strings.Repeat("x", size))
				f.list(fmt.Sprint("s", i))
			}
		}
	}
	token := func(s *corev1.Secret) { s.Type = corev1.SecretTypeServiceAccountToken }
	for name, tc := range map[string]struct {
		act             func(*fleet)
		reason, message string
	}{
		"missing":  {func(f *fleet) { f.list(listed) }, api.ReasonSecretMissing, "kubectl label secret token -n shop"},
		"disowned": {func(f *fleet) { f.list(listed); f.vault.put(listed, "x", disowned) }, api.ReasonSecretMissing, "Secret token"},
		"no grant": {
			func(f *fleet) { f.list(referenced); f.vault.revoked = true }, api.ReasonSecretsNotGranted, "db.*barkeep grant shop --secrets",
		},
		"a token":            {func(f *fleet) { f.vault.put(referenced, "x", token) }, api.ReasonSecretRefused, "Secret db is a ServiceAccount's"},
		"too large":          {many(1, envelope.MaxSize), api.ReasonSecretRefused, "Secret s0 is 257 KiB"},
		"too many":           {many(envelope.MaxPerWork, 1), api.ReasonSecretRefused, "has 65 Secrets"},
		"too large together": {many(3, 200<<10), api.ReasonSecretRefused, "s0.*split the Bar"},
		"over the budget": {
			func(f *fleet) {
				f.vault.put(referenced, strings.Repeat("x", 100<<10))
				f.tamper = func(s *delivery.Snapshot) { s.StorageBudget = 300 << 10 }
			}, api.ReasonStorageBudget, "over the budget",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, g := sealed(t)
			before := maps.Clone(f.server.specs)
			tc.act(f)
			f.ship("app:2")
			g.Expect(f.ready()).To(And(HaveField("Reason", tc.reason), HaveField("Message", MatchRegexp(tc.message))))
			g.Expect(delivery.StallOf(f.bar).Reason).To(Equal(tc.reason))
			g.Expect(f.server.specs).To(Equal(before))
		})
	}
}

func TestClustersKeepAValueWhoseSourceIsGone(t *testing.T) {
	for fix, lose := range map[string]func(*vault){
		"kubectl label secret db -n shop": func(v *vault) { v.remove(referenced) },
		"barkeep grant shop --secrets":    func(v *vault) { v.revoked = true },
	} {
		f, g := sealed(t)
		lose(&f.vault)
		f.ship("app:2")
		f.wait(2 * time.Hour)
		g.Expect(f.images()).To(HaveEach("app:2"))
		g.Expect(f.values(referenced)).To(Equal("v1 v1 v1"))
		g.Expect(f.bar.Status.Notices).To(ConsistOf(
			And(HaveField("Reason", api.ReasonSecretNotSent), HaveField("Message", ContainSubstring(fix)))))
	}
}

func TestADisownedSecretIsLeftToTheClusters(t *testing.T) {
	f, g := sealed(t)
	f.rotate("v2", disowned)
	g.Expect(f.server.specs).To(HaveEach(HaveField("Secrets", BeEmpty())))
	g.Expect(f.bar.Status).To(And(HaveField("Notices", BeEmpty()), HaveField("Secrets", BeEmpty())))

	f.rotate("v2")
	g.Expect(f.values(referenced)).To(Equal("v2 - -"), "it replaces the clusters' own, so it takes the stages")
}

func TestPodsThatWaitForAnUnlabelledSecretArePointedOut(t *testing.T) {
	f, g := unstarted(t)
	f.vault.remove(referenced)
	f.wait(0)
	g.Expect(f.bar.Status.Notices).To(BeEmpty())
	failed := *f.server.works["c1"]
	failed.Status.Outcome, failed.Status.Message = api.OutcomeFailed, `container web: secret "db" not found`
	f.server.works["c1"] = &failed
	f.reconcile(false)
	g.Expect(f.bar.Status.Notices).To(ConsistOf(HaveField("Message", MatchRegexp("pods may be waiting.*kubectl label secret db"))))
}

func TestAClusterThatCannotTakeASecretWaitsAndFailsNoRollout(t *testing.T) {
	for reason, hinder := range map[string]func(*cluster){
		api.ReasonAgentTooOld: func(c *cluster) { c.oldAgent = true },
		api.ReasonAwaitingKey: (*cluster).loseKeys,
	} {
		f, g := unstarted(t)
		hinder(f.cluster("c2"))
		f.wait(2 * deadline)
		g.Expect(f.images()).To(Equal([]string{"app:1", "", "app:1"}))
		g.Expect(f.bar.Status.Problems).To(ConsistOf(And(HaveField("Reason", reason), HaveField("Clusters", ConsistOf("c2")))))
		g.Expect(f.bar.Status.Secrets).To(ConsistOf(HaveField("LaggingClusters", ConsistOf("c2"))))

		f.cluster("c2").oldAgent = false
		f.cluster("c2").rotateKey()
		f.wait(0)
		g.Expect(f.values(referenced)).To(Equal("v1 v1 v1"))
	}
}

func TestANewKeyGetsTheSameValueAtOnce(t *testing.T) {
	for name, hold := range map[string]func(*fleet){
		"settled":    func(*fleet) {},
		"suspended":  (*fleet).suspend,
		"stalled":    func(f *fleet) { f.configLost = true },
		"in rollout": func(f *fleet) { f.ship("app:2") },
	} {
		t.Run(name, func(t *testing.T) {
			f, g := sealed(t)
			hold(f)
			before := maps.Clone(f.server.specs)
			f.cluster("c2").rotateKey()
			f.wait(0)
			after := f.server.specs["c2"]
			g.Expect(after.Secrets).To(ConsistOf(
				And(HaveField("KeyID", f.cluster("c2").keys[0].Public.ID), HaveField("Version", before["c2"].Secrets[0].Version))))
			g.Expect(after.Manifests).To(Equal(before["c2"].Manifests))
			g.Expect(f.server.specs["c3"]).To(Equal(before["c3"]))
			g.Expect(f.healthy(f.cluster("c2"))).To(BeTrue())
		})
	}
}

func TestADamagedEnvelopeIsSealedAgainButNotAtOnce(t *testing.T) {
	f, g := sealed(t)
	c := f.cluster("c2")
	f.damage(c)
	f.wait(0)
	g.Expect(f.healthy(c)).To(BeTrue())

	f.damage(c)
	f.wait(29 * time.Second)
	g.Expect(f.bar.Status.Problems).To(ConsistOf(HaveField("Reason", api.ReasonSecretUnreadable)))
	g.Expect(f.bar.Status.Secrets).To(ConsistOf(HaveField("LaggingClusters", ConsistOf("c2"))))
	g.Expect(f.plan.Next()).To(Equal(f.now.Add(time.Second)))
	f.wait(time.Second)
	g.Expect(f.healthy(c)).To(BeTrue())
}

// Agents take the envelope that was sealed last, so a Bar that lags must not make its old value look new.
func TestABarThatLagsOnASharedSecretNeverSealsTheOldValueAgain(t *testing.T) {
	f, g := sealed(t)
	old := f.server.specs["c2"].Secrets
	f.rotate("v2")
	f.cluster("c2").rotateKey()
	f.edit(func(spec *api.BarSpec) { spec.Replicas = new(int32(3)) })
	f.restartHub()
	f.wait(10 * time.Minute)
	g.Expect(f.server.specs["c2"].Secrets).To(Equal(old))
	f.wait(2 * time.Hour)
	g.Expect(f.server.specs["c2"].Secrets[0].SealedAt.Time).To(BeTemporally(">", old[0].SealedAt.Time))
}

func certified(t *testing.T) (*fleet, Gomega) {
	f, g := sealed(t)
	f.vault.hasIngress = true
	f.vault.put(routed, "c1")
	f.wait(0)
	g.Expect(f.values(routed)).To(Equal("c1 c1 c1"), "an Ingress takes no turn, so neither does its first certificate")
	return f, g
}

func TestACertificateFollowsItsIngress(t *testing.T) {
	f, g := certified(t)
	f.vault.put(routed, "c2")
	f.wait(0)
	g.Expect(f.values(routed)).To(Equal("c2 c1 c1"))
	f.vault.hasIngress = false
	f.wait(0)
	g.Expect(f.values(routed)).To(Equal("- - -"))
	g.Expect(f.values(referenced)).To(Equal("v1 v1 v1"))
}

func TestAMistypedCertificateTakesNoneAway(t *testing.T) {
	f, g := certified(t)
	f.tamper = func(s *delivery.Snapshot) {
		for service := range s.Secrets.Certificates {
			s.Secrets.Certificates[service] = []string{"tsl"}
		}
	}
	f.wait(time.Minute)
	g.Expect(f.values(routed)).To(Equal("c1 c1 c1"))
	g.Expect(f.bar.Status.Notices).To(ConsistOf(HaveField("Message", MatchRegexp("earlier certificate.*Secret tsl"))))
}

func TestAnUrgentSecretIsPointedOut(t *testing.T) {
	f, g := sealed(t)
	f.rotate("v2", urgently)
	g.Expect(f.bar.Status.Notices).To(ConsistOf(HaveField("Reason", api.ReasonSecretUrgent)))

	f.bar.Status.Secrets, f.bar.Status.Notices = nil, nil
	f.reconcile(false)
	g.Expect(f.bar.Status.Notices).To(ConsistOf(HaveField("Reason", api.ReasonSecretUrgent)), "in the first pass after a hub error")
}

func TestASecretThatComesOrGoesEndsNoHalt(t *testing.T) {
	f, g := certified(t)
	f.rotate("bad")
	serial := f.bar.Status.Rollout.Serial
	f.vault.remove(routed)
	f.wait(time.Minute)
	f.vault.put(routed, "c1")
	f.wait(time.Minute)
	g.Expect(f.ready().Reason).To(Equal(api.ReasonHalted))
	g.Expect(f.bar.Status.Rollout.Serial).To(Equal(serial))
}

func TestAPlanThatKnowsNothingOfTheSecretsTakesNoneAway(t *testing.T) {
	f, g := certified(t)
	f.reinstall("c2")
	f.tamper = func(s *delivery.Snapshot) { s.Secrets = delivery.Secrets{} }
	g.Expect(delivery.New(f.snapshot()).Changes()).To(BeEmpty())
	f.ship("app:2")
	g.Expect(f.images()[0]).To(Equal("app:2"))
	g.Expect(f.values(routed)).To(Equal("c1 c1 c1"))
}

func TestAClusterWhoseEnvelopeCannotBeSealedAgainFailsNoRollout(t *testing.T) {
	f, g := certified(t)
	f.vault.remove(routed)
	f.reinstall("c2")
	f.ship("app:2")
	f.wait(2 * time.Hour)
	g.Expect(f.images()).To(Equal([]string{"app:2", "app:1", "app:2"}))
	g.Expect(f.bar.Status.Problems).To(ConsistOf(HaveField("Message", ContainSubstring("kubectl label secret tls"))))
	f.vault.put(routed, "c1")
	f.wait(0)
	g.Expect(f.images()).To(HaveEach("app:2"))
}
