package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/barkeep-dev/barkeep/hub/input"
)

// readsManifests sets up a command that takes its input from -f. Its status 1 is a finding, as it
// is for `kubectl diff`, so every error ends it with status 2.
func readsManifests(cmd *cobra.Command, run func(objects []input.Object) (finding bool, err error)) {
	failed := func(err error) error { return exitError{status: 2, err: err} }
	paths := cmd.Flags().StringArrayP("filename", "f", nil,
		fmt.Sprintf("A YAML or JSON file, a folder of them, or - for stdin; %d MiB in all. Repeatable", input.MaxSize>>20))
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return failed(cmd.Parent().FlagErrorFunc()(cmd, err)) })
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(*paths) == 0 || len(args) > 0 {
			return failed(fmt.Errorf("name each file or folder with -f, as in `%s -f app.yaml`", cmd.CommandPath()))
		}
		return untilInterrupted(cmd.Context(), failed(errors.New("interrupted")), func() error {
			objects, err := input.Read(*paths, cmd.InOrStdin())
			if err != nil {
				return failed(err)
			}
			if finding, err := run(objects); err != nil {
				return failed(err)
			} else if finding {
				return exitError{status: 1}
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
