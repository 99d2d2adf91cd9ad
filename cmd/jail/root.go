package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/jsonc"
)

const rootHelp = `Jail runs a command in a sandbox. With no settings, the command can

  - write to the project and to temporary folders, but not to git's hooks or
    to other files that would run code later;
  - read everything except secret stores such as ~/.ssh and ~/.aws;
  - use no network, and see no credentials in its environment.

After the run, jail says what it blocked and which flag would allow it.`

const rootExamples = `  jail -- make test                       run a program
  jail -c 'make && ./app | head'          run a line of shell
  jail -p node -- npm install             allow what npm needs
  jail --allow-domain example.com -- curl https://example.com
  jail learn -- ./build.sh                find the settings that a command needs
  jail doctor                             see what holds on this machine`

const rootFooter = `Exit status: the command's own; 124 timed out; 125 jail could not go on;
126 refused, or not executable; 127 no such command.

Settings live in ~/.config/jail/settings.json; 'jail config show' prints them.
'jail SUBCOMMAND --help' says more about a subcommand.`

func executeTree(args []string) error {
	root := newRootCommand()
	root.SetArgs(args)
	return root.Execute()
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:                        "jail",
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 1,
		Args:                       cobra.ArbitraryArgs,
		RunE:                       unknownSubcommand,
	}
	new(runRequest).register(root.Flags())
	root.Flags().SetInterspersed(false)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return flagError(err, cmd.Flags(), cmd.CommandPath())
	})
	root.AddCommand(subcommands()...)
	completeFlagValues(root)

	subcommandHelp := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd != root {
			subcommandHelp(cmd, args)
			return
		}
		fmt.Fprint(root.OutOrStdout(), overview(root))
	})
	return root
}

func flagError(err error, set *pflag.FlagSet, invokedAs string) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		set.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if nearest, edits := jsonc.Nearest(unknown.GetSpecifiedName(), names); nearest != "" && edits <= 2 {
			return fmt.Errorf("%w; did you mean --%s?", err, nearest)
		}
	}
	return fmt.Errorf("%w; see '%s --help'", err, invokedAs)
}

func overview(root *cobra.Command) string {
	var text strings.Builder
	text.WriteString(rootHelp + "\n\nUsage:\n  " + strings.ReplaceAll(runUsage, "\n", "\n  ") + "\n  jail SUBCOMMAND ...\n")
	text.WriteString("\nExamples:\n" + rootExamples + "\n\nSubcommands:\n")
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() {
			fmt.Fprintf(&text, "  %-11s %s\n", cmd.Name(), cmd.Short)
		}
	}
	return text.String() + "\nFlags of a run:\n" + root.Flags().FlagUsagesWrapped(100) + "\n" + rootFooter + "\n"
}

func unknownSubcommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errNoCommand
	}
	guess := ""
	if near := root.SuggestionsFor(args[0]); len(near) > 0 && len(args[0]) > 2 {
		guess = fmt.Sprintf(" (did you mean 'jail %s'?)", near[0])
	}
	return fmt.Errorf("%s is not a subcommand%s; to run it as a program: jail -- %s",
		display.ShellQuote(args[0]), guess, display.ShellQuote(args...))
}
