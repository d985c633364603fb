package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/input"
)

func addFileFlag(cmd *cobra.Command, paths *[]string) {
	cmd.Flags().StringArrayVarP(paths, "filename", "f", nil,
		fmt.Sprintf("A YAML or JSON file, a folder of them, or - for stdin; %d MiB in all. Repeatable", input.MaxSize>>20))
}

func errNoFiles(cmd *cobra.Command) error {
	return fmt.Errorf("name each file or folder with -f, as in `%s -f app.yaml`", cmd.CommandPath())
}

// reportsFindings sets up a command whose status 1 is a finding, as it is for `kubectl diff`.
// So every error ends it with status 2, unless it has a status of its own.
func reportsFindings(cmd *cobra.Command, run func(args []string) (finding bool, err error)) {
	failed := func(err error) error { return diffExit(fleet.ResultFailed, err) }
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return failed(cmd.Parent().FlagErrorFunc()(cmd, err)) })
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return untilInterrupted(cmd.Context(), failed(errors.New("interrupted")), func() error {
			finding, err := run(args)
			_, hasStatus := errors.AsType[exitError](err)
			switch {
			case hasStatus:
				return err
			case err != nil:
				return failed(err)
			case finding:
				return exitError{status: different}
			}
			return nil
		})
	}
}

// untilInterrupted returns the result of work, or the given error as soon as the context ends. Neither
// a read of a pipe nor a parser can be cancelled, so the work is left to end with the program.
func untilInterrupted(ctx context.Context, interrupted error, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return interrupted
	}
}
