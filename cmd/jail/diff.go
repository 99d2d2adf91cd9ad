package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/snapshot"
	"github.com/jail-sandbox/jail/profiles"
)

// snapshotFlags are shared by diff and undo.
type snapshotFlags struct {
	run runFlags
	git bool
}

func (f *snapshotFlags) register(set *pflag.FlagSet) {
	set.StringVar(&f.run.workspace, "workspace", "", "the project's `DIR`")
	set.BoolVar(&f.git, "git", false, "include what changed inside .git: commits, branches and the index")
}

// with calls use with the last snapshot and its changes.
func (f *snapshotFlags) with(use func(*profiles.Policy, *snapshot.Snapshot, []snapshot.Change) error) error {
	policy, err := f.run.policy()
	if err != nil {
		return err
	}
	last, err := snapshot.Last(policy.DataDir(), policy.ProjectID(), policy.Workspace())
	if err != nil {
		return err
	}
	defer last.Close()
	changes, err := last.Changes()
	if err != nil {
		return err
	}
	movedRefs := !f.git && slices.ContainsFunc(changes, func(c snapshot.Change) bool {
		return c.GitState && (strings.Contains(c.Name, "/refs/") || filepath.Base(c.Name) == "HEAD")
	})
	if movedRefs {
		display.Printf(os.Stderr, "the run also changed git's commits or branches; --git includes those")
	}
	return use(policy, last, slices.DeleteFunc(changes, func(c snapshot.Change) bool { return c.GitState && !f.git }))
}

func newDiffCommand() *cobra.Command {
	var flags snapshotFlags
	var namesOnly, asJSON bool
	cmd := &cobra.Command{
		Use:     "diff",
		Short:   "Show what the last --snapshot run changed in the workspace",
		Example: "  jail --snapshot -- npm install\n  jail diff --name-status",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.with(func(policy *profiles.Policy, last *snapshot.Snapshot, changes []snapshot.Change) error {
				if asJSON {
					return printChangesJSON(cmd.OutOrStdout(), changes)
				}
				out := bufio.NewWriter(cmd.OutOrStdout())
				for _, c := range changes {
					fmt.Fprintln(out, describeChange(c))
				}
				for _, c := range changes {
					// The run could delete a file that it could not read.
					if namesOnly || !policy.Read(filepath.Join(policy.Workspace(), c.Name)).Allowed {
						continue
					}
					patch, err := last.Patch(c)
					if err != nil {
						return err
					}
					printPatch(out, patch)
				}
				return out.Flush()
			})
		},
	}
	flags.register(cmd.Flags())
	cmd.Flags().BoolVar(&namesOnly, "name-status", false, "list the paths without their changed lines")
	cmd.Flags().BoolVar(&asJSON, "json", false, "list the paths as JSON")
	return cmd
}

func describeChange(c snapshot.Change) string {
	line := fmt.Sprintf("%-8s  %s", c.Kind(), display.Escape(c.Name))
	if c.Now.Mode.IsDir() || !c.Now.Exists && c.Before.Mode.IsDir() {
		line += "/"
	}
	if c.Kind() == snapshot.Modified && c.Before.Mode != c.Now.Mode {
		line += fmt.Sprintf(" (%v to %v)", c.Before.Mode, c.Now.Mode)
	}
	if c.EditedSince {
		line += " (edited since the run)"
	}
	return line
}

// printPatch spells out control characters, since the command wrote the text.
func printPatch(w io.Writer, patch []byte) {
	if len(patch) > 0 {
		fmt.Fprintln(w)
	}
	for line := range strings.Lines(string(patch)) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i, cell := range cells {
			cells[i] = display.Escape(cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
}

func printChangesJSON(w io.Writer, changes []snapshot.Change) error {
	type listedChange struct {
		Path        string        `json:"path"`
		Change      snapshot.Kind `json:"change"`
		EditedSince bool          `json:"edited_since"`
	}
	listed := make([]listedChange, len(changes))
	for i, c := range changes {
		listed[i] = listedChange{c.Name, c.Kind(), c.EditedSince}
	}
	return json.NewEncoder(w).Encode(listed)
}
