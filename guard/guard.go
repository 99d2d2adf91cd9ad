// Package guard works out what a shell script or a command line would do,
// without running it or looking at any file.
//
// [Script] and [Argv] list every command that could run, through compound
// commands, substitutions, nested shells and wrappers. Where a command can't be
// known beforehand, the list holds an entry that says so. Each [Command] can
// then be held against the specifier of a Bash permission rule.
package guard

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
)

// The limits past which a script is refused.
const (
	// MaxSize is the most bytes in a script.
	MaxSize = 4 << 20
	// MaxDepth is the most levels of compound commands, substitutions, nested
	// shells and wrappers.
	MaxDepth = 64
)

// A Context says where a script starts.
type Context struct {
	// Dir is the absolute folder in which the script starts.
	Dir string
	// Home is the absolute folder that ~ and $HOME name.
	Home string
	// Args holds $0, $1 and so on. They are unknown if it is empty.
	Args []string
}

// An Analysis is what a script would do.
type Analysis struct {
	// Commands lists what could run. A command comes after the substitutions in
	// its words, and before the commands that it starts.
	Commands []*Command

	// steers means that the script sets a variable that a program may notice.
	steers bool
}

// An Error says why a script can't be analysed.
type Error struct {
	// Line and Column count from 1. They are 0 if no one place is at fault.
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

// Script analyses a bash script. Its error is an [*Error].
func Script(src string, context Context) (*Analysis, error) {
	if len(src) > MaxSize {
		return nil, &Error{Message: fmt.Sprintf("it has %d bytes, and the limit is 4 MiB; keep data in files of its own", len(src))}
	}
	w := newWalker(context, len(src))
	// Bash drops NUL bytes, and no program's name starts with a byte order mark.
	w.runSource(strings.ReplaceAll(strings.TrimPrefix(src, "\ufeff"), "\x00", ""), true)
	return w.finish()
}

// Argv analyses a program that is started with no shell in between.
func Argv(args []string, context Context) (*Analysis, error) {
	if len(args) == 0 {
		return nil, errors.New("there is no program to analyse")
	}
	size := 0
	for _, arg := range args {
		size += len(arg)
	}
	if size > MaxSize {
		return nil, &Error{Message: fmt.Sprintf("its arguments have %d bytes, and the limit is 4 MiB; keep data in files", size)}
	}
	w := newWalker(context, size)
	w.runProgram(call{words: argv.Literals(args)})
	return w.finish()
}

// Argvs lists the arguments of every simple command found.
func (a *Analysis) Argvs() [][]string {
	argvs := make([][]string, 0, len(a.Commands))
	for _, command := range a.Commands {
		if len(command.Args) > 0 {
			argvs = append(argvs, command.Args)
		}
	}
	return argvs
}

// ReadOnly reports whether every command is known to change nothing.
func (a *Analysis) ReadOnly() bool {
	return !slices.ContainsFunc(a.Commands, func(c *Command) bool { return c.Effect != ReadsOnly })
}

// Only reports whether the script runs commands that the specifiers allow and
// does nothing else: it opens no file, sets no variable that could steer a
// program, and runs no other command, however harmless.
func (a *Analysis) Only(specifiers ...string) bool {
	for _, command := range a.Commands {
		if command.function || !slices.ContainsFunc(specifiers, command.AllowedBy) {
			return false
		}
	}
	return len(a.Commands) > 0 && !a.steers
}
