package rollout

import (
	"slices"
	"strings"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/internal/pins"
)

// pinsPrefix marks the one handled request that is about the pins. They are a state and may return to an
// earlier value, so only the latest is kept.
const pinsPrefix = "pins-"

func aboutPins(handled string) bool { return strings.HasPrefix(handled, pinsPrefix) }

// SawPins reports whether the hub has seen the pins that a Bar has now.
func SawPins(bar *api.Bar, s *api.RolloutState) bool {
	value := bar.Annotations[api.AnnotationPin]
	if value == "" {
		return !slices.ContainsFunc(s.HandledRequests, aboutPins)
	}
	return slices.Contains(s.HandledRequests, pinsPrefix+digest(api.AnnotationPin, value))
}

// seePins notes the Bar's pins as seen, which is the answer that `barkeep rollout pin` waits for.
func (s *steering) seePins() {
	if SawPins(s.bar, s.state) {
		return
	}
	s.state.HandledRequests = slices.DeleteFunc(s.state.HandledRequests, aboutPins)
	if value := s.bar.Annotations[api.AnnotationPin]; value != "" {
		s.remember(pinsPrefix + digest(api.AnnotationPin, value))
	}
	switch held, err := pins.Holding(s.bar, s.history.Now); {
	case err != nil: // It has stalled the Bar.
	case len(held) == 0:
		s.record(api.ActionUnpin, s.state.Revision, "")
	default:
		var clusters []string
		for _, pin := range held {
			clusters = append(clusters, pin.Cluster)
		}
		s.record(api.ActionPin, s.state.Revision, strings.Join(clusters, ", "))
	}
}
