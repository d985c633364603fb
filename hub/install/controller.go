package install

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// annotationRevision is the same on a Deployment and on its newest ReplicaSet.
const annotationRevision = "deployment.kubernetes.io/revision"

// checkRollout notes what holds up a Deployment on the hub, and fails if its image cannot be pulled.
func (h *Hub) checkRollout(ctx context.Context, obj *unstructured.Unstructured, pulls *pullWatch, b blockers) error {
	d := &appsv1.Deployment{}
	if err := h.Client.Get(ctx, client.ObjectKeyFromObject(obj), d); err != nil {
		return fmt.Errorf("reading %s: %w", nameOf(obj), err)
	}
	var sets appsv1.ReplicaSetList
	err := h.Client.List(ctx, &sets, client.InNamespace(d.Namespace), client.MatchingLabels(d.Spec.Selector.MatchLabels))
	if err != nil {
		return fmt.Errorf("listing the ReplicaSets of %s: %w", nameOf(obj), err)
	}
	pods, err := h.podsOf(ctx, obj)
	if err != nil {
		return err
	}
	pods = currentPods(d, sets.Items, pods)
	b.add(nameOf(obj), rolloutBlocker(d, pods))
	absent := h.absentPullSecret(ctx, d)
	if absent != "" && absent != pulls.absentSecret {
		h.say("Warning: there is no pull Secret %s; to make it, run `%s`", absent, createLogin(d.Namespace, absent))
	}
	pulls.absentSecret = absent
	notice, err := pulls.observe(pods, time.Now())
	if notice != "" {
		h.say("%s", notice)
	}
	return err
}

// currentPods returns the pods of a Deployment's present template. The troubles of the others are an earlier install's.
func currentPods(d *appsv1.Deployment, sets []appsv1.ReplicaSet, pods []corev1.Pod) []corev1.Pod {
	newest := slices.IndexFunc(sets, func(set appsv1.ReplicaSet) bool {
		return metav1.IsControlledBy(&set, d) && set.Annotations[annotationRevision] == d.Annotations[annotationRevision]
	})
	if newest < 0 || d.Status.ObservedGeneration < d.Generation {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool {
		return !metav1.IsControlledBy(&pod, &sets[newest])
	})
}

func (h *Hub) podsOf(ctx context.Context, deployment *unstructured.Unstructured) ([]corev1.Pod, error) {
	selector, _, err := unstructured.NestedStringMap(deployment.Object, "spec", "selector", "matchLabels")
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	err = h.Client.List(ctx, &pods, client.InNamespace(deployment.GetNamespace()), client.MatchingLabels(selector))
	if err != nil {
		return nil, fmt.Errorf("listing the pods of %s: %w", nameOf(deployment), err)
	}
	return pods.Items, nil
}
