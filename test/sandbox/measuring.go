package sandbox

import (
	"context"
	"os"
)

// ForgetRequests empties the audit log, so that Writes and Requests need not read through a long past.
func (c *Cluster) ForgetRequests() error { return os.Truncate(c.auditPath(), 0) }

// EnableFairness restarts the API server with API Priority and Fairness, which a sandbox otherwise has off.
func (c *Cluster) EnableFairness(ctx context.Context) error {
	c.StopAPIServer()
	c.apiServer.args = append(c.apiServer.args, "--enable-priority-and-fairness=true") // The last such flag counts.
	return c.StartAPIServer(ctx)
}
