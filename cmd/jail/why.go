package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/jsonc"
	"github.com/jail-sandbox/jail/internal/why"
	"github.com/jail-sandbox/jail/profiles"
)

func newWhyCommand() *cobra.Command {
	var flags runFlags
	var asJSON bool
	actions := []string{"read", "write", "connect"}
	cmd := &cobra.Command{
		Use:   "why [flags] (read PATH | write PATH | connect HOST:PORT)",
		Short: "Say whether the sandbox allows something, and by which rule",
		Long: "Say whether the sandbox allows something, and by which rule from which file.\n" +
			"The status is 0 if it is allowed and 1 if not. connect also takes a Unix socket's path.",
		Example:   "  jail why read ~/.ssh/id_ed25519\n  jail why -p node connect registry.npmjs.org:443",
		ValidArgs: actions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 || args[1] == "" {
				return fmt.Errorf("usage: jail %s", cmd.Use)
			}
			if err := jsonc.Choose(args[0], actions); err != nil {
				return err
			}
			policy, err := flags.policyWithWarnings(cmd)
			if err != nil {
				return err
			}
			answer, err := askWhy(policy, args[0], args[1])
			if err != nil {
				return err
			}
			if err = printAnswer(cmd.OutOrStdout(), answer, asJSON); err == nil && !answer.Allowed {
				return exitStatus(1)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	flags.register(cmd.Flags())
	return cmd
}

func askWhy(policy *profiles.Policy, action, target string) (why.Answer, error) {
	if action == "connect" && (!strings.Contains(target, "/") || strings.Contains(target, "://")) {
		return why.Connect(policy, target)
	}
	// A path means what it would to a command started here. Cleaning it first
	// would misread a .. that follows a symlink.
	if !filepath.IsAbs(target) && target != "~" && !strings.HasPrefix(target, "~/") {
		dir, err := os.Getwd()
		if err != nil {
			return why.Answer{}, err
		}
		target = dir + "/" + target
	}
	switch action {
	case "read":
		return why.Read(policy, target), nil
	case "write":
		return why.Write(policy, target), nil
	}
	return why.Socket(policy, target), nil
}

func printAnswer(w io.Writer, answer why.Answer, asJSON bool) error {
	if asJSON {
		_, err := fmt.Fprintf(w, "%s\n", compactJSON(answer))
		return err
	}
	verdict := "denied"
	if answer.Allowed {
		verdict = "allowed"
	}
	text := fmt.Sprintf("%s: %s %s\n", verdict, answer.Action, display.Escape(answer.Target))
	for _, line := range [][2]string{{"rule", answer.Rule}, {"source", answer.Source}, {"fix", answer.Fix}, {"note", answer.Note}} {
		if line[1] != "" {
			text += fmt.Sprintf("  %-8s%s\n", line[0]+":", display.Escape(line[1]))
		}
	}
	_, err := io.WriteString(w, text)
	return err
}
