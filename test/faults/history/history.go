// Package history records every change that concerns a Bar, on the hub and on each cluster, and
// checks the record against Barkeep's promises. The checks do no I/O, and use none of Barkeep's logic.
package history

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/faults/proxy"
)

// Hub is the Cluster of an event on the hub.
const Hub = "hub"

// History is all that has happened to one namespace. Unless it is of applications, it has one
// Bar at a time, which is a Deployment with one container and at most one synced ConfigMap.
// It may have one Secret, which its pods read, and whose value is a number that only grows.
type History struct {
	Namespace string
	// Applications is true if it has any number of Bars, with any objects, and at most one hub Ingress.
	Applications bool
	// Clusters holds each managed cluster's labels. Unbound names those in no set that is bound to the namespace.
	Clusters map[string]map[string]string
	Unbound  []string
	// Events are in the order in which they took effect.
	Events []Event
	// Writes are all that Barkeep's processes have attempted.
	Writes []proxy.Request
	// GoodSamples holds, for each image, the resourceVersion at which a check first got a good sample of it.
	GoodSamples map[string]int64
	// LastWrite is when Barkeep last tried to write anything, and End when the record ends.
	LastWrite, End time.Time
}

// Event is one change to one object.
type Event struct {
	// Version is the change's resourceVersion. A sandbox has one etcd, so it orders all clusters' events.
	Version int64
	Cluster string
	Object  client.Object
	// Gone is true if the object was deleted, and ByHand if a test made the change.
	Gone, ByHand bool
}

func (e Event) String() string {
	var detail string
	switch o := e.Object.(type) {
	case *api.Bar:
		detail = fmt.Sprintf("observed %d, %s, revision %s", o.Status.ObservedGeneration, o.Status.Summary, o.Status.Rollout.Revision)
		if o.Spec.Template != nil {
			detail = fmt.Sprintf("%v, %s", shapeAskedBy(o), detail)
		}
		if ready := meta.FindStatusCondition(o.Status.Conditions, api.ConditionReady); ready != nil {
			detail += ", " + ready.Reason + ": " + ready.Message
		}
	case *api.BarWork:
		detail = o.Namespace + ", " + describeWork(&o.Spec, &o.Status)
	case *api.AppliedBar:
		detail = describeWork(&o.Spec, &o.Status.WorkStatus)
	case *appsv1.Deployment:
		detail = fmt.Sprintf("%v %s, %d of %d available, rolled out: %t",
			podsOf(&o.Spec.Template), configOf(o), o.Status.AvailableReplicas, shapeOf(o).replicas, rolledOut(o))
	case *corev1.Secret:
		detail = fmt.Sprint("value ", valueOf(o))
	case *api.BarGrant:
		detail = string(levelOf(o))
	case *api.BarAgent:
		detail = fmt.Sprint(o.Namespace, ", ", o.Status.Features)
	case *appsv1.StatefulSet, *appsv1.DaemonSet, *batchv1.Job:
		detail = fmt.Sprintf("%s, healthy: %t", partOf(o).image, healthy(o))
	}
	for note, holds := range map[string]bool{" (gone)": e.Gone, " (by hand)": e.ByHand, " (terminating)": !e.Gone && e.Object.GetDeletionTimestamp() != nil} {
		if holds {
			detail += note
		}
	}
	return fmt.Sprintf("%d %s %s/%s #%d %s", e.Version, e.Cluster, kindOf(e.Object), e.Object.GetName(), e.Object.GetGeneration(), detail)
}

func describeWork(spec *api.WorkSpec, status *api.WorkStatus) string {
	sent := strings.TrimSpace(fmt.Sprint(spec.Revision, " ", podsIn(spec), " ", spec.Level))
	for _, e := range spec.Secrets {
		sent += fmt.Sprintf(" with %s %.6s for key %.6s", e.Name, e.Version, e.KeyID)
	}
	return fmt.Sprintf("%s %s, observed %d, %s: %s", spec.State, sent, status.ObservedGeneration, status.Reason, status.Message)
}

func kindOf(obj client.Object) string { return reflect.TypeOf(obj).Elem().Name() }

func (h *History) String() string {
	var b strings.Builder
	for _, e := range h.Events {
		fmt.Fprintln(&b, e)
	}
	return b.String()
}

// Check names one of the checks.
type Check string

// The checks. The first five hold at every moment, and the rest once a fleet has settled.
const (
	Deletion    Check = "nothing is deleted without an order"
	Truth       Check = "Ready is true"
	Restarts    Check = "pods change only for a new revision"
	Budgets     Check = "rollouts keep to their stages and budgets"
	Values      Check = "a Secret only moves on, and restarts pods only when it does"
	Leaks       Check = "nothing is left behind"
	Silence     Check = "a settled fleet is silent"
	Convergence Check = "every cluster gets what was asked for"
)

// The checks that hold at every moment for applications, besides Deletion and Truth.
const (
	Data  Check = "data is never deleted"
	Jobs  Check = "a Job's content never runs twice"
	Steps Check = "a later step never changes before the earlier ones are healthy"
)

// The checks of single features, which hold at every moment.
const (
	Holds     Check = "a change waits for its window, pin, dependency, checks and approval"
	Variables Check = "a cluster has only its own variables, and they only move on"
	Total     Check = "a spread Bar keeps its total"
)

// The checks that hold for every history. Repair holds in the end, on a cluster that is cut off.
const (
	Walls     Check = "nothing lands outside the granted namespace and sets"
	Secrecy   Check = "a Secret is readable only at its source and where it is sent"
	OldAgents Check = "an old agent is sent nothing that it cannot read"
	Repair    Check = "a cluster repairs itself"
)

// Violation is a check that has failed.
type Violation struct {
	Check  Check
	Detail string
}

func (v Violation) String() string { return fmt.Sprintf("NOT: %s: %s", v.Check, v.Detail) }

// A rule is shown each event with the state before it, and says what is wrong with it, if anything.
type rule func(*state, Event) string

// Broken returns the promises that were broken at any moment.
func (h *History) Broken() []Violation {
	judges := []judge{newWalls().see, judgeOldAgents}
	if h.Applications {
		judges = append(judges, (*applications).judge, newOrders().see, newHolds(h.GoodSamples).see, newPodChanges().see, totals{}.see)
	}
	s, found := h.replay(judges...)
	found = append(found, s.judgeWrites(h.Writes)...)
	if h.Applications {
		return found
	}
	return append(found, h.brokenByDeployment()...)
}

// brokenByDeployment applies the rules for a history of one Deployment.
func (h *History) brokenByDeployment() []Violation {
	checks := []Check{Deletion, Truth, Restarts, Budgets, Values}
	rules := []rule{newDeletions().see, newTruth().see, newRestarts().see, newBudgets().see, values{}.see}
	var found []Violation
	s := newState(h.Clusters)
	for _, e := range h.Events {
		for i, see := range rules {
			if wrong := see(s, e); wrong != "" {
				found = append(found, Violation{checks[i], fmt.Sprintf("%s, at %s", wrong, e)})
			}
		}
		s.apply(e)
	}
	return found
}

// ending is the state in which a history ends.
type ending interface {
	unconverged() []string
	leaks() []string
}

func (h *History) end() ending {
	if h.Applications {
		s, _ := h.replay()
		return s
	}
	s := newState(h.Clusters)
	for _, e := range h.Events {
		s.apply(e)
	}
	return s
}

// Unsettled returns how the end of the history falls short of a fleet that has done all that was
// asked, and has then been silent for a time.
func (h *History) Unsettled(quiet time.Duration) []Violation {
	s := h.end()
	var found []Violation
	for _, wrong := range s.unconverged() {
		found = append(found, Violation{Convergence, wrong})
	}
	for _, wrong := range s.leaks() {
		found = append(found, Violation{Leaks, wrong})
	}
	return append(found, h.Noisy(quiet)...)
}

// Noisy objects to a history in which Barkeep has written within some time of the end.
func (h *History) Noisy(quiet time.Duration) []Violation {
	if since := h.End.Sub(h.LastWrite); since < quiet {
		return []Violation{{Silence, fmt.Sprintf("Barkeep wrote %s before the end", since)}}
	}
	return nil
}
