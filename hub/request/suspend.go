package request

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Suspend sets or removes spec.suspend, unless the Bar has been made again since it was read.
func Suspend(ctx context.Context, c client.Writer, bar *api.Bar, suspend bool) error {
	spec := map[string]any{"suspend": nil}
	if suspend {
		spec["suspend"] = true
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": bar.UID}, "spec": spec})
	if err != nil {
		return err
	}
	if err := c.Patch(ctx, bar.DeepCopy(), client.RawPatch(types.MergePatchType, patch)); err != nil {
		return explain(err, "spec.suspend", true)
	}
	return nil
}
