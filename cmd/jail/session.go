package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/session"
)

func newSessionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "session",
		Short: "Start, inspect, report to, resume and end named sessions",
		Long: `A named session ties runs together: they share one log, their approvals, and the
counters that stop an agent that keeps going wrong. A session starts the first
time its ID is used. Give the ID as an argument, with --session, or in JAIL_SESSION.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		newSessionStartCommand(), newSessionListCommand(), newSessionStatusCommand(),
		newSessionReportCommand(), newSessionReasoningCommand(),
		newSessionChangeCommand("resume", "Let a stopped or ended session go on", (*gate.Gate).Resume),
		newSessionChangeCommand("end", "End a session, and forget its approvals", (*gate.Gate).End),
	)
	return cmd
}

// sessionFlags holds the flags of a run that bear on a session.
type sessionFlags struct{ runFlags }

func (f *sessionFlags) attach(cmd *cobra.Command, names ...string) *cobra.Command {
	var all cobra.Command
	f.register(all.Flags())
	for _, name := range append(names, "session", "workspace", "settings") {
		cmd.Flags().AddFlag(all.Flags().Lookup(name))
	}
	return cmd
}

func (f *sessionFlags) config(cmd *cobra.Command, args []string) (gate.Config, error) {
	if len(args) > 0 {
		if cmd.Flags().Changed("session") && args[0] != f.session {
			return gate.Config{}, fmt.Errorf("two sessions are named, %q and %q; give one", args[0], f.session)
		}
		f.session = args[0]
	}
	if f.session == "" {
		return gate.Config{}, errors.New("no session is named; give its ID, or set JAIL_SESSION")
	}
	policy, err := f.policy()
	return gate.Config{
		Policy: policy, Session: f.session, Agent: f.agent, Trust: f.trust,
		Warn: func(message string) { display.Printf(cmd.ErrOrStderr(), "%s", message) },
	}, err
}

// use opens the session's gate for one job.
func (f *sessionFlags) use(cmd *cobra.Command, args []string, job func(*gate.Gate) error) error {
	config, err := f.config(cmd, args)
	if err != nil {
		return err
	}
	g, err := gate.Open(config)
	if err != nil {
		return err
	}
	if err := job(g); err != nil {
		_ = g.Close() // The job's error is the one that matters.
		return err
	}
	return g.Close()
}

func newSessionStartCommand() *cobra.Command {
	var flags sessionFlags
	return flags.attach(&cobra.Command{
		Use:   "start [ID]",
		Short: "Start a session or add an agent to one, and print its ID",
		Long: `Start a session, or add an agent to one, and print the session's ID. With no ID, one
is made up. A score given with --trust caps that agent for the whole session.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && !cmd.Flags().Changed("session") {
				flags.session = session.NewID()
			}
			return flags.use(cmd, args, func(g *gate.Gate) error {
				if err := g.Register(); err != nil {
					return err
				}
				fmt.Fprintln(cmd.OutOrStdout(), flags.session)
				return failIfStopped(cmd, g)
			})
		},
	}, "agent", "trust")
}

func failIfStopped(cmd *cobra.Command, g *gate.Gate) error {
	status, err := g.Status()
	if err != nil || status.Checkpoint == nil {
		return err
	}
	display.Printf(cmd.ErrOrStderr(), "%s", status.Advice())
	return exitStatus(1)
}

func newSessionChangeCommand(name, short string, change func(*gate.Gate) error) *cobra.Command {
	var flags sessionFlags
	return flags.attach(&cobra.Command{
		Use:   name + " [ID]",
		Short: short,
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// A mistyped ID must not start a session.
			if _, err := flags.status(cmd, args); err != nil {
				return err
			}
			return flags.use(cmd, args, change)
		},
	})
}

func (f *sessionFlags) status(cmd *cobra.Command, args []string) (gate.Status, error) {
	config, err := f.config(cmd, args)
	if err != nil {
		return gate.Status{}, err
	}
	return gate.StatusOf(config)
}

func newSessionStatusCommand() *cobra.Command {
	var flags sessionFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status [ID]",
		Short: "Show a session's agents, breaker, SLO and checkpoint",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			status, err := flags.status(cmd, args)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(status)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), status.String())
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return flags.attach(cmd)
}

func newSessionListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the sessions of every workspace",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			sessions, err := listSessions()
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(sessions)
			}
			width := 0
			for _, s := range sessions {
				width = max(width, len(s.ID))
			}
			for _, s := range sessions {
				fmt.Fprintf(cmd.OutOrStdout(), "%-*s  %-7s  %s  %s\n", width, s.ID, s.State, s.Started.Format(time.RFC3339), display.Escape(s.Workspace))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func listSessions() ([]session.Summary, error) {
	policy, err := new(runFlags).policy()
	if err != nil {
		return nil, err
	}
	return session.List(policy.DataDir(), time.Now(), func(err error) { display.Printf(os.Stderr, "%v", err) })
}
