package convert

import (
	"cmp"
	"reflect"
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/convert/internal/needs"
	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// takeSecrets moves the Secrets that have data to the hub, and returns the objects that stay for the Bar.
func (a *application) takeSecrets(objects []input.Object) ([]input.Object, error) {
	var rest []input.Object
	for _, obj := range objects {
		if kindOf(obj) != kinds.Secret {
			rest = append(rest, obj)
			continue
		}
		if _, err := a.check(obj); err != nil {
			return nil, obj.Errorf("%w", err)
		}
		switch s, err := newHubSecret(obj, &a.options.Options); {
		case err != nil:
			return nil, obj.Errorf("%w", err)
		case len(s.stored.Data) == 0: // Each cluster fills it in.
			rest = append(rest, obj)
		case boundSecrets[s.stored.Type] != "":
			a.notes.Note(obj, "left out: %s", boundSecrets[s.stored.Type])
		default:
			a.secrets = append(a.secrets, s)
		}
	}
	slices.SortFunc(a.secrets, func(x, y hubSecret) int {
		return cmp.Or(cmp.Compare(x.GetName(), y.GetName()), cmp.Compare(x.GetNamespace(), y.GetNamespace()))
	})
	return rest, a.addHubSecrets()
}

// addHubSecrets adds one to the output for each name, since all are in the Bar's namespace there.
func (a *application) addHubSecrets() error {
	var first hubSecret
	for i, s := range a.secrets {
		if err := s.check(); err != nil {
			return s.Errorf("%w", err)
		}
		a.notes.Note(s.Object, "it has data, so it is a hub Secret, which travels sealed to namespace %s",
			cmp.Or(s.GetNamespace(), a.namespace))
		if i == 0 || s.GetName() != first.GetName() {
			first = s
			s.noteLimits(&a.notes)
			a.Objects = append(a.Objects, a.onHub(s.output))
			continue
		}
		const clash = "the Secret of this name in %s has other %s, and on the hub both would be one: %s"
		if !reflect.DeepEqual(s.stored.Data, first.stored.Data) {
			return s.Errorf(clash, first.Origin, "values", "rename one")
		}
		if s.source.Version != first.source.Version {
			return s.Errorf(clash, first.Origin, "labels, annotations or type", "make them alike, or rename one")
		}
	}
	return nil
}

// listedSecrets returns spec.secrets. It has those that pods refer to as well, so that the Bar stalls
// and says so if one has not reached the hub.
func (a *application) listedSecrets() []api.SecretRef {
	var refs []api.SecretRef
	for _, s := range a.secrets {
		refs = append(refs, api.SecretRef{Name: s.GetName(), Namespace: s.GetNamespace()})
	}
	return refs
}

// secretResources returns the hub Secrets as the clusters get them, which the grant must cover.
func (a *application) secretResources() []needs.Resource {
	var resources []needs.Resource
	for _, s := range a.secrets {
		resources = append(resources, needs.Resource{Object: s.Object, Typed: s.stored, Scope: kinds.Namespaced})
	}
	return resources
}

// checkSecrets returns why the hub would not send the Secrets with the Bar's rendering. It also notes each
// that goes to a namespace where the input does not have it.
func (a *application) checkSecrets(rendering *render.Output) error {
	byName := map[string]hubSecret{}
	for _, s := range a.secrets {
		byName[s.GetName()] = s
	}
	total := loadOf(rendering)
	for _, need := range rendering.Secrets {
		s, travels := byName[need.Name]
		if !travels {
			continue
		}
		var err error
		if total, err = total.with(s); err != nil {
			return s.Errorf("%w: convert the application as several Bars", err)
		}
		if need.Why != render.Listed {
			a.notes.Note(s.Object, "it also goes to namespace %s, where an object refers to a Secret of this name: "+
				"if that means another, rename one", cmp.Or(need.Namespace, a.namespace))
		}
	}
	return nil
}
