package render

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// correctionMatters reports whether the corrected rules can change what some cluster gets.
func correctionMatters(r *Revision) bool {
	return r.Template != nil && slices.ContainsFunc(r.Template.Spec.Volumes, lacksSource)
}

func lacksSource(volume corev1.Volume) bool { return volume.VolumeSource == corev1.VolumeSource{} }

// stateEmptyDirs spells out the source of a volume that has none, as one written with a bare `emptyDir:`.
// The API server would add it, but as nobody's field, which no later change of source could remove.
func stateEmptyDirs(pod *corev1.PodSpec) {
	for i, volume := range pod.Volumes {
		if lacksSource(volume) {
			pod.Volumes[i].EmptyDir = &corev1.EmptyDirVolumeSource{}
		}
	}
}
