package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/gate"
)

// A runtimeReport is one thing that an agent's runtime tells its session.
type runtimeReport struct {
	violation, modelCall, userMessage, reason string
	goodTurn                                  bool
}

func newSessionReportCommand() *cobra.Command {
	var flags sessionFlags
	var report runtimeReport
	cmd := &cobra.Command{
		Use:   "report [ID] (--violation TYPE | --good-turn | --model-call STAGE | --user-message TEXT)",
		Short: "Tell a session of a turn, a model call or a message from the user",
		Long: `Tell a session what only the agent's runtime can see.

Exit status: 0 go on; 1 the session is stopped, or with "--model-call begin" the
circuit breaker refuses the call; 125 error.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			send, err := report.prepare(cmd)
			if err != nil {
				return err
			}
			return flags.use(cmd, args, func(g *gate.Gate) error {
				if err := send(g); err != nil || report.modelCall == "begin" {
					return err
				}
				return failIfStopped(cmd, g)
			})
		},
	}
	set := cmd.Flags()
	set.StringVar(&report.violation, "violation", "", "a bad turn of any `TYPE`, such as ConflictingEvidence")
	set.BoolVar(&report.goodTurn, "good-turn", false, "a turn that went well")
	set.StringVar(&report.modelCall, "model-call", "", "a model call's `STAGE`: begin, success or failure")
	set.StringVar(&report.userMessage, "user-message", "", "`TEXT` that the user wrote, for auto mode; - reads stdin")
	set.StringVar(&report.reason, "reason", "", "`TEXT` to log with a violation or a failure")
	kinds := []string{"violation", "good-turn", "model-call", "user-message"}
	cmd.MarkFlagsOneRequired(kinds...)
	cmd.MarkFlagsMutuallyExclusive(kinds...)
	return flags.attach(cmd, "agent", "trust")
}

// prepare checks the report before any session is touched.
func (r runtimeReport) prepare(cmd *cobra.Command) (send func(*gate.Gate) error, err error) {
	switch {
	case r.violation != "":
		return func(g *gate.Gate) error {
			return g.ReportViolation(gate.Violation{Type: r.violation, Reason: r.reason})
		}, nil
	case r.goodTurn:
		return (*gate.Gate).ReportGoodTurn, nil
	case r.userMessage == "-":
		text, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), gate.MaxUserMessageBytes+1))
		return func(g *gate.Gate) error { return g.HearUser(string(text)) }, err
	case r.userMessage != "":
		return func(g *gate.Gate) error { return g.HearUser(r.userMessage) }, nil
	case r.modelCall == "begin":
		return func(g *gate.Gate) error { return beginModelCall(cmd, g) }, nil
	case r.modelCall == "success":
		return func(g *gate.Gate) error { return g.ReportModelCall(nil) }, nil
	case r.modelCall == "failure":
		return func(g *gate.Gate) error { return g.ReportModelCall(errors.New(cmp.Or(r.reason, "no reason given"))) }, nil
	case r.modelCall != "":
		return nil, fmt.Errorf("--model-call %q: use begin, success or failure", r.modelCall)
	}
	return nil, errors.New("the report is empty; see 'jail session report --help'")
}

func beginModelCall(cmd *cobra.Command, g *gate.Gate) error {
	wait, err := g.AdmitModelCall()
	if err != nil || wait == 0 {
		return err
	}
	display.Printf(cmd.ErrOrStderr(), "the circuit breaker is open; try again in %v", wait.Truncate(time.Second)+time.Second)
	return exitStatus(1)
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
