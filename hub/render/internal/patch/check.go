package patch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// checkAll returns the first mistake in a value, at any depth.
func checkAll(value any, at place) error {
	switch value := value.(type) {
	case object:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if err := checkAll(value[name], at.field(name)); err != nil {
				return under("."+name, err)
			}
		}
		return checkFields(value, at)
	case []any:
		keys, _ := at.keying()
		for i, item := range value {
			if err := checkAll(item, at.item()); err != nil {
				label := keys.of(item)[0]
				if label == nil {
					label = i
				}
				return under(fmt.Sprintf("[%v]", label), err)
			}
		}
		return checkItems(value, at)
	}
	return nil
}

// checkFields checks one object, but not those in it.
func checkFields(fields object, at place) error {
	switch set := chosen(fields, at); {
	case len(set) > 1:
		return fmt.Errorf("%s are alternatives: set only one", strings.Join(set, " and "))
	case len(set) == 0 && choices[at.typeName].required:
		return fmt.Errorf("set one of %s", strings.Join(at.alternatives(), ", "))
	}
	if at.typeName == core+"TopologySpreadConstraint" && (fields["maxSkew"] == nil || fields["whenUnsatisfiable"] == nil) {
		return errors.New("a new constraint needs maxSkew and whenUnsatisfiable; " +
			"to change whenUnsatisfiable, also delete the old constraint with $patch: delete")
	}
	return nil
}

// checkItems checks the names in a list of ports, where a patch that means to change a key adds an item.
func checkItems(items []any, at place) error {
	itemType := at.item().typeName
	if itemType != core+"ServicePort" && itemType != core+"ContainerPort" {
		return nil
	}
	seen := sets.New[string]()
	for _, item := range items {
		fields, _ := item.(object)
		switch name, _ := fields["name"].(string); {
		case name == "" && itemType == core+"ServicePort" && len(items) > 1:
			return errors.New("a Service with several ports needs a name for each: name them, " +
				"or delete the old port with $patch: delete")
		case name != "" && seen.Has(name):
			return fmt.Errorf("two ports are named %q: rename one, or delete the old one with $patch: delete", name)
		default:
			seen.Insert(name)
		}
	}
	return nil
}
