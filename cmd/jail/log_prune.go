package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/display"
)

func newLogPruneCommand(scope *logScope) *cobra.Command {
	var cutoff time.Time
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Remove old logs, leaving the rest verifiable",
		Long: `Remove the logs whose last entry is older than an age or a date.

The latest session's log stays, and so does one that does not verify or that a
collector has not received in full.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cutoff.IsZero() {
				return errors.New("say which logs to remove, as in --older-than 30d")
			}
			if err := scope.resolve(); err != nil {
				return err
			}
			verb := "removed"
			if dryRun {
				verb = "would remove"
			}
			projects, err := scope.projects()
			for _, project := range projects {
				results, pruneErr := project.Prune(cutoff, dryRun)
				err = errors.Join(err, pruneErr)
				for _, result := range results {
					line := fmt.Sprintf("%s %s: %d entries", verb, result.Path, result.Entries)
					if result.Kept != "" {
						line = fmt.Sprintf("kept %s: %s", result.Path, result.Kept)
					}
					_, printErr := fmt.Fprintln(cmd.OutOrStdout(), display.Escape(line))
					err = errors.Join(err, printErr)
				}
			}
			return err
		},
	}
	cmd.Flags().Func("older-than", "an `AGE` such as 30d, or a date", setMoment(&cutoff))
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would be removed")
	return cmd
}
