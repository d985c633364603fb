package governance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/summary"
	"github.com/barkeep-dev/barkeep/internal/text"
)

const (
	// withdrawn is Pending in the ConfigMap, for a cluster whose last verdict was Compliant.
	withdrawn = "Withdrawn"
	// maxCauses is the most bytes that a ConfigMap spends on causes. It leaves room within 1 MiB for
	// 10,000 clusters with the longest names.
	maxCauses = 192 << 10

	noVerdict  = "the hub has no verdict for this cluster"
	seeStatus  = "run barkeep status for the cause"
	inProgress = "this cluster is not yet healthy on the Bar's current revision"
)

// verdict is a Bar's state on one cluster, in a Policy's words: Compliant, NonCompliant or Pending.
type verdict struct {
	state api.Compliance
	cause string
}

// verdicts are a Bar's, by cluster.
type verdicts map[string]verdict

func verdictOf(row *fleet.Row) verdict {
	v, message := verdict{state: row.Compliance}, row.Message
	if v.state != api.Compliant && v.state != api.NonCompliant {
		v.state = api.Pending
	}
	// These messages change with each step of a rollout.
	if row.Compliance == api.Pending && (row.Reason == api.ReasonProgressing || row.Reason == api.ReasonWaiting) {
		message = inProgress
	}
	v.cause = text.Message(strings.TrimSuffix(row.Reason+": "+message, ": "))
	return v
}

// data returns the content of the ConfigMap, given what it holds now. Each cluster's value, such as
// NonCompliant.3, is also the key of its cause, which clusters share. The worst verdicts get room first.
func (all verdicts) data(stored map[string]string) map[string]string {
	data := map[string]string{
		string(api.Compliant): seeStatus, string(api.NonCompliant): seeStatus, withdrawn: seeStatus, string(api.Pending): seeStatus,
		absent: noVerdict,
	}
	clusters := slices.SortedFunc(maps.Keys(all), func(a, b string) int {
		return cmp.Or(summary.Severity(all[b].state)-summary.Severity(all[a].state), cmp.Compare(a, b))
	})
	keys, room := map[[2]string]string{}, maxCauses
	for _, cluster := range clusters {
		v := all[cluster]
		state := string(v.state)
		if was, _, _ := strings.Cut(stored[cluster], "."); v.state == api.Pending && (was == string(api.Compliant) || was == withdrawn) {
			state = withdrawn
		}
		shared := [2]string{state, v.cause}
		if keys[shared] == "" {
			key, cause := fmt.Sprintf("%s.%d", state, len(keys)), escape(v.cause)
			if size := len(key) + len(cause); size <= room {
				keys[shared], data[key] = key, cause
				room -= size
			}
		}
		data[cluster] = cmp.Or(keys[shared], state)
	}
	return data
}

// escape returns s as the inside of a Go string literal, with no character that means anything to YAML
// within quotes, or to a template. The propagator pastes it into YAML, and the cluster evaluates the literal.
func escape(s string) string {
	var out strings.Builder
	for _, c := range []byte(s) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte(" .,:/-", c) >= 0 {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, `\x%02x`, c)
		}
	}
	return out.String()
}
