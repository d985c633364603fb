package bar

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/internal/queue"
)

// dependsOnField is the index of Bars by the names of their dependencies.
const dependsOnField = "spec.dependsOn.name"

func dependencyNames(obj client.Object) []string {
	var names []string
	for _, d := range obj.(*api.Bar).Spec.DependsOn {
		names = append(names, d.Name)
	}
	return names
}

// readSiblings returns the other Bars that a plan must reckon with.
func (r *Reconciler) readSiblings(ctx context.Context, s *delivery.Snapshot) (delivery.Siblings, error) {
	siblings, err := r.dependenciesOf(ctx, s.Bar)
	if err != nil {
		return nil, err
	}
	others, err := r.dependentsOf(ctx, s.Bar.Namespace, s.Bar.Name)
	if err != nil {
		return nil, err
	}
	if len(others) > 0 && !s.HasDepartures() {
		others = nil
	}
	if s.Protected() && len(s.Secrets.Sources) > 0 {
		var bars api.BarList
		if err := r.Client.List(ctx, &bars, client.InNamespace(s.Bar.Namespace), client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing Bars: %w", err)
		}
		others = append(others, slices.DeleteFunc(bars.Items, func(other api.Bar) bool { return !delivery.GuardsSecrets(&other) })...)
	}
	return r.withWorks(ctx, s.Bar, siblings, others)
}

// readSiblingsOfDeleted is readSiblings for a Bar that is being deleted.
func (r *Reconciler) readSiblingsOfDeleted(ctx context.Context, bar *api.Bar) (delivery.Siblings, error) {
	dependents, err := r.dependentsOf(ctx, bar.Namespace, bar.Name)
	if err != nil || len(dependents) == 0 {
		return nil, err
	}
	siblings, err := r.dependenciesOf(ctx, bar)
	if err != nil {
		return nil, err
	}
	return r.withWorks(ctx, bar, siblings, dependents)
}

// withWorks adds some Bars to another's siblings, and reads the BarWorks of them all.
func (r *Reconciler) withWorks(ctx context.Context, bar *api.Bar, siblings delivery.Siblings, others []api.Bar) (delivery.Siblings, error) {
	for i := range others {
		siblings[others[i].Name] = &delivery.Sibling{Bar: &others[i]}
	}
	delete(siblings, bar.Name)
	for _, sibling := range siblings {
		var err error
		if sibling.Works, err = r.Works.List(ctx, sourceOf(sibling.Bar)); err != nil {
			return nil, err
		}
	}
	return siblings, nil
}

func (r *Reconciler) dependenciesOf(ctx context.Context, bar *api.Bar) (delivery.Siblings, error) {
	return delivery.Dependencies(bar, func(name string) (*api.Bar, error) {
		other := &api.Bar{}
		err := r.Client.Get(ctx, client.ObjectKey{Namespace: bar.Namespace, Name: name}, other, client.UnsafeDisableDeepCopy)
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
		return other, err
	})
}

func (r *Reconciler) dependentsOf(ctx context.Context, namespace, name string) ([]api.Bar, error) {
	var bars api.BarList
	err := r.Client.List(ctx, &bars, client.InNamespace(namespace), client.MatchingFields{dependsOnField: name}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, fmt.Errorf("listing the Bars that depend on %s: %w", name, err)
	}
	return bars.Items, nil
}

// allDependents returns the requests for the Bars that depend on one, directly or not.
func (r *Reconciler) allDependents(ctx context.Context, namespace, name string) []ctrl.Request {
	var requests []ctrl.Request
	for pending, seen := []string{name}, sets.New(name); len(pending) > 0; pending = pending[1:] {
		dependents, err := r.dependentsOf(ctx, namespace, pending[0])
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot list Bars")
		}
		for i := range dependents {
			if next := dependents[i].Name; !seen.Has(next) {
				seen.Insert(next)
				pending, requests = append(pending, next), append(requests, queue.For(namespace, next)...)
			}
		}
	}
	return requests
}

// barsAroundWork returns a BarWork's Bar, and the Bars that may be waiting for it.
func (r *Reconciler) barsAroundWork(ctx context.Context, obj client.Object) []ctrl.Request {
	work := obj.(*api.BarWork)
	source, requests := work.Spec.Source, barOfWork(ctx, obj)
	if source.Kind != api.SourceBar {
		return nil
	}
	for _, name := range r.mayBeFreed(ctx, work) {
		requests = append(requests, queue.For(source.Namespace, name)...)
	}
	if len(work.Spec.Secrets) > 0 {
		requests = append(requests, r.barsIfProtected(ctx, source.Namespace)...)
	}
	return append(requests, r.allDependents(ctx, source.Namespace, source.Name)...)
}

// mayBeFreed returns the dependencies of a work's Bar if the work may have stopped keeping them on its cluster.
func (r *Reconciler) mayBeFreed(ctx context.Context, work *api.BarWork) []string {
	if work.Spec.State == api.StatePresent && work.Spec.RemediationAction != api.Inform {
		return nil
	}
	// An order names them too, since it may outlast its Bar.
	names := strings.FieldsFunc(work.Annotations[api.AnnotationDependsOn], func(r rune) bool { return r == ',' })
	bar, key := &api.Bar{}, client.ObjectKey{Namespace: work.Spec.Source.Namespace, Name: work.Spec.Source.Name}
	if r.Client.Get(ctx, key, bar, client.UnsafeDisableDeepCopy) != nil {
		return names
	}
	return append(names, dependencyNames(bar)...)
}

// barsIfProtected returns a namespace's Bars if it is protected. There one may wait for another's Secret.
func (r *Reconciler) barsIfProtected(ctx context.Context, namespace string) []ctrl.Request {
	grant := &api.BarGrant{}
	if r.Client.Get(ctx, client.ObjectKey{Name: namespace}, grant, client.UnsafeDisableDeepCopy) != nil || !grant.Spec.Protect {
		return nil
	}
	return r.barsIn(ctx, namespace)
}

// barsAroundBar returns the Bars that depend on one, and those that it depends on.
func (r *Reconciler) barsAroundBar(ctx context.Context, bar client.Object) []ctrl.Request {
	requests := r.allDependents(ctx, bar.GetNamespace(), bar.GetName())
	for _, name := range dependencyNames(bar) {
		requests = append(requests, queue.For(bar.GetNamespace(), name)...)
	}
	return requests
}

func gatesChanged(before, after *api.Bar) bool {
	was, is := &before.Status, &after.Status
	return specChanged(before, after) || !slices.Equal(was.Rollout.ApprovedStages, is.Rollout.ApprovedStages) ||
		meta.IsStatusConditionTrue(was.Conditions, api.ConditionStalled) != meta.IsStatusConditionTrue(is.Conditions, api.ConditionStalled) ||
		!slices.EqualFunc(was.Secrets, is.Secrets, func(a, b api.SecretStatus) bool { return a.Version == b.Version })
}

// barsSharingSecrets returns the Bars that may be waiting for the approval of another's Secret.
func (r *Reconciler) barsSharingSecrets(ctx context.Context, bar client.Object) []ctrl.Request {
	if !delivery.GuardsSecrets(bar.(*api.Bar)) {
		return nil
	}
	return r.barsIfProtected(ctx, bar.GetNamespace())
}
