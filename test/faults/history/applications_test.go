package history

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/bundle"
)

func inStep(name string, step int) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: name, Annotations: map[string]string{api.AnnotationStep: strconv.Itoa(step)},
		Labels: map[string]string{api.LabelBar: "app"},
	}
}

func podsWith(image string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: image}}}}
}

func migration(uid types.UID, done bool) client.Object {
	job := &batchv1.Job{ObjectMeta: inStep("migrate", -1), Spec: batchv1.JobSpec{Template: podsWith("migrate:1")}}
	job.UID = uid
	if done {
		job.Status = batchv1.JobStatus{StartTime: &metav1.Time{}, Succeeded: 1}
	}
	return job
}

func frontend(rolledOut bool) client.Object {
	d := &appsv1.Deployment{ObjectMeta: inStep("web", 0), Spec: appsv1.DeploymentSpec{Template: podsWith("web:1")}}
	if rolledOut {
		d.Status = appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1}
	}
	return d
}

func TestEachCheckOfApplicationsCatchesItsBreach(t *testing.T) {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: inStep("data", 0)}
	common := &corev1.ConfigMap{ObjectMeta: inStep("common", 0),
		Data: map[string]string{"x": strings.Repeat("x", 40<<10)}}
	spec := api.WorkSpec{Source: api.Source{Name: "app"}, State: api.StatePresent}
	for _, obj := range []client.Object{claim, common, migration("", false), frontend(false)} {
		obj.GetObjectKind().SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kindOf(obj)))
		raw, err := json.Marshal(obj)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		spec.Manifests = append(spec.Manifests, api.Manifest{RawExtension: runtime.RawExtension{Raw: raw}})
	}
	bar := &api.Bar{ObjectMeta: metav1.ObjectMeta{Name: "app"}}
	bar.Spec = api.BarSpec{ClusterSelector: &metav1.LabelSelector{}, Resources: spec.Manifests}
	ready := bar.DeepCopy()
	ready.Status.Conditions = []metav1.Condition{{Type: api.ConditionReady, Status: "True", Reason: api.ReasonHealthy}}
	NewWithT(t).Expect(bundle.Pack(&spec)).To(Succeed())
	NewWithT(t).Expect(spec.Compressed).NotTo(BeEmpty())
	work := &api.BarWork{ObjectMeta: metav1.ObjectMeta{Namespace: "a"}, Spec: spec}
	work.Status.Outcome = api.OutcomeHealthy

	has := func(obj client.Object) Event { return Event{Cluster: "a", Object: obj} }
	loses := func(obj client.Object) Event { return Event{Cluster: "a", Object: obj, Gone: true} }
	good := []Event{
		{Cluster: Hub, Object: bar}, {Cluster: Hub, Object: work}, has(&api.AppliedBar{Spec: spec}), has(claim),
		has(common),
		has(migration("first", false)), has(migration("first", true)), has(frontend(false)), has(frontend(true)),
		{Cluster: Hub, Object: ready},
	}
	byHand := loses(migration("first", true))
	byHand.ByHand = true
	for name, tc := range map[string]struct {
		after int
		then  []Event
		want  []Check
	}{
		"nothing is wrong":          {after: 10},
		"the claim is deleted":      {10, []Event{loses(claim)}, []Check{Data, Convergence}},
		"a held object is replaced": {10, []Event{loses(common), has(common)}, []Check{Deletion}},
		"a deleted Job is rerun":    {10, []Event{byHand, has(migration("second", false))}, []Check{Jobs}},
		"the Job is not waited for": {6, append([]Event{has(frontend(false))}, good[6:]...), []Check{Steps}},
		"Ready comes early":         {8, []Event{good[9], good[8]}, []Check{Truth}},
		"an object is left behind":  {10, []Event{has(&corev1.Service{ObjectMeta: inStep("old", 0)})}, []Check{Leaks}},
	} {
		t.Run(name, func(t *testing.T) {
			h := &History{Applications: true, Clusters: map[string]map[string]string{"a": {}}}
			h.Events = slices.Concat(good[:tc.after], tc.then)
			var got []Check
			for _, v := range append(h.Broken(), h.Unsettled(0)...) {
				got = append(got, v.Check)
			}
			NewWithT(t).Expect(got).To(Equal(tc.want))
		})
	}
}
