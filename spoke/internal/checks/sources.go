package checks

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// source is a server with Prometheus's HTTP API.
type source struct {
	name, address string
	// tenantLabel, if set, keeps each Bar to the series in which it has the Bar's namespace.
	tenantLabel string
}

// Sources are those that a cluster's administrator has named. The zero value has none.
type Sources struct {
	byName map[string]source
	// mistaken is true if an entry could not be read.
	mistaken bool
}

// ParseSources reads entries of the form NAME=URL [tenantLabel=LABEL], with commas or line breaks between them.
// With an error it still returns the entries that are in order.
func ParseSources(value string) (Sources, error) {
	sources := Sources{byName: map[string]source{}}
	var errs []error
	var invalid []string
	var previous string
	for i, entry := range strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == '\n' }) {
		words := strings.Fields(entry)
		if len(words) == 0 {
			continue
		}
		s, err := parseSource(words)
		if strings.EqualFold(s.name, "tenantLabel") {
			// The source that it was meant for must not be open to every tenant meanwhile.
			err, invalid = errors.New("tenantLabel follows its source's address on the same line, without a comma"), append(invalid, previous)
		}
		if _, twice := sources.byName[s.name]; twice && err == nil {
			err = fmt.Errorf("the name %s is taken", s.name)
		}
		if err != nil {
			errs, invalid = append(errs, fmt.Errorf("entry %d: %w", i+1, err)), append(invalid, s.name)
		}
		sources.byName[s.name], previous = s, s.name
	}
	for _, name := range invalid {
		delete(sources.byName, name)
	}
	sources.mistaken = len(errs) > 0
	return sources, errors.Join(errs...)
}

func parseSource(words []string) (source, error) {
	var s source
	s.name, s.address, _ = strings.Cut(words[0], "=")
	address, err := url.Parse(s.address)
	switch {
	case len(validation.IsDNS1123Label(s.name)) > 0, err != nil, address.Host == "", address.Scheme != "http" && address.Scheme != "https":
		return s, errors.New("write it like prometheus=http://prometheus.monitoring:9090")
	case address.User != nil:
		return s, fmt.Errorf("the address has a user or a password: put a token in the Secret %s instead", api.MetricCredentialsName)
	}
	for _, option := range words[1:] {
		label, known := strings.CutPrefix(option, "tenantLabel=")
		if !known || !model.LegacyValidation.IsValidLabelName(label) {
			return s, errors.New("all that may follow the address is one like tenantLabel=namespace: put a comma before the next source")
		}
		s.tenantLabel = label
	}
	return s, nil
}

// find returns a source. Its error is for a tenant, and so holds no address.
func (s Sources) find(name string) (source, error) {
	if found, known := s.byName[name]; known {
		return found, nil
	}
	fix := "have its administrator add one to the agent variable METRIC_SOURCES"
	if s.mistaken {
		fix = "its agent variable METRIC_SOURCES has a mistake, which the agent's log names"
	} else if len(s.byName) > 0 {
		fix = "use " + text.Names(slices.Sorted(maps.Keys(s.byName))) + ", or " + fix
	}
	return source{}, fmt.Errorf("the cluster has no metric source %s: %s", name, fix)
}
