package spread

import (
	"fmt"
	"time"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// Explain says why a cluster is off its share, or may soon be. It returns "" if there is nothing to say.
func Explain(e *api.Share) string {
	until := func(prefix, otherwise string) string {
		if e.Until == nil {
			return otherwise
		}
		return prefix + e.Until.UTC().Format(time.RFC3339)
	}
	switch e.Reason {
	case api.ShareDrained:
		if e.Wanted > 0 {
			return "it keeps these until enough pods are available elsewhere, or for as long as it is silent"
		}
		return "`barkeep undrain` gives it its share back"
	case api.ShareSilent:
		return until("it keeps its order; others take its replicas at ", "it keeps its order")
	case api.ShareDoubted:
		return "most clusters fell silent together, so nothing moves"
	case api.ShareLost:
		return "its replicas go to others; it keeps its order, since it may be serving"
	case api.ShareRecovering:
		return until("others give its replicas back at ", "others give its replicas back once it has been healthy for a while")
	case api.ShareHeld:
		if e.Ready == 0 && e.Wanted > 0 {
			return "it cannot be given another count now; if it is paused, its pods are not counted either"
		}
		return "it cannot be given another count now"
	case api.ShareFull:
		return fmt.Sprintf("it has room for %d", e.Fits) + until("; others take the rest at ", "")
	case api.ShareAutoscaled:
		return "something on the cluster sets the count: remove its autoscaler"
	case api.ShareCovering:
		return "it runs replicas of other clusters"
	case api.ShareKept:
		return "it keeps these until enough pods are available elsewhere"
	}
	return ""
}
