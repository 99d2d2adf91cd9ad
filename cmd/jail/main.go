// Jail runs a coding agent's commands in a sandbox.
package main

import (
	"os"
	"runtime/debug"
	"strings"

	"github.com/jail-sandbox/jail/internal/headstart"
)

func main() {
	// Headstart's padding counts as heap, and would bring on a collection in a short run.
	debug.SetGCPercent(150)
	err := dispatch(os.Args[1:])
	headstart.Abandon()
	os.Exit(statusOf(err))
}

func dispatch(args []string) error {
	if isDropIn(os.Args[0]) {
		return runAsBash(args)
	}
	// A run is most of what jail does, and has no need of the command tree.
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return runCommandLine(args)
	}
	return executeTree(args)
}
