package render

import (
	_ "crypto/sha256" // The reference parser takes only digests whose algorithm is linked in.
	_ "crypto/sha512"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// mirrorAll rewrites the images of containers. It looks each one's rules up, as there may be thousands of both.
func mirrorAll(containers []*corev1.Container, rules []api.RegistryMirror) error {
	if len(rules) == 0 {
		return nil
	}
	// A rule with a scheme is a mistake for every image that no later rule matches.
	bySource, mistake := map[string]int{}, 0
	for i, rule := range rules {
		source := sourceOf(rule)
		bySource[source] = i
		if strings.Contains(source, "://") {
			mistake = i
		}
	}
	for _, c := range containers {
		last := mistake
		if named, err := reference.ParseNormalizedNamed(c.Image); err == nil {
			for prefix := named.Name(); prefix != "."; prefix = path.Dir(prefix) {
				last = max(last, bySource[prefix])
			}
		}
		image, err := mirror(c.Image, rules[last:last+1])
		if err != nil {
			return fmt.Errorf("registries: container %q: %w", c.Name, err)
		}
		c.Image = image
	}
	return nil
}

// sourceOf returns a rule's source as the start of a full image name.
func sourceOf(rule api.RegistryMirror) string {
	source := strings.TrimSuffix(rule.Source, "/")
	if source == "index.docker.io" || strings.HasPrefix(source, "index.docker.io/") {
		return strings.TrimPrefix(source, "index.")
	}
	return source
}

// mirror rewrites an image by the last rule whose source is a prefix of its full name, ending at a
// path boundary. An image that no rule matches stays as it was written.
func mirror(image string, rules []api.RegistryMirror) (string, error) {
	if len(rules) == 0 || image == "" {
		return image, nil
	}
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return "", fmt.Errorf("image %q: %w", image, err)
	}
	for _, rule := range slices.Backward(rules) {
		source := sourceOf(rule)
		if strings.Contains(source, "://") {
			return "", fmt.Errorf("source %q: write a registry without a scheme", rule.Source)
		}
		if !strings.HasPrefix(named.Name()+"/", source+"/") {
			continue
		}
		name := strings.TrimSuffix(rule.Mirror, "/") + strings.TrimPrefix(named.Name(), source)
		if parsed, err := reference.ParseNormalizedNamed(name); err != nil {
			return "", fmt.Errorf("mirror %q gives the image %q: %w", rule.Mirror, name, err)
		} else if !reference.IsNameOnly(parsed) {
			return "", fmt.Errorf("mirror %q stands for a whole repository: give it a path, and no tag or digest", rule.Mirror)
		}
		return name + strings.TrimPrefix(named.String(), named.Name()), nil
	}
	return image, nil
}
