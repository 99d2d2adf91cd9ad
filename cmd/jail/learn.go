package main

import (
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/explain"
	"github.com/jail-sandbox/jail/internal/sandbox"
)

func newLearnCommand() *cobra.Command {
	request := runRequest{unattended: true}
	cmd := &cobra.Command{
		Use:   "learn [flags] (-- PROGRAM [ARG...] | -c SCRIPT)",
		Short: "Run a command confined, then print the settings that it needs",
		Long: `Learn runs a command in the sandbox, and prints the smallest settings that
would have allowed what was refused. The command's own output goes to stderr.

Secret stores, protected paths and sockets that amount to full access are never
proposed; each gets a warning. A command that gives up at its first refusal may
need another round, with the settings so far.`,
		Example: `  jail learn -- ./build.sh > build.json
  jail --settings build.json -- ./build.sh`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := request.takeArgs(cmd.Flags(), "jail learn"); err != nil {
				return err
			}
			return request.learn()
		},
	}
	request.register(cmd.Flags())
	return cmd
}

func (r *runRequest) learn() error {
	ctx := beginForeground()
	policy, err := r.policy()
	if err != nil {
		return err
	}
	r.traceReads = true
	report := r.execute(ctx, policy, os.Stderr)
	if report.Backend == "" && len(report.Denials) == 0 {
		return endLike(report)
	}
	denials := make([]sandbox.Denial, len(report.Denials))
	for i, d := range report.Denials {
		denials[i] = sandbox.Denial{Kind: sandbox.Kind(d.Kind), Target: d.Target, Rule: d.Rule, Fix: d.Fix}
	}
	settings, warnings := explain.Learn(policy, denials)
	for _, warning := range warnings {
		display.Printf(os.Stderr, "%s", display.Escape(warning))
	}
	switch {
	case report.Backend != "" && !report.Supervised:
		display.Printf(os.Stderr, "warning: no supervisor of ours watched this run, so refused files went unseen")
	case len(denials) == 0:
		r.warn("nothing was refused, so the command needs no further settings")
	case report.ExitCode != 0:
		r.warn("the command failed, and may need more once it gets further; learn again with these settings")
	}
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(settings)
}
