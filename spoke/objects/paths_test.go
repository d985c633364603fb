package objects

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func inContainer(steps ...any) fieldpath.Path {
	return fieldpath.MakePathOrDie(append([]any{"spec", "template", "spec", "containers", fieldpath.KeyByFields("name", "app")}, steps...)...)
}

// withLongLists returns a Deployment with n variables and n ports, all Barkeep's.
func withLongLists(n int) *appsv1.Deployment {
	container, paths := corev1.Container{Name: "app"}, fieldpath.NewSet()
	for i := range n {
		name := fmt.Sprintf("V%05d", i)
		container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: name})
		container.Ports = append(container.Ports, corev1.ContainerPort{Name: name, ContainerPort: int32(1 + i)})
		paths.Insert(inContainer("env", fieldpath.KeyByFields("name", name), "value"))
		paths.Insert(inContainer("ports", fieldpath.KeyByFields("containerPort", 1+i, "protocol", "TCP"), "name"))
	}
	d := &appsv1.Deployment{}
	d.Spec.Template.Spec.Containers = []corev1.Container{container}
	d.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: api.FieldManager, Operation: metav1.ManagedFieldsOperationApply}}
	if err := setFields(&d.ManagedFields[0], paths); err != nil {
		panic(err)
	}
	return d
}

func TestAnIndexedListGivesWhatASearchDoes(t *testing.T) {
	g := NewWithT(t)
	d := withLongLists(3 * shortList)
	fields := content(d)
	indexed := newFinder(fields)
	for path := range ownFields(d).All() {
		g.Expect(indexed.at(path)).To(And(Not(BeNil()), Equal(lookup(fields, path))), path.String())
	}
	g.Expect(indexed.at(inContainer("ports", fieldpath.KeyByFields("containerPort", 1, "protocol", "UDP")))).To(BeNil())
}

func TestDigestingValuesIsLinear(t *testing.T) {
	allocations := func(n int) float64 {
		d := withLongLists(n)
		return testing.AllocsPerRun(1, func() { valuesHash(d) })
	}
	NewWithT(t).Expect(allocations(1000)).To(BeNumerically("<", 15*allocations(100)))
}

func BenchmarkTrimOfALargeDeployment(b *testing.B) {
	d := withLongLists(1500)
	for b.Loop() {
		Trim(d.DeepCopy())
	}
}

func TestAClaimTemplatesKindIsNoPartOfAStatefulSet(t *testing.T) {
	read := &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{VolumeClaimTemplates: make([]corev1.PersistentVolumeClaim, 1)}}
	written := read.DeepCopy()
	written.Spec.VolumeClaimTemplates[0].APIVersion, written.Spec.VolumeClaimTemplates[0].Kind = "v1", "PersistentVolumeClaim"
	NewWithT(t).Expect(content(written)).To(Equal(content(read)))
}
