// Package convert turns the manifests of an application into Bars and the hub objects that go with them.
package convert

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/convert/internal/remarks"
	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// Options says what the manifests cannot.
type Options struct {
	// ClusterSelector or PlacementRef, RemediationAction and ConflictPolicy go into every Bar.
	ClusterSelector   *metav1.LabelSelector
	PlacementRef      *api.PlacementRef
	RemediationAction api.RemediationAction
	ConflictPolicy    api.ConflictPolicy
	// InlineConfig puts ConfigMaps into a Bar's resources, where they keep their names. Otherwise
	// they are labelled for sync, which changes the pod template.
	InlineConfig bool
}

// Remark is something to know about one object of the input.
type Remark struct {
	input.Object
	Message string
}

func (r Remark) String() string { return r.subject() + ": " + r.Message }

func (r Remark) subject() string { return fmt.Sprintf("%s (%s)", r.Object, r.Origin) }

// Result accounts for every object of the input.
type Result struct {
	// Objects are for the hub, in apply order: what Bars refer to, Bars, Ingresses.
	Objects []*unstructured.Unstructured
	// Omissions are the objects and fields that cannot travel.
	Omissions []Remark
	// Notes are about what travels differently, or need not travel.
	Notes []Remark
	// Advice is about the input as a whole.
	Advice []string
	// Resources counts the objects in the Bar of a whole application. Only App sets it.
	Resources int
	// Grants are the commands that let the Bars run. Convert has some only if there are Secrets.
	Grants []string
}

// add takes in remarks, and sorts all by object.
func (r *Result) add(notes remarks.List) {
	r.Advice = append(r.Advice, notes.General...)
	for _, note := range notes.Objects {
		r.Notes = append(r.Notes, Remark(note))
	}
	for _, list := range [][]Remark{r.Omissions, r.Notes} {
		slices.SortStableFunc(list, func(a, b Remark) int { return cmp.Compare(a.Object.String(), b.Object.String()) })
	}
}

// source is an object of a kind that Barkeep delivers, without what its cluster added to it.
type source struct {
	input.Object
	typed kinds.Object
}

type converter struct {
	Options
	Result
	// bars are in the order of the input, and byNamespace are the same ones.
	bars        []*draft
	byNamespace map[string]*neighbours
}

// Convert converts objects, and does not change them. An error means that one of them is malformed.
func Convert(objects []input.Object, options Options) (*Result, error) {
	c := &converter{Options: options, byNamespace: map[string]*neighbours{}}
	var workloads, companions, ingresses []source
	var secrets []input.Object
	for _, obj := range objects {
		obj.Unstructured = obj.DeepCopy()
		if !c.admit(obj) {
			continue
		}
		c.clean(obj)
		if obj.GetKind() == kinds.Secret {
			secrets = append(secrets, obj)
			continue
		}
		s, err := decode(obj)
		switch {
		case err != nil:
			return nil, obj.Errorf("%w", err)
		case kinds.IsWorkload(obj.GetKind()):
			workloads = append(workloads, s)
		case obj.GetKind() == kinds.Ingress:
			ingresses = append(ingresses, s)
		default:
			companions = append(companions, s)
		}
	}
	for _, s := range workloads {
		c.addBar(s)
	}
	for _, s := range companions {
		c.addCompanion(s)
	}
	var routes []*unstructured.Unstructured
	for _, s := range ingresses {
		if c.addIngress(s) {
			routes = append(routes, s.Unstructured)
		}
	}
	var notes remarks.List
	if err := c.addSecrets(secrets, &notes); err != nil {
		return nil, err
	}
	for _, d := range c.bars {
		obj, err := d.manifest()
		if err != nil {
			return nil, d.Errorf("%w", err)
		}
		c.Objects = append(c.Objects, obj)
	}
	c.Objects = append(c.Objects, routes...)
	c.add(notes)
	return &c.Result, nil
}

func decode(obj input.Object) (source, error) {
	s := source{Object: obj, typed: newTyped(obj)}
	data, err := obj.MarshalJSON()
	if err != nil {
		return s, err
	}
	err = kinds.Strict(data, s.typed)
	if wrong := (&json.UnmarshalTypeError{}); errors.As(err, &wrong) {
		err = wrongType(wrong)
	}
	return s, err
}

func (c *converter) omit(obj input.Object, format string, args ...any) {
	c.Omissions = append(c.Omissions, Remark{obj, fmt.Sprintf(format, args...)})
}

func (c *converter) note(obj input.Object, format string, args ...any) {
	c.Notes = append(c.Notes, Remark{obj, fmt.Sprintf(format, args...)})
}
