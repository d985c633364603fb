package delivery_test

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// What stands among the reasons for things about gates that status has no word for.
const (
	rolledBackByCheck = "RolledBackByCheck"
	haltedWithoutData = "HaltedWithoutData"
	resendChecked     = "ResendChecked"
	uncheckedStage    = "UncheckedStage"
)

// useGates gives the history checks, and perhaps a dependency and a protected namespace.
func (s *simulation) useGates() {
	r, spec := s.rand, &s.bar.Spec
	s.gated, s.protected = true, r.IntN(3) == 0
	for spec.Rollout != nil && len(spec.Rollout.Stages) == 0 {
		spec.Rollout.Stages = s.randomPolicy().Stages
	}
	if spec.Rollout != nil {
		s.clusters[0].labels["ring"], s.clusters[0].labels["zone"] = "0", "a"
		for i := range spec.Rollout.Stages {
			if i == 0 || r.IntN(2) == 0 {
				spec.Rollout.Stages[i].Checks = s.randomChecks()
			}
		}
	}
	if r.IntN(3) > 0 {
		s.everywhere(s.addBar(database), healthyAt("1"))
		spec.DependsOn = []api.Dependency{{Name: database, Version: pick(r, "", "1")}}
	}
}

func (s *simulation) randomChecks() []api.Check {
	checks := make([]api.Check, 1+s.rand.IntN(2))
	for i := range checks {
		checks[i] = api.Check{
			Name: "errors-" + strconv.Itoa(i), Source: "prometheus", Query: fmt.Sprint("errors_", s.serial), Max: new(0.01),
			Samples: pick[int32](s.rand, 1, 2), Interval: &metav1.Duration{Duration: pick(s.rand, 10*time.Second, time.Minute, 8*time.Minute)},
		}
		if s.zone != "" && i == 1 {
			checks[i].Query += `{store="${{ vars.store }}"}`
		}
	}
	return checks
}

// upsetGates may begin a change, disturbs its checks, and may then leave them to themselves.
func (s *simulation) upsetGates() {
	r, c := s.rand, pick(s.rand, s.clusters[0], pick(s.rand, s.clusters...))
	s.serial++
	if s.others != nil && r.IntN(3) == 0 {
		s.upsetDependency(c)
		s.tryDependent()
		return
	}
	if r.IntN(2) == 0 {
		s.release()
		s.lull(s.now.Add(pick(r, time.Second, time.Second, 15*time.Second, deadline+time.Minute)))
	}
	s.disturbChecks(c)
	if r.IntN(2) == 0 {
		s.lull(s.now.Add(pick(r, time.Minute, deadline+2*time.Minute, 2*time.Hour)))
	}
}

// release changes the image, the Secret or both. Either may bring errors.
func (s *simulation) release() {
	r := s.rand
	rotates := s.vault.inUse() && r.IntN(2) == 0
	if rotates {
		s.vault.put(referenced, fmt.Sprint(pick(r, "", "", erring+"-"), referenced, ":", s.serial))
	}
	if !rotates || r.IntN(3) == 0 {
		s.edit(func(spec *api.BarSpec) { spec.Image = fmt.Sprint(pick(r, "app", "app", erring), ":", s.serial) })
	}
	s.notef("release: %s with %q", s.bar.Spec.Image, s.vault.value(referenced))
}

func (s *simulation) disturbChecks(c *cluster) {
	r, policy := s.rand, s.bar.Spec.Rollout
	switch n := r.IntN(10); {
	case n < 3:
		c.noData = pick(r, "", sourceDown, sourceEmpty)
		s.notef("the source of %s: %q", c.name, c.noData)
	case n < 5 && policy != nil && len(policy.Stages) > 0:
		i := r.IntN(len(policy.Stages))
		s.edit(func(*api.BarSpec) { policy.Stages[i].Checks = pick(r, nil, s.randomChecks(), s.randomChecks()) })
		s.notef("stage %d has %d new checks", i, len(policy.Stages[i].Checks))
	case n < 6:
		if c.sampling() {
			s.server.struck.add(agentRestart)
		}
		c.run = nil
		s.notef("the agent of %s restarts", c.name)
	case n < 7:
		s.request(api.AnnotationRetry, s.state().SpecRevision, "")
	case n < 8:
		s.upsetCluster(c)
	}
}

func (s *simulation) upsetDependency(c *cluster) {
	r, other := s.rand, s.others[database]
	if other == nil {
		other = s.addBar(database)
	}
	version := pick(r, "1", "1", "2")
	switch r.IntN(12) {
	case 0:
		delete(s.others, database)
	case 1:
		other.Spec.DependsOn = pick(r, nil, []api.Dependency{{Name: s.bar.Name}})
	case 2:
		other.DeletionTimestamp = pick(r, nil, new(metav1.NewTime(s.now)))
	case 3:
		delete(other.on, c.name)
	case 4, 5:
		s.edit(func(spec *api.BarSpec) {
			spec.Image, spec.DependsOn = fmt.Sprint("app:", s.serial), []api.Dependency{{Name: database, Version: pick(r, "", version, version)}}
		})
	case 6, 7:
		s.everywhere(other, healthyAt(version))
	default:
		outcome := pick(r, "", "", api.OutcomeHealthy, api.OutcomeProgressing, api.OutcomeFailed)
		other.on[c.name] = standing{version: version, outcome: outcome, ordered: r.IntN(6) == 0}
	}
	s.notef("%s needs %v, which exists %t, is deleted %t, needs %v and is %v", s.bar.Spec.Image, s.bar.Spec.DependsOn,
		s.others[database] != nil, other.DeletionTimestamp != nil, other.Spec.DependsOn, other.on)
}

// tryDependent asks for something that must wait for a dependency, or that must not.
func (s *simulation) tryDependent() {
	switch s.rand.IntN(4) {
	case 0:
		s.release()
	case 1:
		s.request(api.AnnotationUndo, s.state().SpecRevision, "")
	case 2:
		if s.bar.Spec.WorkloadKind == api.Deployment {
			s.edit(func(spec *api.BarSpec) { spec.Replicas = new(pick[int32](s.rand, 4, 5)) })
		}
	default:
		return
	}
	s.lull(s.now.Add(time.Second))
}

// mendGates brings back the data and the dependency, and retries a rollout that was halted meanwhile.
func (s *simulation) mendGates() error {
	s.notef("the gates are mended")
	for _, c := range s.clusters {
		c.noData = ""
	}
	for _, d := range s.bar.Spec.DependsOn {
		s.everywhere(s.addBar(d.Name), healthyAt(d.Version))
	}
	if err := s.settle(); err != nil || s.ready().Reason != api.ReasonHalted {
		return err
	}
	s.request(api.AnnotationRetry, s.state().Revision, "")
	return s.settle()
}

// noteGates notes the rare things that a history has come to.
func (s *simulation) noteGates() {
	state, ready := s.state(), s.ready()
	for reason, happened := range map[string]bool{
		rolledBackByCheck: ready.Reason == api.ReasonRolledBack && strings.Contains(ready.Message, "must be at most"),
		haltedWithoutData: ready.Reason == api.ReasonHalted && strings.Contains(ready.Message, "had no result"),
		resendChecked:     ready.Reason == api.ReasonChecking && state.Resend != nil,
		uncheckedStage:    state.UncheckedStage != "",
	} {
		if happened {
			s.reasons[reason] = true
		}
	}
}
