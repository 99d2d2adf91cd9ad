package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/mcp"
)

func newMCPCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve sandboxed tools to an MCP client on stdin and stdout",
		Long: `Mcp is a Model Context Protocol server with six tools: shell_run, read_file,
write_file, delete_file, list_files and http_request. Each call passes the gate,
is held to the same policy as a run, and is logged.`,
		Example: `  claude mcp add jail -- jail mcp --workspace "$PWD" -p node`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if flags.report != "" {
				return errors.New("--report describes one run; each call's result has its own, and 'jail log' has them all")
			}
			policy, err := flags.policy()
			if err != nil {
				return err
			}
			// With SIGPIPE caught, a client that has gone gets its commands ended in good order.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			// A client that has stopped reading could keep us waiting, so a second signal is fatal.
			context.AfterFunc(ctx, stop)
			config := mcp.Config{Sandbox: flags.sandboxConfig(policy), Version: buildVersion(), TraceReads: flags.traceReads, Snapshot: flags.snapshot}
			config.Link.Approver, config.Link.Reachable = person(policy)
			return mcp.Serve(ctx, config, os.Stdin, os.Stdout)
		},
	}
	flags.register(cmd.Flags())
	return cmd
}
