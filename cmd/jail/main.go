// Jail runs a coding agent's commands in a sandbox.
package main

import (
	"os"
	"strings"
)

func main() {
	if isDropIn(os.Args[0]) {
		os.Exit(statusOf(runAsBash(os.Args[1:])))
	}
	os.Exit(statusOf(dispatch(os.Args[1:])))
}

func dispatch(args []string) error {
	// A run is most of what jail does, and has no need of the command tree.
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return runCommandLine(args)
	}
	return executeTree(args)
}
