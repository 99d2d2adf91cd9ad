package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/importer"
	"github.com/jail-sandbox/jail/internal/jsonc"
	"github.com/jail-sandbox/jail/profiles"
)

func newConfigCommand() *cobra.Command {
	return commandGroup("config", "Show, check and convert settings",
		newConfigShowCommand(),
		&cobra.Command{
			Use:   "validate FILE",
			Short: "Check a settings or policy file; the status is 1 if it is not valid",
			Args:  cobra.ExactArgs(1),
			RunE:  validateSettings,
		},
		&cobra.Command{
			Use:   "schema",
			Short: "Print the JSON Schema of a settings file",
			Args:  cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return printIndented(cmd.OutOrStdout(), jsonc.SchemaOf[profiles.Settings]("jail settings"))
			},
		},
		&cobra.Command{
			Use:   "import FILE",
			Short: "Print a sandbox-runtime, fence, Codex or Claude Code file as jail's settings",
			Args:  cobra.ExactArgs(1),
			RunE:  importSettings,
		})
}

// commandGroup makes a command for which a mistyped subcommand is an error.
func commandGroup(name, short string, members ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(members...)
	return group
}

func validateSettings(cmd *cobra.Command, args []string) error {
	warnings, err := validateFile(args[0])
	if err != nil {
		display.Printf(cmd.ErrOrStderr(), "%v", err)
		return exitStatus(1)
	}
	printSettingsWarnings(cmd, warnings)
	_, err = fmt.Fprintln(cmd.OutOrStdout(), display.Escape(args[0])+": valid")
	return err
}

// validateFile checks a policy file, or settings and the policy file beside them.
func validateFile(path string) ([]string, error) {
	if extension := filepath.Ext(path); extension == ".yaml" || extension == ".yml" {
		if _, err := os.Stat(path); err != nil {
			return nil, err
		}
		return gate.ValidatePolicyFile(path)
	}
	_, warnings, err := profiles.ReadSettings(path)
	beside := filepath.Join(filepath.Dir(path), "policies", "default.yaml")
	if _, absent := os.Stat(beside); err != nil || absent != nil {
		return warnings, err
	}
	more, err := gate.ValidatePolicyFile(beside)
	return append(warnings, more...), err
}

func importSettings(cmd *cobra.Command, args []string) error {
	file, err := os.Open(args[0])
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, jsonc.MaxSize+1))
	if err != nil {
		return err
	}
	result, err := importer.Convert(args[0], data)
	if err != nil {
		return err
	}
	display.Printf(cmd.ErrOrStderr(), "read as %s settings", result.Format)
	printSettingsWarnings(cmd, result.Notes)
	return printIndented(cmd.OutOrStdout(), result.Settings)
}

func printSettingsWarnings(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		display.Printf(cmd.ErrOrStderr(), "%s", display.Escape(warning))
	}
}

func printIndented[T any](w io.Writer, value T) error {
	var text bytes.Buffer
	if err := json.Indent(&text, compactJSON(value), "", "  "); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w, text.String())
	return err
}

// compactJSON leaves <, > and & alone, since rules are full of them.
func compactJSON[T any](value T) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return []byte("null")
	}
	return bytes.TrimSpace(text.Bytes())
}
