package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/gate"
)

func newSessionReportCommand() *cobra.Command {
	var flags sessionFlags
	var report gate.Report
	cmd := &cobra.Command{
		Use:   "report [ID] (--violation TYPE | --good-turn | --model-call STAGE | --user-message TEXT)",
		Short: "Tell a session of a turn, a model call or a message from the user",
		Long: `Tell a session what only the agent's runtime can see.

Exit status: 0 go on; 1 the session is stopped, or with "--model-call begin" the
circuit breaker refuses the call; 125 error.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if report.UserMessage == "-" {
				text, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), gate.MaxUserMessageBytes+1))
				if err != nil {
					return err
				}
				report.UserMessage = string(text)
			}
			if err := report.Check(); err != nil {
				return err
			}
			return flags.use(cmd, args, func(g *gate.Gate) error {
				wait, err := g.Report(report)
				if wait > 0 {
					display.Printf(cmd.ErrOrStderr(), "the circuit breaker is open; try again in %v", wait)
					return exitStatus(1)
				}
				if err != nil || report.ModelCall == "begin" {
					return err
				}
				return failIfStopped(cmd, g)
			})
		},
	}
	set := cmd.Flags()
	set.StringVar(&report.Violation, "violation", "", "a bad turn of any `TYPE`, such as ConflictingEvidence")
	set.BoolVar(&report.GoodTurn, "good-turn", false, "a turn that went well")
	set.StringVar(&report.ModelCall, "model-call", "", "a model call's `STAGE`: begin, success or failure")
	set.StringVar(&report.UserMessage, "user-message", "", "`TEXT` that the user wrote, for auto mode; - reads stdin")
	set.StringVar(&report.Reason, "reason", "", "`TEXT` to log with a violation or a failure")
	kinds := []string{"violation", "good-turn", "model-call", "user-message"}
	cmd.MarkFlagsOneRequired(kinds...)
	cmd.MarkFlagsMutuallyExclusive(kinds...)
	return flags.attach(cmd, "agent", "trust")
}

func newSessionReasoningCommand() *cobra.Command {
	var flags sessionFlags
	var text string
	cmd := &cobra.Command{
		Use:   "reasoning [ID]",
		Short: "Log a digest of the reasoning on stdin, never the text, and print it",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			input := cmd.InOrStdin()
			if cmd.Flags().Changed("text") {
				input = strings.NewReader(text)
			}
			return flags.use(cmd, args, func(g *gate.Gate) error {
				digest, err := g.Reasoning(input)
				if err == nil {
					_, err = fmt.Fprintln(cmd.OutOrStdout(), digest)
				}
				return err
			})
		},
	}
	cmd.Flags().StringVar(&text, "text", "", "the reasoning as `TEXT`, instead of stdin")
	return flags.attach(cmd, "agent", "trust")
}
