package logs

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// refusal is an answer that asking again will not change.
type refusal string

func (r refusal) Error() string { return string(r) }

// pods returns the pods whose logs a request may read: the agent's, or those of a Bar that it runs.
func (s *Server) pods(ctx context.Context, bar *api.BarRef) ([]corev1.Pod, error) {
	if bar == nil {
		return s.podsOf(ctx, kinds.Deployment, s.Agent, "")
	}
	if !s.PodLogs {
		return nil, refusal("pod logs are switched off on this cluster: the agent's POD_LOGS is false")
	}
	applied := &api.AppliedBar{}
	source := api.Source{Kind: api.SourceBar, Namespace: bar.Namespace, Name: bar.Name}
	if err := s.Local.Get(ctx, client.ObjectKey{Name: source.WorkName()}, applied); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if applied.Spec.RemediationAction == api.Inform {
		return nil, refusal("the Bar is in Inform mode, so the agent does not run its pods and does not serve their logs")
	}
	for _, entry := range applied.Status.Inventory {
		if kinds.IsWorkload(entry.Kind) && entry.UID != "" {
			return s.podsOf(ctx, entry.Kind, client.ObjectKey{Namespace: bar.Namespace, Name: entry.Name}, entry.UID)
		}
	}
	return nil, refusal(fmt.Sprintf("the agent runs no workload for Bar %s/%s: see `barkeep status -n %[1]s %[2]s`", bar.Namespace, bar.Name))
}

// podsOf returns the pods that a workload controls. Its selector alone could match anyone's.
func (s *Server) podsOf(ctx context.Context, kind string, key client.ObjectKey, uid types.UID) ([]corev1.Pod, error) {
	known, _ := kinds.Named(kind)
	workload := known.New()
	if err := s.Local.Get(ctx, key, workload); err != nil || uid != "" && workload.GetUID() != uid {
		return nil, client.IgnoreNotFound(err)
	}
	selector, err := metav1.LabelSelectorAsSelector(kinds.Selector(workload))
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	var replicaSets appsv1.ReplicaSetList
	for _, list := range []client.ObjectList{&pods, &replicaSets} {
		if err := s.Local.List(ctx, list, client.InNamespace(key.Namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
			return nil, err
		}
	}
	owners := sets.New(workload.GetUID())
	for _, rs := range replicaSets.Items {
		if metav1.IsControlledBy(&rs, workload) {
			owners.Insert(rs.UID)
		}
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOfNoCopy(&pod)
		return owner == nil || !owners.Has(owner.UID)
	}), nil
}

// narrow returns the pods that have the log which a request names. If none has, the error says why.
func narrow(pods []corev1.Pod, spec *api.LogRequestSpec) ([]corev1.Pod, error) {
	var kept []corev1.Pod
	containers := sets.New[string]()
	for _, pod := range pods {
		if spec.Pod != "" && pod.Name != spec.Pod {
			continue
		}
		names := containerNames(&pod)
		containers.Insert(names...)
		crashed := containerStatus(&pod, cmp.Or(spec.Container, defaultContainer(&pod))).LastTerminationState.Terminated != nil
		if (spec.Container == "" || slices.Contains(names, spec.Container)) && (crashed || !spec.Previous) {
			kept = append(kept, pod)
		}
	}
	switch {
	case len(kept) > 0, len(pods) == 0 && spec.Pod == "":
		return kept, nil
	case len(containers) == 0:
		return nil, refusal("the workload has no pod " + spec.Pod)
	case spec.Container != "" && !containers.Has(spec.Container):
		return nil, refusal(fmt.Sprintf("there is no container %q: use one of %s", spec.Container, text.Names(sets.List(containers))))
	}
	return nil, refusal("there is no previous run: the container has not restarted. If the Bar was rolled back, the pods that crashed are gone; onFailure: Halt keeps them")
}

func containerNames(pod *corev1.Pod) []string {
	var names []string
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		names = append(names, c.Name)
	}
	return names
}

// choose returns the pods to read, and a notice if that is none or not all. Those already being
// read come first, then those that are not ready.
func choose(pods []corev1.Pod, reading map[string]position) ([]corev1.Pod, string) {
	pods = slices.Clone(pods)
	rank := func(pod *corev1.Pod) int {
		if _, ok := reading[string(pod.UID)]; ok {
			return 0
		} else if slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return !s.Ready }) {
			return 1
		}
		return 2
	}
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return cmp.Or(rank(&a)-rank(&b), cmp.Compare(a.Name, b.Name)) })
	switch {
	case len(pods) > maxPods:
		return pods[:maxPods], fmt.Sprintf("reading %d of %d pods: name another with --pod", maxPods, len(pods))
	case len(pods) > 0:
		return pods, ""
	}
	return nil, "there is no pod to read"
}

// defaultContainer returns the init container that holds a pod up, else a container that is down
// after a crash, else the usual one.
func defaultContainer(pod *corev1.Pod) string {
	for _, s := range pod.Status.InitContainerStatuses {
		if done := s.State.Terminated != nil && s.State.Terminated.ExitCode == 0; !done && !s.Ready && pod.Status.Phase == corev1.PodPending && (s.RestartCount > 0 || s.State.Waiting == nil) {
			return s.Name
		}
	}
	for _, s := range slices.Concat([]corev1.ContainerStatus{containerStatus(pod, usualContainer(pod))}, pod.Status.ContainerStatuses) {
		if !s.Ready && s.LastTerminationState.Terminated != nil {
			return s.Name
		}
	}
	return usualContainer(pod)
}

// usualContainer returns the container that kubectl would pick.
func usualContainer(pod *corev1.Pod) string {
	if name := pod.Annotations["kubectl.kubernetes.io/default-container"]; slices.Contains(containerNames(pod), name) {
		return name
	}
	return pod.Spec.Containers[0].Name
}

func containerStatus(pod *corev1.Pod, name string) corev1.ContainerStatus {
	for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if s.Name == name {
			return s
		}
	}
	return corev1.ContainerStatus{}
}
