package main

import "github.com/barkeep-dev/barkeep/hub/fleet"

const (
	// different is the exit status of `diff` if something would change.
	different = 1
	// unfinished is the exit status for a rollout that has neither succeeded nor failed.
	unfinished = 2
)

// exitCodes are those of the commands for pipelines: status is for `status` and `rollout status`.
// The columns differ because `diff` keeps the 1 and 2 of `kubectl diff`. docs/pipelines.md has the same table.
var exitCodes = map[fleet.Result]struct{ status, diff int }{
	fleet.ResultDone:             {status: 0, diff: 0},
	fleet.ResultFailed:           {status: 1, diff: 2},
	fleet.ResultUnfinished:       {status: unfinished, diff: 4},
	fleet.ResultWaitingForPerson: {status: 3, diff: 3},
}

// statusExit ends `status` or `rollout status` with a result. why may be nil.
func statusExit(result fleet.Result, why error) error { return exitWith(exitCodes[result].status, why) }

// diffExit ends `diff` with a result. why may be nil.
func diffExit(result fleet.Result, why error) error { return exitWith(exitCodes[result].diff, why) }

func exitWith(status int, why error) error {
	if status == 0 {
		return nil
	}
	return exitError{status, why}
}
