// Jail runs a coding agent's commands in a sandbox.
package main

import "os"

func main() {
	os.Exit(statusOf(dispatch(os.Args[1:])))
}

func dispatch(args []string) error {
	root := newRootCommand()
	root.SetArgs(args)
	return root.Execute()
}
