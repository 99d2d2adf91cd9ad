package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/display"
)

func newCompletionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the completion script for bash, zsh, fish or powershell",
		Example: `  source <(jail completion bash)
  jail completion zsh > "${fpath[1]}/_jail"
  jail completion fish > ~/.config/fish/completions/jail.fish`,
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		RunE: func(cmd *cobra.Command, args []string) error {
			root, out := cmd.Root(), cmd.OutOrStdout()
			switch display.ShellQuote(args...) {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(out)
			}
			return fmt.Errorf("name one shell of %v, as in 'jail completion bash'", cmd.ValidArgs)
		},
	}
}

// completeFlagValues completes the run flags that have a fixed set of values.
func completeFlagValues(cmd *cobra.Command) {
	offer := func(flag string, values ...string) {
		// It fails only for a command that lacks the flag.
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	offer("backend", "auto", "landlock", "bwrap", "seatbelt")
	offer("mode", "default", "strict", "dontAsk", "plan", "auto", "bypassPermissions")
	for _, sub := range cmd.Commands() {
		completeFlagValues(sub)
	}
}
