package history

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// A Bar's one variable goes into the pods' annotation VariableKey. Its values are NoValue, and then CLUSTER.1, CLUSTER.2 and so on.
const (
	VariableKey = "variable"
	NoValue     = "none"
)

// pods is all that tests vary in a pod template, and the marks by which Barkeep restarts it.
type pods struct{ image, variable, restart, token string }

func (p pods) String() string {
	return strings.Join(strings.Fields(p.image+" "+p.variable+" "+p.restart+" "+p.token), " ")
}

func podsOf(template *corev1.PodTemplateSpec) pods {
	notes := template.Annotations
	return pods{imageOf(template), notes[VariableKey], notes[api.AnnotationRestartedBy], notes[api.AnnotationSecretToken]}
}

// podsIn returns the pods of a Bar's own workload, as a work asks for them.
func podsIn(spec *api.WorkSpec) pods { return podsOf(&ownWorkload(spec).Spec.Template) }

// podChanges checks that each change of a workload's pods has a cause.
type podChanges struct {
	// restarts holds the marks of the restarts that each workload has had.
	restarts map[destination]sets.Set[string]
	// values holds the Secret's latest value on each cluster, and mayRestart how many restarts its changes still explain.
	values, mayRestart map[string]int
}

func newPodChanges() *podChanges {
	return &podChanges{restarts: map[destination]sets.Set[string]{}, values: map[string]int{}, mayRestart: map[string]int{}}
}

func (r *podChanges) see(s *applications, e Event) (Check, string) {
	if e.Cluster == Hub || e.Gone || e.ByHand {
		return "", ""
	}
	if secret, ok := e.Object.(*corev1.Secret); ok {
		return Values, r.followValue(e.Cluster, valueOf(secret))
	}
	p := partOf(e.Object)
	old, template := templateOf(s.sites[e.Cluster].objects[p.ref()]), templateOf(e.Object)
	before, after := podsOf(old), podsOf(template)
	if before.image != "" && before.token != after.token {
		if r.mayRestart[e.Cluster] == 0 {
			return Values, "pods were restarted for a Secret whose value has not changed"
		}
		r.mayRestart[e.Cluster]--
	}
	switch {
	case before == after && !equality.Semantic.DeepEqual(old, template):
		return Restarts, "pods were replaced for nothing"
	case after.variable != "" && after.variable != NoValue && !strings.HasPrefix(after.variable, e.Cluster+"."):
		return Variables, "a cluster has a value that is not its own"
	case serialOf(after.variable) < serialOf(before.variable):
		return Variables, "a cluster went back from the value " + before.variable
	case before.image == "" || before.restart == after.restart:
		return "", ""
	}
	where := destination{e.Cluster, p.name}
	had := r.restarts[where]
	r.restarts[where] = had.Union(sets.New(after.restart))
	if after.restart == "" || had.Has(after.restart) || had.Len() >= s.restarts[p.name] {
		return Restarts, "pods were restarted more often than was asked"
	}
	return "", ""
}

func (r *podChanges) followValue(cluster string, value int) string {
	had := r.values[cluster]
	if value < had {
		return fmt.Sprint("a cluster went back from the value ", had)
	}
	if value > had && had > 0 {
		r.mayRestart[cluster]++
	}
	r.values[cluster] = value
	return ""
}

func serialOf(variable string) int {
	_, number, _ := strings.Cut(variable, ".")
	serial, _ := strconv.Atoi(number) // NoValue is 0.
	return serial
}

// lackOfValues says which of a Bar's variable, Secret and restart has not reached a cluster.
func (s *applications) lackOfValues(on *site, bar *api.Bar) string {
	if on.restarted[bar.Name] != s.restarts[bar.Name] {
		return "has not restarted"
	}
	if s.secret != nil {
		if copied, _ := on.objects["Secret/"+s.secret.Name].(*corev1.Secret); copied == nil || valueOf(copied) != valueOf(s.secret) {
			return fmt.Sprint("does not have the Secret's value ", valueOf(s.secret))
		}
	}
	for _, variable := range bar.Spec.Variables {
		want := cmp.Or(on.annotations[variable.Annotation], NoValue)
		if d := on.deployment(bar.Name); d == nil || podsOf(&d.Spec.Template).variable != want {
			return "does not have the value " + want
		}
	}
	return ""
}
