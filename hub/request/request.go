// Package request carries out what people ask of a Bar: prune, approve, retry, undo, restart, pin, suspend and drain.
// It refuses what would do nothing, and otherwise waits until the hub has acted.
package request

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/delivery"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/world"
)

const (
	pollInterval = 200 * time.Millisecond
	// statusLag is how long a Bar's status may go on showing what a handled request is to mend.
	statusLag = 3 * time.Second
)

// NotFound is the error for a Bar that does not exist.
func NotFound(key client.ObjectKey) error {
	return fmt.Errorf("there is no Bar %q in namespace %q: `barkeep status` lists them all", key.Name, key.Namespace)
}

// Get reads a Bar.
func Get(ctx context.Context, c client.Reader, key client.ObjectKey) (*api.Bar, error) {
	bar := &api.Bar{}
	err := c.Get(ctx, key, bar)
	if apierrors.IsNotFound(err) {
		return nil, NotFound(key)
	}
	return bar, err
}

// History reads a Bar's revisions.
func History(ctx context.Context, c client.Reader, bar *api.Bar) (revision.History, error) {
	history, err := revision.List(ctx, c, bar)
	if apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("you may not read the Bar's history: ask for the role view in its namespace: %w", err)
	}
	return history, err
}

// Observed reads a Bar once its status is about its spec and config. ctx must have a deadline.
func Observed(ctx context.Context, c client.Reader, key client.ObjectKey) (*api.Bar, error) {
	return await(ctx, c, key, "has not seen the latest edit, so nothing was asked of it", func(bar *api.Bar) bool {
		return bar.DeletionTimestamp != nil || bar.Status.ObservedGeneration == bar.Generation && !configAhead(ctx, c, bar)
	})
}

// Superseded reports whether a Bar or its config has been edited since its spec gave that revision.
func Superseded(ctx context.Context, c client.Reader, key client.ObjectKey, specRevision string) bool {
	bar, err := Get(ctx, c, key)
	return err == nil && bar.DeletionTimestamp == nil &&
		(bar.Status.ObservedGeneration != bar.Generation || bar.Status.Rollout.SpecRevision != specRevision || configAhead(ctx, c, bar))
}

// configAhead reports whether a synced ConfigMap has an edit that the Bar's status does not reflect,
// which no generation shows. It is false for a user who may not read enough to tell.
func configAhead(ctx context.Context, c client.Reader, bar *api.Bar) bool {
	if len(bar.Spec.ResourcesFrom) > 0 {
		return inputsAhead(ctx, c, bar)
	}
	stall := stallReason(bar)
	known := func(hash string) bool { return hash == bar.Status.Rollout.SpecRevision }
	unsent := stall == api.ReasonInvalidSpec || stall == api.ReasonStorageBudget
	if unsent || render.NewRevision(&bar.Spec, nil).ConfigMapRefs().Len() == 0 {
		return false
	}
	configMaps, err := world.ConfigMaps(ctx, c, bar.Namespace)
	if err != nil {
		return !apierrors.IsForbidden(err)
	}
	history, err := revision.List(ctx, c, bar)
	entry := history.Find(bar.Status.Rollout.SpecRevision)
	if entry == nil {
		return err != nil && !apierrors.IsForbidden(err)
	}
	seen, err := entry.Decode()
	if err != nil {
		return false
	}
	now := render.RevisionFor(&bar.Spec, configMaps, known)
	if stall == api.ReasonConfigMapMissing {
		return len(now.LostConfigMaps(seen, configMaps)) == 0
	}
	return !equality.Semantic.DeepEqual(now.ConfigMaps, seen.ConfigMaps)
}

// inputsAhead is configAhead for a Bar with resourcesFrom. An edit of such a ConfigMap can also mend an invalid spec.
func inputsAhead(ctx context.Context, c client.Reader, bar *api.Bar) bool {
	configMaps, err := world.ConfigMaps(ctx, c, bar.Namespace)
	if err != nil {
		return !apierrors.IsForbidden(err)
	}
	seen := bar.Status.Rollout.SpecRevision
	now := render.RevisionFor(&bar.Spec, configMaps, func(hash string) bool { return hash == seen })
	switch delivery.StallOf(bar).Reason {
	case "":
		return now.Hash() != seen
	case api.ReasonInvalidSpec, api.ReasonConfigMapMissing:
		history, err := revision.List(ctx, c, bar)
		return err == nil && delivery.Check(bar, now, history, configMaps).Reason == ""
	}
	return false
}

func stallReason(bar *api.Bar) string {
	if stalled := meta.FindStatusCondition(bar.Status.Conditions, api.ConditionStalled); stalled != nil {
		return stalled.Reason
	}
	return ""
}

// annotate puts a request on a Bar under the user's name, and returns the Bar once it shows the hub's answer.
func annotate(ctx context.Context, c client.Client, key client.ObjectKey, annotation, value string, answered func(*api.Bar) bool) (*api.Bar, error) {
	return annotateAt(ctx, c, key, "", annotation, value, answered)
}

// annotateAt is annotate that meets a conflict unless the Bar has a resourceVersion, if that is not empty.
// An empty value removes the annotation.
func annotateAt(
	ctx context.Context, c client.Client, key client.ObjectKey, version, annotation, value string, answered func(*api.Bar) bool,
) (*api.Bar, error) {
	name := signature(ctx, c)
	annotations := map[string]any{annotation: value, api.AnnotationRequestedBy: name}
	otherwise := "has not acted yet, and still may while the annotation " + annotation + " is on the Bar"
	if value == "" {
		annotations[annotation], otherwise = nil, "has not seen yet that the annotation "+annotation+" is gone"
	}
	metadata := map[string]any{"annotations": annotations}
	if version != "" {
		metadata["resourceVersion"] = version
	}
	patch, err := json.Marshal(map[string]any{"metadata": metadata})
	if err != nil {
		return nil, err
	}
	bar := &api.Bar{}
	bar.Namespace, bar.Name = key.Namespace, key.Name
	if err := c.Patch(ctx, bar, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return nil, explain(err, annotation, name != nil)
	}
	return await(ctx, c, key, otherwise, answered)
}

// awaitBriefly returns a Bar once it is no longer lagging, or else as it was given. The hub stores a request
// as handled before it acts on it, and a command that follows at once would take the old failure for a new one.
func awaitBriefly(ctx context.Context, c client.Reader, bar *api.Bar, lagging func(*api.Bar) bool) *api.Bar {
	ctx, cancel := context.WithTimeout(ctx, statusLag)
	defer cancel()
	later, err := await(ctx, c, client.ObjectKeyFromObject(bar), "", func(bar *api.Bar) bool { return !lagging(bar) })
	if err != nil {
		return bar
	}
	return later
}

func await(ctx context.Context, c client.Reader, key client.ObjectKey, otherwise string, done func(*api.Bar) bool) (*api.Bar, error) {
	var bar *api.Bar
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (_ bool, err error) {
		bar, err = Get(ctx, c, key)
		return err == nil && done(bar), err
	})
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("the hub controller %s: `barkeep status` shows whether it is running", otherwise)
	}
	return bar, err
}
