package convert

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/convert/internal/hooks"
	"github.com/barkeep-dev/barkeep/hub/convert/internal/needs"
	"github.com/barkeep-dev/barkeep/hub/convert/internal/remarks"
	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// addSecrets puts Secrets on the hub beside the workloads' Bars, which are otherwise complete.
func (c *converter) addSecrets(objects []input.Object, notes *remarks.List) error {
	granted := sets.New[string]()
	for _, obj := range objects {
		kinds.DropNulls(obj.Object)
		s, err := newHubSecret(obj, &c.Options)
		if err != nil {
			return obj.Errorf("%w", err)
		}
		if c.admitSecret(s) && c.placeSecret(s) {
			s.noteLimits(notes)
			c.Objects = append(c.Objects, s.output)
			granted.Insert(s.GetNamespace())
		}
	}
	if granted.Has("") {
		notes.Say("a Secret names no namespace, so the grant below takes it to be %s. --namespace picks one",
			metav1.NamespaceDefault)
		granted.Delete("").Insert(metav1.NamespaceDefault)
	}
	for _, namespace := range sets.List(granted) {
		c.Grants = append(c.Grants, needs.Grant{Secrets: true}.Command(namespace, ""))
	}
	return nil
}

// admitSecret reports whether a Secret can travel, and otherwise says why it does not.
func (c *converter) admitSecret(s hubSecret) bool {
	switch hook, err := hooks.LeftOut(s.Object), s.check(); {
	case hook != "":
		c.note(s.Object, "%s", hook)
	case len(s.stored.Data) == 0:
		c.omit(s.Object, "it has no data, and a Bar for one workload takes no empty Secret: %s", otherwise)
	case boundSecrets[s.stored.Type] != "":
		c.note(s.Object, "skipped, since %s", boundSecrets[s.stored.Type])
	case err != nil:
		c.omit(s.Object, "%v", err)
	case !isNamespace(cmp.Or(s.GetNamespace(), metav1.NamespaceDefault)): // It goes into a command that people paste.
		c.omit(s.Object, "its namespace is no valid name: correct it")
	default:
		return true
	}
	return false
}

// placeSecret finds the Bars that a Secret travels with, and reports whether they have room for it.
func (c *converter) placeSecret(s hubSecret) bool {
	bars := c.in(s.GetNamespace())
	if len(bars.all) == 0 {
		c.omit(s.Object, "it is a hub Secret, but reaches no cluster until a Bar of its namespace refers to it or lists it")
		return true
	}
	users := bars.readersOf(s.GetName())
	unused := len(users) == 0
	if unused {
		users = []*draft{bars.namesake(bars.all, s.GetName())}
	}
	loads := make([]load, len(users))
	for i, d := range users {
		var err error
		if loads[i], err = d.load.with(s); err != nil {
			c.omit(s.Object, "Bar %s cannot take it, since %v: put it on each cluster", d.GetName(), err)
			return false
		}
	}
	for i, d := range users {
		d.load = loads[i]
	}
	if unused {
		spec := &users[0].bar.Spec
		spec.Secrets = append(spec.Secrets, api.SecretRef{Name: s.GetName()})
		c.note(s.Object, "it is a hub Secret that no workload refers to; Bar %s lists it", users[0].GetName())
	} else {
		c.note(s.Object, "it is a hub Secret, which travels sealed with %s", names(users))
	}
	return true
}

// readersOf returns the Bars that the hub would send a Secret with, unlisted. The first call renders every Bar.
func (n *neighbours) readersOf(secret string) []*draft {
	if n.bySecret != nil {
		return n.bySecret[secret]
	}
	n.bySecret = map[string][]*draft{}
	certificates := render.Certificates(n.ingresses)
	for _, d := range n.all {
		rendering := render.NewRenderer(&d.bar, render.NewRevision(&d.bar.Spec, d.synced), "").For("", nil)
		d.load = loadOf(rendering)
		used := sets.New[string]()
		for _, need := range rendering.Secrets {
			used.Insert(need.Name)
		}
		for _, service := range rendering.Services {
			used.Insert(certificates[service]...)
		}
		for name := range used {
			n.bySecret[name] = append(n.bySecret[name], d)
		}
	}
	return n.bySecret[secret]
}
