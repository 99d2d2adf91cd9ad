package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/backends"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/runtimes"
	"github.com/jail-sandbox/jail/internal/session"
)

// statusBlock is the one status that every runtime takes for a refusal.
const statusBlock = 2

func newHookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hook claude|codex|gemini|opencode",
		Short: "Judge an agent runtime's tool call, given as JSON on stdin",
		Long: `The hook that 'jail init' registers. It judges a tool call, or screens its result,
and answers in the runtime's own dialect. Any failure is status 2, a refusal.

Where a runtime's shell is not jail-bash, the hook rewrites each command to
'jail hook RUNTIME run SESSION SCRIPT', which runs it confined.`,
		ValidArgs: runtimes.Names(),
		// A script may look like a flag, and a bad flag must not fail open.
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 1 && (args[0] == "--help" || args[0] == "-h"):
				return cmd.Help()
			case len(args) == 4 && args[1] == "run":
				return runForHook(args[0], args[2], args[3])
			}
			if err := answerHook(cmd, args); err != nil {
				display.Printf(cmd.ErrOrStderr(), "refused, since the hook failed: %v", err)
				return exitStatus(statusBlock)
			}
			return nil
		},
	}
}

func answerHook(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("usage: jail %s", cmd.Use)
	}
	runtime, err := runtimes.Named(args[0])
	if err != nil {
		return err
	}
	return runtime.Hook(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
}

// runForHook takes no flags, and only a session that a hook started, because
// Codex lets this command out of its own sandbox.
func runForHook(name, id, script string) error {
	runtime, err := runtimes.Named(name)
	if err != nil {
		return err
	}
	request := runRequest{script: &script}
	request.session, request.agent = id, cmp.Or(os.Getenv("JAIL_AGENT"), string(runtime))
	policy, err := request.policy()
	if err != nil {
		return err
	}
	_, started := session.Workspace(policy.DataDir(), id)
	if _, nested := backends.Enclosing(); !started && !nested {
		return fmt.Errorf("no hook has started the session %q; 'jail doctor' checks the set-up of %s", id, runtime)
	}
	return endLike(request.execute(beginForeground(), policy, os.Stdout))
}
