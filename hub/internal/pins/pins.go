// Package pins reads and writes the annotation that holds clusters on their revision.
package pins

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// MaxReason is how many bytes of a reason are shown.
const MaxReason = 200

// Pin holds one cluster.
type Pin struct {
	Cluster string `json:"cluster"`
	Reason  string `json:"reason,omitempty"`
	// Until is zero for a pin with no end.
	Until time.Time `json:"until,omitzero"`
}

// Holds reports whether the pin has not ended.
func (p Pin) Holds(now time.Time) bool { return p.Until.IsZero() || now.Before(p.Until) }

// String describes the pin without naming its cluster.
func (p Pin) String() string {
	words := "pinned"
	if !p.Until.IsZero() {
		words += " until " + p.Until.UTC().Format(time.RFC3339)
	}
	if p.Reason != "" {
		words += ": " + text.Clip(p.Reason, MaxReason)
	}
	return words
}

// Of returns a Bar's pins, those that have ended included.
func Of(bar *api.Bar) ([]Pin, error) {
	all, err := parse(strings.TrimSpace(bar.Annotations[api.AnnotationPin]))
	if err != nil {
		return nil, fmt.Errorf("the annotation %s cannot be read (%w): write it like shop1,shop2, "+
			"or like [{cluster: shop1, reason: audit, until: 2030-01-02T15:04:05Z}]", api.AnnotationPin, err)
	}
	return all, nil
}

// Holding returns those of a Bar's pins that have not ended.
func Holding(bar *api.Bar, now time.Time) ([]Pin, error) {
	all, err := Of(bar)
	return slices.DeleteFunc(all, func(pin Pin) bool { return !pin.Holds(now) }), err
}

func parse(value string) ([]Pin, error) {
	var all []Pin
	if strings.HasPrefix(value, "[") || strings.HasPrefix(value, "-") {
		if err := yaml.UnmarshalStrict([]byte(value), &all); err != nil {
			return nil, errors.New(text.Clip(err.Error(), MaxReason))
		}
	} else {
		for name := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			all = append(all, Pin{Cluster: name})
		}
	}
	for _, pin := range all {
		if len(validation.IsDNS1123Subdomain(pin.Cluster)) > 0 {
			return nil, fmt.Errorf("%q is not the name of a cluster", text.Clip(pin.Cluster, 64))
		}
		if _, err := pin.Until.MarshalJSON(); err != nil { // Some times can be parsed and not written.
			return nil, fmt.Errorf("the pin of %s ends at no valid time", pin.Cluster)
		}
	}
	return all, nil
}

// Format returns the annotation's value for some pins. It is empty for none.
func Format(all []Pin) string {
	if len(all) == 0 {
		return ""
	}
	value, _ := json.Marshal(all) // Only a year past 9999 could fail.
	return notInYAML.ReplaceAllStringFunc(string(value), func(char string) string { return fmt.Sprintf(`\u%04x`, []rune(char)[0]) })
}

// notInYAML matches what JSON leaves as it is, and YAML refuses or alters unless it is escaped.
var notInYAML = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)
