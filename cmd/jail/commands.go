package main

import "github.com/spf13/cobra"

// subcommands lists every subcommand, in alphabetical order.
func subcommands() []*cobra.Command {
	return []*cobra.Command{
		newCompletionCommand(),
		newConfigCommand(),
		newDoctorCommand(),
		newLearnCommand(),
		newLogCommand(),
		newProfileCommand(),
		newScanCommand(),
		newSessionCommand(),
		newVersionCommand(),
		newWhyCommand(),
	}
}
