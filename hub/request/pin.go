package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/pins"
	"github.com/barkeep-dev/barkeep/hub/rollout"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Pinning is a change to a Bar's pins.
type Pinning struct {
	// edit returns the pins that a Bar is to have, and a sentence on the change.
	edit func(*api.Bar) ([]pins.Pin, string, error)
	// check, if set, refuses what only other objects on the hub show to be a mistake.
	check func(context.Context, client.Reader, client.ObjectKey) error
}

// Pin holds clusters on what they have until a time, or if that is zero until they are unpinned.
// It replaces the pins that those clusters have.
func Pin(clusters []string, reason string, until, now time.Time) (*Pinning, error) {
	clusters, reason = sets.List(sets.New(clusters...)), strings.TrimSpace(reason)
	switch {
	case len(clusters) == 0:
		return nil, errors.New("name the cluster to pin, as in --cluster shop-17")
	case reason == "":
		return nil, errors.New(`say why, for whoever finds the pin later, as in --reason "stock count"`)
	case len(reason) > pins.MaxReason:
		return nil, fmt.Errorf("the reason has %d bytes: shorten it to %d", len(reason), pins.MaxReason)
	case strings.ContainsFunc(reason, unreadable):
		return nil, fmt.Errorf("the reason %+q has a control character: type it as plain text", reason)
	case !until.IsZero() && !until.After(now):
		return nil, fmt.Errorf("the pin would end at %s, which has passed: give a later time", until.UTC().Format(time.RFC3339))
	case until.UTC().Year() > 9999:
		return nil, errors.New("the pin's end is too far off: for a pin with no end, give none")
	}
	for _, name := range clusters {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return nil, fmt.Errorf("%q is not the name of a cluster: `barkeep status` lists them", text.Clip(name, 64))
		}
	}
	pin := pins.Pin{Reason: reason, Until: until.UTC()}
	edit := func(bar *api.Bar) ([]pins.Pin, string, error) {
		all, err := holding(bar, now)
		if err != nil {
			return nil, "", err
		}
		all = without(all, clusters)
		for _, name := range clusters {
			pin.Cluster = name
			all = append(all, pin)
		}
		return all, fmt.Sprintf("%s %s", subject(clusters), pin), nil
	}
	check := func(ctx context.Context, c client.Reader, key client.ObjectKey) error {
		return checkClusters(ctx, c, key, clusters)
	}
	return &Pinning{edit: edit, check: check}, nil
}

// unreadable reports whether a character is one that YAML takes for no text, as after a wrong encoding.
func unreadable(r rune) bool { return r >= 0x7f && r <= 0x9f || r == 0xfffe || r == 0xffff }

// Unpin ends the pins on some clusters.
func Unpin(clusters []string, now time.Time) *Pinning {
	clusters = sets.List(sets.New(clusters...))
	return &Pinning{edit: func(bar *api.Bar) ([]pins.Pin, string, error) {
		all, err := holding(bar, now)
		if err != nil {
			return nil, "", err
		}
		if stray := sets.List(sets.New(clusters...).Delete(pinned(all)...)); len(stray) > 0 {
			return nil, "", fmt.Errorf("%s not pinned: `barkeep status %s` shows the pins", subject(stray), args(bar))
		}
		return without(all, clusters), subject(clusters) + " no longer pinned.", nil
	}}
}

// UnpinAll ends every pin. It also mends an annotation that cannot be read.
func UnpinAll(now time.Time) *Pinning {
	return &Pinning{edit: func(bar *api.Bar) ([]pins.Pin, string, error) {
		if all, _ := holding(bar, now); len(all) > 0 {
			return nil, subject(pinned(all)) + " no longer pinned.", nil
		}
		return nil, "No cluster is pinned.", nil
	}}
}

// Try returns the error that Send would meet in a Bar's own pins, and changes nothing.
func (p *Pinning) Try(bar *api.Bar) error {
	_, _, err := p.edit(bar)
	return err
}

// Send stores the pins and waits for the hub. It returns a sentence on what happened, and the Bar as it
// is then. ctx must have a deadline.
func (p *Pinning) Send(ctx context.Context, c client.Client, key client.ObjectKey) (string, *api.Bar, error) {
	seen := func(bar *api.Bar) bool { return rollout.SawPins(bar, &bar.Status.Rollout.RolloutState) }
	for first := true; ; first = false {
		before, err := Get(ctx, c, key)
		switch {
		case err != nil:
		case before.DeletionTimestamp != nil:
			err = errDeleting
		case first && p.check != nil:
			err = p.check(ctx, c, key)
		}
		if err != nil {
			return "", nil, err
		}
		all, sentence, err := p.edit(before)
		if err != nil {
			return "", nil, err
		}
		slices.SortFunc(all, func(a, b pins.Pin) int { return cmp.Compare(a.Cluster, b.Cluster) })
		// All pins share one annotation, so it is written only over the version that was read.
		value := pins.Format(all)
		bar, err := annotateAt(ctx, c, key, before.ResourceVersion, api.AnnotationPin, value, seen)
		if apierrors.IsConflict(err) {
			continue
		}
		if err == nil && value != before.Annotations[api.AnnotationPin] {
			bar = awaitBriefly(ctx, c, bar, func(after *api.Bar) bool { return pinsShown(after) == pinsShown(before) })
		}
		return sentence, bar, err
	}
}

// pinsShown returns what a Bar's status says of its pins, for comparing.
func pinsShown(bar *api.Bar) string {
	shown := fmt.Sprint(stallReason(bar), counts(bar).Pinned, UnusedPins(bar))
	for _, p := range bar.Status.Problems {
		if p.Reason == api.ReasonPinned {
			shown += fmt.Sprint(p.Message, p.Clusters)
		}
	}
	return shown
}

// UnusedPins returns the hub's notice about pins that name none of the Bar's clusters, or "".
func UnusedPins(bar *api.Bar) string {
	for _, notice := range bar.Status.Notices {
		if notice.Reason == api.ReasonPinUnused {
			return notice.Message
		}
	}
	return ""
}

// holding returns the pins that have not ended.
func holding(bar *api.Bar, now time.Time) ([]pins.Pin, error) {
	all, err := pins.Holding(bar, now)
	if err != nil {
		return nil, fmt.Errorf("%w; or run `barkeep rollout unpin %s --all`", err, args(bar))
	}
	return all, nil
}

func without(all []pins.Pin, clusters []string) []pins.Pin {
	return slices.DeleteFunc(all, func(pin pins.Pin) bool { return slices.Contains(clusters, pin.Cluster) })
}

func pinned(all []pins.Pin) (clusters []string) {
	for _, pin := range all {
		clusters = append(clusters, pin.Cluster)
	}
	return clusters
}

// subject begins a sentence about some clusters.
func subject(clusters []string) string {
	if len(clusters) == 1 {
		return "Cluster " + clusters[0] + " is"
	}
	return "Clusters " + text.Names(clusters) + " are"
}

// checkClusters refuses a cluster that does not exist or does not hold the Bar, if the user may read that.
func checkClusters(ctx context.Context, c client.Reader, bar client.ObjectKey, clusters []string) error {
	missing := func(kind schema.GroupVersionKind, key client.ObjectKey) bool {
		obj := &metav1.PartialObjectMetadata{}
		obj.SetGroupVersionKind(kind)
		return apierrors.IsNotFound(c.Get(ctx, key, obj))
	}
	cluster := schema.GroupVersionKind{Group: clusterv1.GroupName, Version: "v1", Kind: "ManagedCluster"}
	work := api.Source{Kind: api.SourceBar, Namespace: bar.Namespace, Name: bar.Name}.WorkName()
	see := "`barkeep status " + text.BarArgs(bar.Namespace, bar.Name) + "` lists the Bar's clusters"
	for _, name := range clusters {
		if missing(cluster, client.ObjectKey{Name: name}) {
			return fmt.Errorf("there is no cluster %q: %s", name, see)
		}
		if missing(api.GroupVersion.WithKind("BarWork"), client.ObjectKey{Namespace: name, Name: work}) {
			return fmt.Errorf("the Bar is not on cluster %s, so a pin would hold nothing: %s", name, see)
		}
	}
	return nil
}
