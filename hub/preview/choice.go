package preview

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/internal/text"
)

func isBar(obj input.Object) bool {
	gvk := obj.GroupVersionKind()
	return gvk.Group == api.GroupVersion.Group && gvk.Kind == "Bar"
}

// choose returns the chosen Bars, and the objects of other kinds in their namespaces. Every name must be found.
func choose(objects []input.Object, choice fleet.Choice) ([]input.Object, error) {
	if choice.All() {
		return objects, nil
	}
	chosen := func(obj input.Object) bool { return isBar(obj) && choice.Has(obj.GetName(), obj.GetLabels()) }
	namespaces, missing := sets.New[string](), sets.New(choice.Names...)
	for _, obj := range objects {
		if chosen(obj) {
			namespaces.Insert(obj.GetNamespace())
			missing.Delete(obj.GetName())
		}
	}
	switch {
	case missing.Len() > 0:
		return nil, fmt.Errorf("the input holds no Bar %s: check the name, and give each file or folder its own -f",
			text.Names(sets.List(missing)))
	case namespaces.Len() == 0:
		return nil, fmt.Errorf("no Bar in the input matches %q", choice.Selector)
	}
	return slices.DeleteFunc(slices.Clone(objects), func(obj input.Object) bool {
		return !namespaces.Has(obj.GetNamespace()) || isBar(obj) && !chosen(obj)
	}), nil
}
