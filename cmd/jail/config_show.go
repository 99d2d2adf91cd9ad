package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/credential"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/jsonc"
	"github.com/jail-sandbox/jail/profiles"
)

func newConfigShowCommand() *cobra.Command {
	var flags runFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "show",
		Short: "Print the merged settings, with each value's source",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			policy, err := flags.policyWithWarnings(cmd)
			if err != nil {
				return err
			}
			shown := shownSettings{policy.Workspace(), policy.DataDir(), policy.CacheDir(), settingValues(policy)}
			if asJSON {
				return printIndented(cmd.OutOrStdout(), shown)
			}
			return shown.print(cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	flags.register(cmd.Flags())
	return cmd
}

type shownSettings struct {
	Workspace string         `json:"workspace"`
	DataDir   string         `json:"data_dir"`
	CacheDir  string         `json:"cache_dir"`
	Values    []settingValue `json:"values"`
}

// A settingValue is a single value, or one element of a list.
type settingValue struct {
	Key    string          `json:"key"`
	Value  json.RawMessage `json:"value"`
	Source string          `json:"source"`
}

func settingValues(policy *profiles.Policy) []settingValue {
	byKey, byValue := map[string][]string{}, map[string][]string{}
	for _, layer := range policy.Layers() {
		for _, leaf := range jsonc.Flatten(&layer.Settings) {
			key := strings.ToLower(leaf.Key.String())
			byKey[key] = append(byKey[key], layer.Source)
			byValue[leafIdentity(leaf)] = append(byValue[leafIdentity(leaf)], layer.Source)
		}
	}
	merged := policy.Settings()
	var values []settingValue
	seen := map[string]int{}
	for _, leaf := range jsonc.Flatten(&merged) {
		source := "built-in"
		// A value that no layer spells that way was normalised or resolved.
		if sources := byValue[leafIdentity(leaf)]; len(sources) > 0 {
			source = sources[min(seen[leafIdentity(leaf)], len(sources)-1)]
		} else if sources := byKey[strings.ToLower(leaf.Key.String())]; len(sources) > 0 {
			source = sources[min(seen[leaf.Key.String()], len(sources)-1)]
		}
		seen[leafIdentity(leaf)]++
		seen[leaf.Key.String()]++
		values = append(values, settingValue{leaf.Key.String(), maskedValue(leaf), source})
	}
	return values
}

func leafIdentity(leaf jsonc.Leaf) string {
	return leaf.Key.String() + "=" + string(compactJSON(leaf.Value.Interface()))
}

func maskedValue(leaf jsonc.Leaf) json.RawMessage {
	text, isText := leaf.Value.Interface().(string)
	name := leaf.Key[len(leaf.Key)-1]
	switch {
	case !isText:
		// Masking could break the JSON of a hook; then none of it is shown.
		if masked := credential.Mask(string(compactJSON(leaf.Value.Interface()))); json.Valid([]byte(masked)) {
			return json.RawMessage(masked)
		}
		text = credential.Masked
	case len(leaf.Key) == 4 && leaf.Key[2] == "set" && credential.IsName(name):
		text = credential.Masked
	case name == "upstreamProxy" && strings.Contains(text, "@"):
		scheme, _, hasScheme := strings.Cut(text, "://")
		if text = credential.Masked + text[strings.LastIndexByte(text, '@'):]; hasScheme {
			text = scheme + "://" + text
		}
	case leaf.Key[0] != "permissions":
		text = credential.Mask(text)
	}
	return compactJSON(text)
}

func (s shownSettings) print(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "workspace: %s\ndata:      %s\ncache:     %s\n\n",
		display.Escape(s.Workspace), display.Escape(s.DataDir), display.Escape(s.CacheDir))
	for _, value := range s.Values {
		fmt.Fprintf(&text, "%s\t%s  (%s)\n", display.Escape(value.Key), display.Escape(string(value.Value)), display.Escape(value.Source))
	}
	return printColumns(w, text.String())
}

// printColumns lines up tab-separated text.
func printColumns(w io.Writer, text string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text); err != nil {
		return err
	}
	return table.Flush()
}
