package delivery

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// Siblings are the other Bars of a namespace that a plan must reckon with, by name: those that its Bar depends on,
// directly or not, those that depend on it, and those that share a Secret. With nil, a plan waits for none.
type Siblings map[string]*Sibling

// Sibling is one of those Bars.
type Sibling struct {
	*api.Bar
	// Works may be nil for a dependent while the plan's Bar leaves no cluster.
	Works work.Set
}

// Dependencies returns the Bars that one depends on, directly or not. find returns nil for one that does not exist.
func Dependencies(bar *api.Bar, find func(name string) (*api.Bar, error)) (Siblings, error) {
	found, seen := Siblings{}, sets.New(bar.Name)
	for queue := slices.Clone(bar.Spec.DependsOn); len(queue) > 0; queue = queue[1:] {
		name := queue[0].Name
		if seen.Has(name) {
			continue
		}
		seen.Insert(name)
		other, err := find(name)
		if err != nil {
			return nil, err
		}
		if other != nil {
			found[name], queue = &Sibling{Bar: other}, append(queue, other.Spec.DependsOn...)
		}
	}
	return found, nil
}

// DependsOn reports whether a Bar names another as a dependency.
func DependsOn(bar *api.Bar, name string) bool {
	return slices.ContainsFunc(bar.Spec.DependsOn, func(d api.Dependency) bool { return d.Name == name })
}

// path returns the names from a Bar to one that it depends on, directly or not, or nil if there is no such way.
func (s Siblings) path(from *api.Bar, to string, seen sets.Set[string]) []string {
	for _, d := range from.Spec.DependsOn {
		if d.Name == to {
			return []string{from.Name, to}
		}
		if next := s[d.Name]; next != nil && !seen.Has(d.Name) {
			if rest := s.path(next.Bar, to, seen.Insert(d.Name)); rest != nil {
				return append([]string{from.Name}, rest...)
			}
		}
	}
	return nil
}
