package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/credential"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/doctor"
	"github.com/jail-sandbox/jail/internal/runtimes"
	"github.com/jail-sandbox/jail/internal/runtimes/setup"
	"github.com/jail-sandbox/jail/profiles"
)

type initRequest struct{ undo, dryRun bool }

func newInitCommand() *cobra.Command {
	var request initRequest
	cmd := &cobra.Command{
		Use:   "init claude|codex|gemini|opencode",
		Short: "Set an agent runtime up to run its commands and tools under jail",
		Long: `Init adds jail to the runtime's own settings in your home directory, and shows
the change. The rest of each file stays as it is.`,
		Example:   "  jail init claude\n  jail init --undo claude",
		ValidArgs: runtimes.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("usage: jail %s", cmd.Use)
			}
			return request.run(cmd, args[0])
		},
	}
	cmd.Flags().BoolVar(&request.undo, "undo", false, "take jail out of the runtime's settings again")
	cmd.Flags().BoolVarP(&request.dryRun, "dry-run", "n", false, "show the change, and make none")
	return cmd
}

func (r initRequest) run(cmd *cobra.Command, name string) error {
	runtime, err := runtimes.Named(name)
	if err != nil {
		return err
	}
	policy, err := profiles.Load(profiles.Options{})
	if err != nil {
		return err
	}
	connection := setup.Of(runtime, policy)
	prepare, outcome := connection.Install, "%s is set up; restart it, and check with 'jail doctor'. To undo: jail init --undo %[1]s"
	if r.undo {
		prepare, outcome = connection.Undo, "%s no longer runs under jail; restart it"
	}
	plan, err := prepare()
	if err != nil {
		return fmt.Errorf("%w; nothing was changed", err)
	}
	if _, err := io.WriteString(cmd.OutOrStdout(), describePlan(plan)); err != nil || r.dryRun {
		return err
	}
	if err := plan.Apply(); err != nil {
		return fmt.Errorf("%w; the changes above were not made", err)
	}
	if len(plan.Changes) == 0 && plan.Link == "" {
		outcome = "nothing to change for %s"
	}
	display.Printf(cmd.ErrOrStderr(), outcome, runtime)
	if err := connection.Obstacle(); err != nil && !r.undo {
		display.Printf(cmd.ErrOrStderr(), "but %v", err)
	}
	return nil
}

// describePlan masks the lines around a change, which may hold an API key.
func describePlan(plan *setup.Plan) string {
	var text strings.Builder
	if plan.Link != "" {
		text.WriteString("new link: " + display.Escape(plan.Link) + "\n")
	}
	for _, change := range plan.Changes {
		_, patch, _ := strings.Cut(string(diff.Diff("", change.Before, "", change.After)), "@@")
		fmt.Fprintf(&text, "--- %s\n+++ %[1]s\n", display.Escape(change.Path))
		for line := range strings.Lines("@@" + patch) {
			line = strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")
			text.WriteString(display.Escape(credential.Mask(line)) + "\n")
		}
	}
	return text.String()
}

// checkRuntimes adds a check for each runtime that has been set up.
func checkRuntimes(ctx context.Context, options profiles.Options, result *doctor.Result) {
	policy, err := profiles.Load(options)
	if err != nil || result.Backend == "nested" {
		// Another check has said so.
		return
	}
	for _, name := range runtimes.Names() {
		connection := setup.Of(runtimes.Runtime(name), policy)
		if !connection.Exists() {
			continue
		}
		check := doctor.Check{Name: name, OK: true, Detail: "its settings name jail, and a command given to that ran confined"}
		if err := connection.Check(ctx); err != nil {
			check.OK, check.Detail = false, err.Error()
		}
		result.Add(check)
	}
}
