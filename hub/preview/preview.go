// Package preview works out what applying Bars, ConfigMaps and Secrets would do to the clusters, with
// the hub's own plan. It changes nothing.
package preview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/work"
	"github.com/barkeep-dev/barkeep/hub/world"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/features"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// namespace is the Bars and labelled ConfigMaps of one namespace, by name.
type namespace struct {
	bars       map[string]*api.Bar
	configMaps map[string]corev1.ConfigMap
	// configMapsHidden is true if the user may not list ConfigMaps.
	configMapsHidden bool
}

func (n namespace) configs() []corev1.ConfigMap { return slices.Collect(maps.Values(n.configMaps)) }

// holders returns the Bars, in name order, that enforce each object on a cluster that no override matches.
func (n namespace) holders() map[api.ObjectRef][]string {
	all, configs := map[api.ObjectRef][]string{}, n.configs()
	for _, name := range slices.Sorted(maps.Keys(n.bars)) {
		bar := n.bars[name]
		if bar.DeletionTimestamp != nil || bar.Spec.RemediationAction == api.Inform {
			continue
		}
		objects, _ := render.Manifests(bar, render.NewRevision(&bar.Spec, configs), render.Variant{})
		for _, obj := range objects {
			all[obj.ObjectRef] = append(all[obj.ObjectRef], name)
		}
	}
	return all
}

type previewer struct {
	client  client.Client
	report  *Report
	notices sets.Set[string]
	budget  func() budget
	cluster string
	// chosenOnly is true if the preview is about no Bars but those among the objects.
	chosenOnly bool
	// works are those of the dependencies that have been read.
	works map[client.ObjectKey]work.Set
}

// Preview returns what applying the objects would do. Each must name its namespace.
func Preview(ctx context.Context, c client.Client, objects []input.Object) (*Report, error) {
	return ForCluster(ctx, c, objects, "")
}

// ForCluster is Preview for one cluster, or for all if that is "". For one it also has the Bars among the objects
// that would not change.
func ForCluster(ctx context.Context, c client.Client, objects []input.Object, cluster string) (*Report, error) {
	return Chosen(ctx, c, objects, fleet.Choice{}, cluster)
}

// Chosen is ForCluster for some of the Bars among the objects. The others are taken to stay as they are on the hub.
func Chosen(ctx context.Context, c client.Client, objects []input.Object, choice fleet.Choice, cluster string) (*Report, error) {
	objects, err := choose(objects, choice)
	if err != nil {
		return nil, err
	}
	p := &previewer{client: c, cluster: cluster, report: &Report{Bars: []Bar{}}, notices: sets.New[string]()}
	p.works, p.chosenOnly = map[client.ObjectKey]work.Set{}, !choice.All()
	p.budget = sync.OnceValue(func() budget { return readBudget(ctx, c) })
	byNamespace := map[string][]input.Object{}
	var others []string
	for _, obj := range objects {
		gvk := obj.GroupVersionKind()
		config := gvk.Group == "" && (gvk.Kind == kinds.ConfigMap || gvk.Kind == kinds.Secret)
		if config || isBar(obj) {
			byNamespace[obj.GetNamespace()] = append(byNamespace[obj.GetNamespace()], obj)
		} else {
			others = append(others, obj.String())
		}
	}
	if len(byNamespace) == 0 {
		return nil, fmt.Errorf("the input holds no Bar, ConfigMap or Secret, only %s: "+
			"make Bars with `barkeep convert`, or use `kubectl diff`", text.Names(others))
	} else if len(others) > 0 {
		p.notices.Insert(fmt.Sprintf("only Bars, ConfigMaps and Secrets are previewed: for %s use `kubectl diff`", text.Names(others)))
	}
	for _, name := range slices.Sorted(maps.Keys(byNamespace)) {
		if err := p.namespace(ctx, name, byNamespace[name]); err != nil {
			return nil, err
		}
	}
	p.report.Notices = sets.List(p.notices)
	return p.report, nil
}

// namespace previews each Bar whose spec, revision or Secrets the objects change.
func (p *previewer) namespace(ctx context.Context, name string, objects []input.Object) error {
	before, err := p.read(ctx, name)
	if err != nil {
		return err
	}
	after, secrets, err := p.apply(ctx, before, objects)
	if err != nil {
		return err
	}
	known, err := p.readSources(ctx, name, before, secrets)
	if err != nil {
		return err
	}
	used, holders := sets.New[string](), sync.OnceValue(after.holders)
	for _, barName := range slices.Sorted(maps.Keys(after.bars)) {
		e := &edit{before: before.bars[barName], after: after.bars[barName], configMaps: after.configs(), now: time.Now()}
		e.revision, e.sources = render.RevisionFor(&e.after.Spec, e.configMaps, e.known), known
		e.cluster = p.cluster
		e.heirs = func(ref api.ObjectRef) []string {
			return slices.DeleteFunc(slices.Clone(holders()[ref]), func(other string) bool { return other == barName })
		}
		used.Insert(slices.Collect(maps.Keys(e.revision.ConfigMaps))...)
		for _, source := range e.after.Spec.ResourcesFrom {
			used.Insert(source.ConfigMap)
		}
		if e.before != nil {
			e.earlier = render.RevisionFor(&e.before.Spec, before.configs(), e.known)
			e.same = canonical.Hash(e.before.Spec) == canonical.Hash(e.after.Spec) && e.earlier.Hash() == e.revision.Hash()
			e.same = e.same && len(e.requests()) == 0
		}
		given := slices.ContainsFunc(objects, func(obj input.Object) bool { return isBar(obj) && obj.GetName() == barName })
		asked := given && p.cluster != ""
		if e.same && !asked && !e.mayUseEdited() {
			continue
		}
		if p.chosenOnly && !given {
			p.notices.Insert(fmt.Sprintf("Bar %s/%s is not chosen, but may change with the input's ConfigMaps or Secrets", name, barName))
			continue
		}
		e.kin = after.kinOf(e.after)
		err := after.checkInputs(e)
		if err == nil {
			err = p.bar(ctx, e, asked)
		}
		if err != nil {
			return fmt.Errorf("in Bar %s/%s: %w", name, barName, err)
		}
	}
	if !p.chosenOnly { // Otherwise they may be for a Bar that was left out.
		p.noteIdle(objects, used, &known)
	}
	return nil
}

// checkInputs returns an error if a Bar may be rendered from ConfigMaps that the user may not read.
func (n namespace) checkInputs(e *edit) error {
	if !n.configMapsHidden {
		return nil
	}
	inputs := e.revision.Inputs()
	if e.earlier != nil {
		inputs = inputs.Union(e.earlier.Inputs())
	}
	if inputs.Len() == 0 {
		return nil
	}
	return fmt.Errorf("it refers to ConfigMap %s, and you may not list ConfigMaps: ask for the role view in its namespace",
		text.Names(sets.List(inputs)))
}

// noteIdle names the ConfigMaps and Secrets among the objects that go to no cluster.
func (p *previewer) noteIdle(objects []input.Object, usedConfigMaps sets.Set[string], known *sources) {
	for _, obj := range objects {
		idleSecret := obj.GetKind() == kinds.Secret && !known.before.Has(obj.GetName()) && !known.after.Has(obj.GetName())
		if idleSecret || obj.GetKind() == kinds.ConfigMap && !usedConfigMaps.Has(obj.GetName()) {
			p.notices.Insert(fmt.Sprintf("%s goes to no cluster: that takes the label %s=true and a Bar that refers to it", obj, api.LabelSync))
		}
	}
}

// apply returns a namespace as the objects would leave it. It leaves the Secrets among them to the caller.
func (p *previewer) apply(ctx context.Context, before namespace, objects []input.Object) (namespace, []input.Object, error) {
	after := namespace{maps.Clone(before.bars), maps.Clone(before.configMaps), before.configMapsHidden}
	var secrets []input.Object
	for _, obj := range objects {
		if obj.GetKind() == kinds.Secret {
			secrets = append(secrets, obj)
			continue
		}
		err := after.apply(ctx, p.client, obj)
		if apierrors.IsNotFound(err) && refused(err) == "namespaces" {
			command := api.GrantCommand(obj.GetNamespace(), "", api.LevelNone)
			return after, nil, obj.Errorf("%w: an administrator makes it with `%s`, or with the wider grant that `barkeep convert` names", err, command)
		} else if err != nil {
			return after, nil, obj.Errorf("%w", explainRefusal(obj, err))
		}
	}
	return after, secrets, nil
}

func (p *previewer) read(ctx context.Context, name string) (namespace, error) {
	n := namespace{bars: map[string]*api.Bar{}, configMaps: map[string]corev1.ConfigMap{}}
	var bars api.BarList
	if err := p.client.List(ctx, &bars, client.InNamespace(name)); apierrors.IsForbidden(err) {
		return n, fmt.Errorf("you may not read Bars in namespace %s: check --namespace, or ask for the role barkeep-edit: %w", name, err)
	} else if err != nil {
		return n, fmt.Errorf("listing Bars on the hub: %w", err)
	}
	for i := range bars.Items {
		n.bars[bars.Items[i].Name] = &bars.Items[i]
	}
	configMaps, err := world.ConfigMaps(ctx, p.client, name)
	if apierrors.IsForbidden(err) {
		n.configMapsHidden = true
		return n, nil
	}
	for _, cm := range configMaps {
		n.configMaps[cm.Name] = cm
	}
	return n, err
}

// bar completes an edit with as much of the hub as the user may read, and adds its preview
// if it changes anything or was asked for.
func (p *previewer) bar(ctx context.Context, e *edit, asked bool) error {
	const (
		noHistory = "a rollback is not taken into account"
		noWorld   = "clusters gained and lost are not shown, and changes are shown for each override in place of each cluster"
		noWorks   = "each cluster is taken to hold what the Bar now asks for"
	)
	var err error
	if e.history, err = revision.List(ctx, p.client, e.after); p.tolerate(err, noHistory) != nil {
		return err
	}
	if e.world, err = world.Read(ctx, p.client, e.after); p.tolerate(err, noWorld) != nil {
		return err
	}
	if e.world != nil {
		e.budget = p.budget()
		if err := p.features(ctx, e); err != nil {
			return err
		}
		if e.works, err = readWorks(ctx, p.client, e.after); p.tolerate(err, noWorks) != nil {
			return err
		}
		switch {
		case err == nil:
			err = p.readDependencyWorks(ctx, &e.kin)
		case e.before != nil:
			e.earlierWorld, err = world.Read(ctx, p.client, e.before)
		default:
			err = nil
		}
		if err != nil {
			return err
		}
	}
	e.revision = render.RevisionFor(&e.after.Spec, e.configMaps, e.known) // History and works may know it too.
	bar, err := e.preview()
	if asked || !e.same || bar.changesSecrets() {
		p.report.Bars = append(p.report.Bars, bar)
	}
	return err
}

// features fills in what the agents can read. An agent is never called too old unread.
func (p *previewer) features(ctx context.Context, e *edit) error {
	err := world.Features(ctx, p.client, e.world.Clusters)
	if err != nil {
		for _, c := range e.world.Clusters {
			c.Features = features.All()
		}
	}
	if meta.IsNoMatchError(err) || apierrors.IsForbidden(err) && !delivery.NeedsFeatures(e.after) {
		return nil // A hub of release 0.1 has no BarAgents.
	}
	return p.tolerate(err, "agents that are too old for the Bar are not shown")
}

// tolerate turns a refusal to read into a notice of what the preview lacks for it.
func (p *previewer) tolerate(err error, consequence string) error {
	if !apierrors.IsForbidden(err) {
		return err
	}
	p.notices.Insert(fmt.Sprintf("you may not read %s, so %s", cmp.Or(refused(err), "all of the hub"), consequence))
	return nil
}
