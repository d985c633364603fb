package preview

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/barkeep-dev/barkeep/internal/fielddiff"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// The most that the text form shows of a group. What restarts, runs, goes or has a note is always shown.
const (
	maxRoutineObjects = 100
	maxFields         = 40
	// maxSchemaFields is for a CustomResourceDefinition, whose every release changes hundreds of descriptions.
	maxSchemaFields = 5
	maxHunkLines    = 200
	seeAll          = "-o yaml has them all"
)

func (p *page) objects(group *Group) {
	routine := 0
	rest := p.relabelled(group.Objects)
	for i := range rest {
		obj := &rest[i]
		if (obj.Action == Create || obj.Action == Update) && obj.Note == "" && !obj.RestartsPods {
			if routine++; routine > maxRoutineObjects {
				continue
			}
		}
		p.object(obj, group.manyWorkloads)
	}
	if more := routine - maxRoutineObjects; more > 0 {
		p.linef(2, "and %d more to create or update: %s", more, seeAll)
	}
}

// relabelled writes one entry for the objects whose only change is the same labels, as with each version
// of a chart. It returns the other objects.
func (p *page) relabelled(all []Object) []Object {
	const several = 3
	onlyLabels := func(obj Object) bool {
		other := func(c fielddiff.Change) bool { return !strings.HasPrefix(c.Path, "metadata.labels") }
		return obj.Action == Update && obj.Note == "" && len(obj.Fields) > 0 && !slices.ContainsFunc(obj.Fields, other)
	}
	first := slices.IndexFunc(all, onlyLabels)
	var names []string
	var rest []Object
	for _, obj := range all {
		if onlyLabels(obj) && reflect.DeepEqual(obj.Fields, all[first].Fields) {
			names = append(names, obj.String())
		} else {
			rest = append(rest, obj)
		}
	}
	if len(names) < several {
		return all
	}
	p.linef(2, "%s %s", Update, list(names))
	for _, change := range all[first].Fields {
		p.change(3, change)
	}
	return rest
}

// object writes what happens to an object. With many workloads, the group's heading does not say whose pods restart.
func (p *page) object(obj *Object, manyWorkloads bool) {
	var remarks []string
	if obj.Step != 0 && obj.Action != Delete && obj.Action != Keep {
		remarks = append(remarks, fmt.Sprintf("step %d", obj.Step))
	}
	if obj.RestartsPods && kinds.Is(obj.ObjectRef, kinds.Secret) {
		remarks = append(remarks, "the pods that read it restart")
	} else if obj.RestartsPods && manyWorkloads {
		remarks = append(remarks, "its pods restart")
	}
	if obj.Note != "" {
		remarks = append(remarks, obj.Note)
	}
	if len(remarks) == 0 {
		p.linef(2, "%s %s", obj.Action, obj.ObjectRef)
	} else {
		p.linef(2, "%s %s (%s)", obj.Action, obj.ObjectRef, strings.Join(remarks, "; "))
	}
	limit, show := maxFields, p.change
	if kinds.Is(obj.ObjectRef, kinds.CustomResourceDefinition) {
		limit, show = maxSchemaFields, p.briefChange
	}
	for _, change := range obj.Fields[:min(len(obj.Fields), limit)] {
		show(3, change)
	}
	if more := len(obj.Fields) - limit; more > 0 {
		p.linef(3, "and %s: %s", text.Count(more, "more field"), seeAll)
	}
}

func (p *page) need(n *Need) {
	objects := make([]string, len(n.Objects))
	for i, ref := range n.Objects {
		objects[i] = ref.String()
	}
	advice := "nothing changes there until an administrator runs"
	if n.Secrets {
		advice = "none travels, and a Bar that lists one stalls, until an administrator runs"
	}
	if n.Unverified {
		advice = "you may not read whether that is granted; if not, an administrator must run"
	}
	if n.Secrets {
		p.linef(1, "Needs the grant of Secrets, for %s: %s `%s`", text.Names(objects), advice, n.Command)
		return
	}
	p.linef(1, "Needs level %s on %s, for %s: %s `%s`", n.Level, list(n.Clusters), text.Names(objects), advice,
		n.Command)
}
