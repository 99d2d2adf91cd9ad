package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/backends"
	"github.com/jail-sandbox/jail/internal/builtin"
)

func newProfileCommand() *cobra.Command {
	return commandGroup("profile", "List, show and render the built-in profiles",
		&cobra.Command{Use: "list", Short: "List the built-in profiles", Args: cobra.NoArgs, RunE: listProfiles},
		&cobra.Command{Use: "show NAME", Short: "Print a built-in profile's settings", Args: cobra.ExactArgs(1), RunE: showProfile},
		newProfileRenderCommand())
}

func listProfiles(cmd *cobra.Command, _ []string) error {
	var text strings.Builder
	for _, profile := range builtin.All() {
		fmt.Fprintf(&text, "%s\t%s\n", profile.Name, profile.Summary)
	}
	return printColumns(cmd.OutOrStdout(), text.String())
}

func showProfile(cmd *cobra.Command, args []string) error {
	profile, err := builtin.Lookup(args[0])
	if err != nil {
		return fmt.Errorf("unknown profile: %w", err)
	}
	_, err = io.WriteString(cmd.OutOrStdout(), profile.Text)
	return err
}

func newProfileRenderCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "render [NAME...]",
		Short: "Print the Landlock rules, bubblewrap arguments or Seatbelt profile that a run would get",
		RunE: func(cmd *cobra.Command, names []string) error {
			flags.settings.Profiles = append(flags.settings.Profiles, names...)
			policy, err := flags.policyWithWarnings(cmd)
			if err != nil {
				return err
			}
			candidates, err := backends.Candidates(policy.Settings().Sandbox.Backend, flags.noNamespaces)
			if err != nil {
				return err
			}
			if len(candidates) == 0 {
				return backends.NoneError{}
			}
			text, err := candidates[0].Render(policy)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSuffix(text, "\n"))
			return err
		},
	}
	flags.register(cmd.Flags())
	return cmd
}
