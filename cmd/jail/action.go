package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/ghaction"
)

// newActionCommand is hidden, because only action.yml and its shells run it.
func newActionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "action", Short: "The steps of the GitHub Action", Hidden: true}
	cmd.AddCommand(&cobra.Command{
		Use:   "setup",
		Short: "Judge the event, and confine the job's later steps",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ghaction.Setup(cmd.Context(), func(message string) { display.Printf(cmd.ErrOrStderr(), "%s", message) })
		},
	}, &cobra.Command{
		Use:                "step DIR [BASH-ARGUMENT...]",
		Short:              "Run one step",
		Args:               cobra.MinimumNArgs(1),
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			status, err := ghaction.Step(args[0], args[1:])
			if errors.Is(err, ghaction.ErrRefused) {
				warnOn(cmd)(err)
				return exitStatus(126)
			} else if err != nil {
				return err
			}
			return exitStatus(status)
		},
	})
	return cmd
}
