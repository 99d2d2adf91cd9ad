// Package guard works out what a shell script or a command line would do,
// without running it.
package guard

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Context says where a script starts.
type Context struct {
	// Dir is the absolute folder in which the script starts.
	Dir string
	// Home is the absolute folder that ~ and $HOME name.
	Home string
	// Args holds $0, $1 and so on.
	Args []string
}

// An Analysis is what a script would do.
type Analysis struct {
	commands [][]string
}

// Argvs lists every simple command found.
func (a *Analysis) Argvs() [][]string { return a.commands }

// ReadOnly reports whether every command is known to change nothing.
func (a *Analysis) ReadOnly() bool { return len(a.commands) == 0 }

// Script analyses a bash script.
func Script(src string, _ Context) (*Analysis, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(src), "")
	if err != nil {
		return nil, err
	}
	var a Analysis
	syntax.Walk(file, func(n syntax.Node) bool {
		if call, ok := n.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			var argv []string
			for _, w := range call.Args {
				argv = append(argv, w.Lit())
			}
			a.commands = append(a.commands, argv)
		}
		return true
	})
	return &a, nil
}

// Argv analyses a program that is started with no shell in between.
func Argv(argv []string, _ Context) (*Analysis, error) {
	return &Analysis{commands: [][]string{argv}}, nil
}
