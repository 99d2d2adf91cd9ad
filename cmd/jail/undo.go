package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/snapshot"
	"github.com/jail-sandbox/jail/profiles"
)

const maxConflictsShown = 20

func newUndoCommand() *cobra.Command {
	var flags snapshotFlags
	var force bool
	cmd := &cobra.Command{
		Use:   "undo",
		Short: "Put the workspace back as it was before the last --snapshot run",
		Long: `Put the workspace back as it was before the last --snapshot run: contents, modes
and symlinks, whether git tracks them or not. If that would overwrite anything
that changed after the run, nothing is undone and the status is 1.`,
		Example: "  jail --snapshot -- make install\n  jail undo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.with(func(_ *profiles.Policy, last *snapshot.Snapshot, changes []snapshot.Change) error {
				if len(changes) == 0 {
					fmt.Fprintln(cmd.OutOrStdout(), "nothing to undo")
					return nil
				}
				if !force {
					if err := refuseLoss(last, changes); err != nil {
						return err
					}
				}
				if err := last.Undo(changes); err != nil {
					return err
				}
				fmt.Fprintf(cmd.OutOrStdout(), "undid the changes to %d path(s)\n", len(changes))
				return nil
			})
		},
	}
	flags.register(cmd.Flags())
	cmd.Flags().BoolVar(&force, "force", false, "overwrite later edits of the paths that the run changed")
	return cmd
}

func refuseLoss(last *snapshot.Snapshot, changes []snapshot.Change) error {
	if !last.Finished {
		display.Printf(os.Stderr, "nothing was undone: jail was killed during that run, so later edits can't be told from the run's own; check `jail diff`, then add --force")
		return exitStatus(1)
	}
	conflicts, err := last.Conflicts(changes)
	if err != nil || len(conflicts) == 0 {
		return err
	}
	for _, name := range conflicts[:min(len(conflicts), maxConflictsShown)] {
		display.Printf(os.Stderr, "changed after the run: %s", display.Escape(name))
	}
	display.Printf(os.Stderr, "nothing was undone, because %d path(s) changed after the run; --force overwrites such edits, and keeps files that were added", len(conflicts))
	return exitStatus(1)
}
