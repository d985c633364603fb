package sandbox

import (
	"context"
	"fmt"
)

// Dashboard returns the hosted dashboard's process once it is the only one, and is ready. Its Address is
// where it serves. It works after Options.Dashboard and after `barkeep install --dashboard`.
// A new pod has a new address; Hub.RestartPod keeps it.
func (f *Fleet) Dashboard(ctx context.Context) (Process, error) {
	var found Process
	err := until(ctx, "the dashboard", func() error {
		all := f.Hub.kubelet.Dashboards()
		if len(all) != 1 {
			return fmt.Errorf("it has %d pods", len(all))
		}
		found = all[0]
		if !found.Ready {
			return fmt.Errorf("it is not ready, and %s ends with:\n%s", found.LogPath, tail(found.LogPath))
		}
		return nil
	})
	return found, err
}

func (f *Fleet) waitForDashboard(ctx context.Context) error {
	p, err := f.Dashboard(ctx)
	if err == nil {
		_, _ = fmt.Fprintf(f.opts.Progress, "The dashboard is at http://%s\n", p.Address)
	}
	return err
}
