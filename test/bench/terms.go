package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/features"
	"github.com/barkeep-dev/barkeep/test/bench/report"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

var termsMeasures = []measure[*termsFleet]{
	{"terms", "A Bar with another value on each cluster beside a plain one, and a closed window", (*termsFleet).measure},
}

const aboutTerms = "The hub's API server, etcd and the hub controller are real. " +
	"**The clusters and their agents are simulated:** each has a label value of its own, " +
	"and answers each new spec of a BarWork with one status write. Every cluster's value is checked after each change, " +
	"outside its time. Nothing is applied, and the baseline is not measured."

const (
	termsNamespace = metav1.NamespaceDefault
	// The Bar withVariable gives its pods the label storeLabel, and the Bar withLiteral gives them one text everywhere.
	withVariable, withLiteral = "till", "same"
	storeLabel                = "store-id"
)

// termsFleet is a hub with simulated clusters that each have their own value.
type termsFleet struct {
	*appFleet
	clusters []string
	agents   *simulatedAgents
	// beats renew the Leases at the interval.
	beats    *heartbeats
	interval time.Duration
	// line has the version of a BarWork's image as that of its facts.
	line *timeline
	// works holds each cluster's latest BarWork of the Bar withVariable.
	works sync.Map
	// versions has each Bar's latest.
	versions map[string]int
}

func newTermsFleet(fleet *appFleet, clusters int) *termsFleet {
	return &termsFleet{
		appFleet: fleet, line: newTimeline(), clusters: numbered("sim", clusters), versions: map[string]int{}, interval: heartbeatInterval,
	}
}

func storeOf(cluster string) string { return "store-" + cluster }

func (b *bench) runTerms(ctx context.Context) error {
	for _, m := range wanted(b.options, "", termsMeasures) {
		b.out.Table("Variables and windows", aboutTerms)
		err := b.onFleet(ctx, m.name, sandbox.Options{}, func(ctx context.Context, fleet *appFleet) error {
			f := newTermsFleet(fleet, b.termsClusters)
			return b.take(ctx, f.fleet, m.name, func(ctx context.Context) ([]report.Row, error) { return m.take(f, ctx) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *termsFleet) measure(ctx context.Context) (rows []report.Row, _ error) {
	if err := f.simulate(ctx, f.seeWork); err != nil {
		return nil, err
	}
	for _, part := range []func(context.Context) ([]report.Row, error){f.heap, f.edits, f.closedWindow} {
		more, err := part(ctx)
		if rows = append(rows, more...); err != nil {
			return rows, err
		}
	}
	return rows, nil
}

// simulate registers the clusters, and plays their agents until ctx ends. seeWork answers their BarWorks.
func (f *termsFleet) simulate(ctx context.Context, seeWork func(work *api.BarWork, gone bool)) error {
	f.progress("Registering %d clusters", len(f.clusters))
	f.agents = &simulatedAgents{hub: f.hub, responder: newResponder(ctx)}
	var err error
	f.beats, err = startHeartbeatsEvery(ctx, f.hub, f.interval)
	err = errors.Join(err,
		watch(ctx, f.hub, &api.BarWork{}, "", seeWork),
		watch(ctx, f.hub, &api.BarAgent{}, "", f.seeAgent),
		each(ctx, f.clusters, func(ctx context.Context, name string) error {
			return register(ctx, f.hub, name, map[string]string{storeLabel: storeOf(name)})
		}))
	if err != nil {
		return err
	}
	return f.line.await(ctx, time.Time{}, f.deadline, f.everywhere("", 0)...)
}

// everywhere returns the facts that every cluster has reported on a version of a Bar, or with no name its features.
func (f *termsFleet) everywhere(name string, version int) (facts []fact) {
	for _, cluster := range f.clusters {
		facts = append(facts, fact{stage: reported, cluster: cluster, name: name, version: version})
	}
	return facts
}

func (f *termsFleet) seeAgent(agent *api.BarAgent, _ bool) {
	if slices.Contains(agent.Status.Features, api.FeatureWindows) {
		f.line.see(agent.Name, fact{stage: reported, cluster: agent.Namespace})
		return
	}
	f.agents.responder.after(0, client.ObjectKeyFromObject(agent), func(ctx context.Context) error {
		return f.hub.Status().Patch(ctx, agent.DeepCopy(), mergePatch("status", api.BarAgentStatus{Features: features.All()}))
	})
}

func (f *termsFleet) seeWork(work *api.BarWork, gone bool) {
	if gone || len(work.Spec.Manifests) == 0 {
		return
	}
	seen := fact{stage: reported, cluster: work.Namespace, name: work.Spec.Source.Name}
	if seen.name == withVariable {
		f.works.Store(work.Namespace, work)
	}
	if work.Status.ObservedGeneration == work.Generation {
		seen.version = versionIn(work.Spec.Manifests[0].Raw)
	} else {
		f.agents.answerBarWork(work)
	}
	f.line.see(work.Name, seen)
}

// next returns a Bar's next version, with a variable or with a text of the same length in its place.
func (f *termsFleet) next(name string, variable bool) *api.Bar {
	f.versions[name]++
	bar := workload{name: name, version: f.versions[name], replicas: 1}.bar(termsNamespace)
	env := corev1.EnvVar{Name: "STORE", Value: storeOf(f.clusters[0])}
	if variable {
		bar.Spec.Variables, env.Value = []api.Variable{{Name: "store", Label: storeLabel}}, "${{ vars.store }}"
	}
	bar.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{env}
	return bar
}

func (f *termsFleet) put(ctx context.Context, bar *api.Bar) error {
	return f.hub.put(ctx, bar, mergePatch("spec", bar.Spec), f.versions[bar.Name] == 1)
}

// send gives a Bar another image, and returns how long it took until every cluster had reported on it.
// It returns when the hub is at rest again.
func (f *termsFleet) send(ctx context.Context, name string, variable bool) (report.Sample, error) {
	bar := f.next(name, variable)
	facts, start := f.everywhere(name, f.versions[name]), time.Now()
	if err := f.put(ctx, bar); err != nil {
		return report.Sample{}, err
	}
	if err := f.line.await(ctx, start, f.deadline, facts...); err != nil {
		return report.Sample{}, err
	}
	took := f.line.elapsed(ctx, start, f.deadline, facts...)
	err := f.rest(ctx, name, func(s *api.BarStatus) int32 { return min(s.Clusters.Ready, s.Clusters.Updated) })
	if err == nil && variable {
		err = f.checkValues()
	}
	return took, err
}

// rest waits until a count in a Bar's status has every cluster, and nothing has happened for a while.
func (f *termsFleet) rest(ctx context.Context, name string, count func(*api.BarStatus) int32) error {
	err := f.until(ctx, "the summary of Bar "+name, func(ctx context.Context) (bool, error) {
		bar := &api.Bar{}
		err := f.hub.Get(ctx, client.ObjectKey{Namespace: termsNamespace, Name: name}, bar)
		current := bar.Status.Clusters != nil && bar.Status.ObservedGeneration == bar.Generation
		return current && int(count(&bar.Status)) == len(f.clusters), err
	})
	return errors.Join(err, f.line.quiet(ctx, longRest, f.deadline))
}

// checkValues returns an error unless every cluster has been sent its own value.
func (f *termsFleet) checkValues() error {
	for _, cluster := range f.clusters {
		stored, _ := f.works.Load(cluster)
		work, _ := stored.(*api.BarWork)
		if work == nil || !bytes.Contains(work.Spec.Manifests[0].Raw, fmt.Appendf(nil, "%q", storeOf(cluster))) {
			return fmt.Errorf("%s has not been sent its own value", cluster)
		}
	}
	return nil
}

// heap compares the hub's with one Bar, before and after that uses the variable. Each reading follows two
// sends, so that the revision before the current one is of the same kind.
func (f *termsFleet) heap(ctx context.Context) ([]report.Row, error) {
	live := map[bool]report.Figure{}
	for _, variable := range []bool{false, true} {
		for range 2 {
			if _, err := f.send(ctx, withVariable, variable); err != nil {
				return nil, err
			}
		}
		memory, err := f.hubMemory(ctx)
		if err != nil {
			return nil, err
		}
		live[variable] = report.Of(memory.live)
	}
	return []report.Row{
		{Title: "Hub's live heap with a plain Bar", Unit: report.Bytes, Barkeep: live[false]},
		{Title: "The same once that Bar uses the variable", Unit: report.Bytes, Barkeep: live[true]},
		{Title: "The second heap over the first", Unit: "x", Barkeep: growth(live[false], live[true]), Max: new(1.2)},
	}, nil
}

// edits times the two Bars in turn, every other round in reverse order.
func (f *termsFleet) edits(ctx context.Context) ([]report.Row, error) {
	if _, err := f.send(ctx, withLiteral, false); err != nil {
		return nil, err
	}
	times, turns := map[string]report.Figure{}, []string{withVariable, withLiteral}
	for range f.termsRuns {
		for _, name := range turns {
			took, err := f.send(ctx, name, name == withVariable)
			if err != nil {
				return nil, err
			}
			times[name] = append(times[name], took)
		}
		slices.Reverse(turns)
	}
	f.finishProfiles()
	own, plain := times[withVariable], times[withLiteral]
	title := fmt.Sprintf("An edit to %d clusters with a value each, and reported by each", len(f.clusters))
	return []report.Row{
		{Title: title, Unit: report.Seconds, Barkeep: own},
		{Title: "An edit of a like Bar with no variable", Unit: report.Seconds, Barkeep: plain},
		{Title: "The first edit over the second", Unit: "x", Barkeep: growth(plain, own), Max: new(1.2)},
	}, nil
}

// closedWindow makes an edit that waits for a window, and counts the writes of one round of heartbeats.
func (f *termsFleet) closedWindow(ctx context.Context) ([]report.Row, error) {
	bar, edited := f.next(withVariable, true), time.Now()
	opening := edited.UTC().Add(12 * time.Hour).Format("15:04")
	bar.Spec.Windows = []api.Window{{Start: opening, Duration: metav1.Duration{Duration: time.Hour}}}
	if err := f.put(ctx, bar); err != nil {
		return nil, err
	}
	if err := f.rest(ctx, withVariable, func(s *api.BarStatus) int32 { return s.Clusters.AwaitingWindow }); err != nil {
		return nil, err
	}
	start := time.Now()
	pause(ctx, heartbeatInterval)
	writes, err := f.fleet.Hub.Writes(edited)
	var sent, beats, others []sandbox.Write
	for _, w := range writes {
		if w.Resource == "barworks" {
			sent = append(sent, w)
		}
		switch {
		case w.Time.Before(start):
		case w.Resource == "leases" && w.Name == api.HeartbeatLease:
			beats = append(beats, w)
		case w.Resource != "leases" && (w.Group == api.GroupVersion.Group || w.User == hubUser):
			others = append(others, w)
		}
	}
	f.progress("Writes of the waiting fleet: [%s]", tally(others))
	return []report.Row{
		countRow("Writes to BarWorks for an edit outside the window", len(sent), new(0.0)),
		countRow("Heartbeats in "+heartbeatInterval.String()+" while every cluster waits", len(beats), nil),
		countRow("Other writes meanwhile, but for Leases", len(others), new(0.0)),
	}, err
}
