package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/toolcache"
)

// cacheFlags choose between one workspace's tools and all workspaces.
type cacheFlags struct {
	run runFlags
	all bool
}

func (f *cacheFlags) measure() (dir string, usage []toolcache.Usage, err error) {
	policy, err := f.run.policy()
	if err != nil {
		return "", nil, err
	}
	if dir = policy.CacheDir(); f.all {
		dir = filepath.Dir(dir)
	}
	usage, err = toolcache.Measure(dir)
	return dir, usage, err
}

func newCacheCommand() *cobra.Command {
	var flags cacheFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "Show or clean the private tool caches",
		Long: `Show the private caches that Go, npm, cargo, Maven and other tools use inside
the sandbox. Each workspace has its own. Your real caches are never changed.`,
		Example: "  jail cache\n  jail cache clean npm\n  jail cache clean --all",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, usage, err := flags.measure()
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
					Dir    string            `json:"dir"`
					Caches []toolcache.Usage `json:"caches"`
				}{dir, usage})
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, display.Escape(dir))
			var total int64
			for _, cache := range usage {
				fmt.Fprintf(table, "  %s\t%s\n", display.Escape(cache.Name), cacheSize(cache.Bytes))
				total += cache.Bytes
			}
			fmt.Fprintf(table, "  total\t%s\n", cacheSize(total))
			return table.Flush()
		},
	}
	cmd.PersistentFlags().StringVar(&flags.run.workspace, "workspace", "", "the project's `DIR`")
	cmd.PersistentFlags().BoolVar(&flags.all, "all", false, "every workspace's caches")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(newCacheCleanCommand(&flags))
	return cmd
}

func newCacheCleanCommand(flags *cacheFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "clean [NAME...]",
		Short: "Delete the caches that 'jail cache' lists, or the named ones",
		RunE: func(cmd *cobra.Command, names []string) error {
			dir, usage, err := flags.measure()
			if err != nil {
				return err
			}
			for _, name := range names {
				if !slices.ContainsFunc(usage, func(cache toolcache.Usage) bool { return cache.Name == name }) {
					return fmt.Errorf("no cache is named %q; %s lists them", name, strings.TrimSuffix(cmd.CommandPath(), " clean"))
				}
			}
			var freed int64
			for _, cache := range usage {
				if len(names) == 0 || slices.Contains(names, cache.Name) {
					err = errors.Join(err, toolcache.Remove(dir, cache.Name))
					freed += cache.Bytes
				}
			}
			if err != nil {
				return fmt.Errorf("cannot clean %s: %w", dir, err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "freed %s\n", cacheSize(freed))
			return nil
		},
	}
}

func cacheSize(bytes int64) string {
	size, units := float64(bytes)/1024, []string{"KiB", "MiB", "GiB"}
	for size >= 1024 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %s", size, units[0])
}
