// Package hub wires the hub's controllers together.
//
// The packages below it serve two programs: the controller, which `barkeep hub` runs in a pod, and
// the CLI, which runs on a person's machine with that person's rights.
//
// The controller's:
//
//   - bar, ingress, cluster, policyreport, internal/governance and internal/logrelay are the reconcilers.
//     Only this package imports them.
//   - internal/named runs a reconciler for as long as its CRD exists.
//   - liveness judges heartbeats.
//   - changes passes the cache's events to observers, and metrics is one of those.
//
// The CLI's:
//
//   - install, convert, preview, request and logs carry out commands.
//   - internal/drain judges how far a drain is, as a pure function.
//   - console and dashboard show the results.
//
// Both use:
//
//   - targets, render, rollout, summary, internal/delivery and internal/reasons, which are pure
//     functions. A preview therefore decides as the controller does.
//   - input, which reads manifests from files and from ConfigMaps.
//   - work, revision, world and internal/pages, which read and write stored objects.
//   - fleet, the read model. Status, the dashboard, metrics, reports and Policies therefore agree.
//
// Neither program imports the other's packages, and a package that both use imports neither's.
// The depguard rules in .golangci.yml enforce that. Tests are exempt.
package hub
