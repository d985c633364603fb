package install

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/internal/text"
	"github.com/barkeep-dev/barkeep/manifests"
)

// pullPatience is how long a pull may keep failing for a cause that could pass. A kubelet tries again after 10 s.
const pullPatience = 30 * time.Second

// pullReasons are the reasons for which a container waits when its image cannot be had.
var pullReasons = []string{
	"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName",
	"RegistryUnavailable", "SignatureValidationFailed",
}

// Runtimes give nothing but a pull error's text to go by.
var (
	// absentImage and refusedLogin match the errors that another try would repeat.
	absentImage  = regexp.MustCompile(`(?i)NeverPull|InvalidImageName|not found|(manifest|name) unknown|no match for`)
	refusedLogin = regexp.MustCompile(`(?i)401 Unauthorized|403 Forbidden|(unauthorized|denied): |access denied|` +
		`no basic auth`)
	// preamble matches the parts that only repeat the image's name.
	preamble = regexp.MustCompile(`rpc error: code = \w+ desc = | \[manifests \S+\]|` +
		`(Back-off pulling image|failed to pull and unpack image|failed to resolve (reference|image)) "\S+"(: |$)`)
)

// pullError says why a pod cannot pull its image, or nothing if that is not its trouble.
func pullError(pod *corev1.Pod) string {
	for _, c := range pod.Status.ContainerStatuses {
		if w := c.State.Waiting; w != nil && slices.Contains(pullReasons, w.Reason) && pod.DeletionTimestamp == nil {
			return explain(w.Reason, preamble.ReplaceAllString(w.Message, ""))
		}
	}
	return ""
}

// pullWatch follows the pulls of a Deployment's image during one wait.
type pullWatch struct {
	image string
	// absentSecret names a pull Secret of the pods that does not exist. It may be on its way, since
	// the install has only just made its namespace.
	absentSecret string
	// failingSince is zero while no pull is failing.
	failingSince time.Time
}

// observe takes the present pods. It returns a notice when a pull begins to fail, and an error once
// more waiting would not help.
func (w *pullWatch) observe(pods []corev1.Pod, now time.Time) (notice string, err error) {
	i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pullError(&pod) != "" })
	if i < 0 {
		w.failingSince = time.Time{}
		return "", nil
	}
	cause := pullError(&pods[i])
	failure := fmt.Sprintf("node %s cannot pull %s: %s", pods[i].Spec.NodeName, w.image, text.Message(cause))
	final := absentImage.MatchString(cause) || refusedLogin.MatchString(cause)
	if w.absentSecret != "" {
		failure += fmt.Sprintf("; there is no Secret %s in %s yet", w.absentSecret, pods[i].Namespace)
		final = false
	}
	began := w.failingSince.IsZero()
	if began {
		w.failingSince = now
	}
	switch {
	case w.absentSecret != "" && now.Sub(w.failingSince) >= pullPatience:
		return "", refuse("%s\n  No agent has changed. Create it, and run the install again:\n    %s",
			failure, createLogin(pods[i].Namespace, w.absentSecret))
	case final, now.Sub(w.failingSince) >= pullPatience:
		return "", refuse("%s\n%s", failure, pullAdvice(w.image, cause, pods[i].Namespace))
	case began:
		return fmt.Sprintf("  Allowing %v for another try: %s", pullPatience, failure), nil
	}
	return "", nil
}

// pullAdvice leads with the likeliest fix. A refusal has two, since many registries refuse what they do not have.
func pullAdvice(image, cause, namespace string) string {
	var first string
	switch {
	case image == manifests.Image:
		first = "The default image is not published."
	case refusedLogin.MatchString(cause):
		first = "Check that --image-pull-secret names a Secret in " + namespace + ", and that its login may pull the image."
	case absentImage.MatchString(cause):
		first = "Check the image's name, and that it was built for the node's platform."
	default:
		first = "Check that the node can reach the registry, and trusts its certificate."
	}
	push, install := mendCommands(image)
	return strings.Join([]string{
		"  " + first + " No agent has changed.",
		"  To push the image from a checkout and install it, with any other flags that you gave:",
		"    " + push,
		"    " + install,
	}, "\n")
}

// mendCommands returns the commands that push an image and install it. They keep the image's name if
// that is in a registry of the user's choice.
func mendCommands(image string) (push, install string) {
	name := "REGISTRY/barkeep:" + manifests.Release
	named, err := reference.ParseNormalizedNamed(image)
	if err == nil && image != manifests.Image && strings.HasPrefix(image, reference.Domain(named)+"/") {
		name, _, _ = strings.Cut(image, "@")
	}
	return "make image-push IMAGE=" + name, "barkeep install --image " + name
}

// unpublished warns of the default image.
func unpublished() string {
	push, install := mendCommands(manifests.Image)
	return fmt.Sprintf("the default image %s is not published; unless the nodes or a mirror have it, "+
		"run `%s` in a checkout, then `%s`", manifests.Image, push, install)
}

func createLogin(namespace, name string) string {
	return fmt.Sprintf("kubectl create secret docker-registry %s --namespace %s "+
		"--docker-server REGISTRY --docker-username USER --docker-password PASSWORD", name, namespace)
}

// absentPullSecret returns the first of a Deployment's pull Secrets that is known not to exist, or "".
func (h *Hub) absentPullSecret(ctx context.Context, d *appsv1.Deployment) string {
	for _, ref := range d.Spec.Template.Spec.ImagePullSecrets {
		secret := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
		if apierrors.IsNotFound(h.Client.Get(ctx, client.ObjectKey{Namespace: d.Namespace, Name: ref.Name}, secret)) {
			return ref.Name
		}
	}
	return ""
}

// retryPulls deletes the pods that failed to pull an image for an earlier install. Their kubelet may not try
// again for five minutes, and until then they would report an error that the user has since mended.
func (h *Hub) retryPulls(ctx context.Context, deployment *unstructured.Unstructured) error {
	pods, err := h.podsOf(ctx, deployment)
	if err != nil {
		return err
	}
	for i := range pods {
		if pullError(&pods[i]) == "" {
			continue
		}
		if err := h.delete(ctx, &pods[i]); err != nil {
			return err
		}
	}
	return nil
}
