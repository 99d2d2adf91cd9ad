package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/doctor"
)

func newDoctorCommand() *cobra.Command {
	var (
		flags  runFlags
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try each protection on this machine, and say what holds",
		Long: `Doctor makes each attempt twice in a scratch home directory: with no sandbox,
where it must work, and in one. It exits with 1 if a protection does not hold.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			result := doctor.Examine(cmd.Context(), doctor.Options{
				Settings: flags.options(), NoNamespaces: flags.noNamespaces, Self: []string{self, "doctor", "attempt"},
			})
			checkRuntimes(cmd.Context(), flags.options(), &result)
			if asJSON {
				err = json.NewEncoder(cmd.OutOrStdout()).Encode(result)
			} else {
				_, err = io.WriteString(cmd.OutOrStdout(), formatChecks(result))
			}
			if err == nil && !result.OK {
				return exitStatus(1)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().StringVar(&flags.settings.Sandbox.Backend, "backend", "", "try the back end `NAME`: auto, landlock, bwrap or seatbelt")
	cmd.Flags().BoolVar(&flags.noNamespaces, "no-namespaces", false, "behave as in a locked-down container")
	cmd.Flags().StringVar(&flags.settingsFile, "settings", "", "a further settings `FILE`")
	cmd.AddCommand(&cobra.Command{
		Use:    "attempt",
		Hidden: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			return doctor.Attempt(args, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	})
	return cmd
}

func formatChecks(result doctor.Result) string {
	var text strings.Builder
	for _, check := range result.Checks {
		mark := "FAIL"
		if check.OK {
			mark = "ok"
		} else if check.Optional {
			mark = "note"
		}
		fmt.Fprintf(&text, "%-4s  %-15s  %s\n", mark, check.Name, display.Escape(check.Detail))
	}
	if result.OK {
		return text.String() + "\nThe sandbox works on this machine.\n"
	}
	return text.String() + "\nSomething does not hold; see the lines marked FAIL.\n"
}
