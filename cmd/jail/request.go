package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"github.com/jail-sandbox/jail/internal/display"
)

const runUsage = "jail [flags] -- PROGRAM [ARG...]\njail [flags] -c SCRIPT [NAME [ARG...]]"

var errNoCommand = errors.New("no command to run; 'jail --help' says more\n" + runUsage)

// A runRequest is a command and the flags to run it with.
type runRequest struct {
	runFlags
	// script is nil for a program, which is then the first of args.
	script *string
	args   []string
	// shell, if set, is the command line that runs the script; see [front.Link].
	shell []string
	// unattended refuses what would need a person.
	unattended bool
}

func (r *runRequest) register(set *pflag.FlagSet) {
	set.SortFlags = false
	set.FuncP("command", "c", "run `SCRIPT` with bash", func(script string) error {
		if r.script != nil {
			return errors.New("give one script; join commands with && or ;")
		}
		r.script = &script
		return nil
	})
	r.runFlags.register(set)
	set.SetInterspersed(false)
}

// takeArgs takes the words that were left after parsing the flags.
func (r *runRequest) takeArgs(set *pflag.FlagSet, invokedAs string) error {
	r.args = set.Args()
	afterDashes := set.ArgsLenAtDash() == 0
	switch {
	case r.script != nil && afterDashes:
		// As in bash -c SCRIPT -- ARG, the dashes stand for $0.
		r.args = append([]string{"--"}, r.args...)
	case r.script != nil:
	case len(r.args) == 0:
		return errNoCommand
	case !afterDashes:
		return fmt.Errorf("put -- before the program, as in: %s [flags] -- %s\na subcommand goes before its flags",
			invokedAs, display.ShellQuote(r.args...))
	}
	return nil
}

// runCommandLine is jail with no subcommand.
func runCommandLine(args []string) error {
	switch {
	case len(args) == 0:
		return errNoCommand
	case len(args) == 1 && args[0] == "--version":
		return executeTree([]string{"version"})
	}
	ctx := beginForeground()
	var request runRequest
	set := pflag.NewFlagSet("jail", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	request.register(set)
	if err := set.Parse(args); errors.Is(err, pflag.ErrHelp) {
		return executeTree([]string{"--help"})
	} else if err != nil {
		return flagError(err, set, "jail")
	}
	if err := request.takeArgs(set, "jail"); err != nil {
		return err
	}
	return request.run(ctx)
}
