package main

import "github.com/spf13/cobra"

// subcommands lists every subcommand, in alphabetical order.
func subcommands() []*cobra.Command {
	return []*cobra.Command{
		newActionCommand(),
		newCacheCommand(),
		newCheckCommand(),
		newCompletionCommand(),
		newConfigCommand(),
		newDiffCommand(),
		newDoctorCommand(),
		newHookCommand(),
		newInitCommand(),
		newLearnCommand(),
		newLogCommand(),
		newMCPCommand(),
		newProfileCommand(),
		newScanCommand(),
		newSecretCommand(),
		newServeCommand(),
		newSessionCommand(),
		newUndoCommand(),
		newVersionCommand(),
		newWhyCommand(),
	}
}
