package setup

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/jail-sandbox/jail/internal/jsonc"
	"github.com/jail-sandbox/jail/internal/settingsedit"
)

// codexEdits leaves Codex's own sandbox on, for the day that it skips the hook.
// jail can't start inside that, so a rule lets out the one command that the
// hook rewrites to.
func (s *Setup) codexEdits(program string, hook handler) []edit {
	hooks := jsonEdit(s.inConfig("hooks.json"), s.hookParts(hook))
	rule := fmt.Appendf(nil, "# Written by 'jail init codex'. This command runs a script in jail's sandbox, in the place of Codex's.\n"+
		"prefix_rule(pattern = [%s, \"hook\", \"codex\", \"run\"], decision = \"allow\")\n", encode(program))
	config := s.inConfig("config.toml")
	return []edit{hooks, ownFile(s.inConfig("rules/jail.rules"), rule), {
		config,
		func(text []byte) ([]byte, error) { return s.trustHooks(config, text, hooks, hook) },
		func(text, _ []byte) ([]byte, error) { return withoutTrust(text), nil },
	}}
}

type codexConfig struct {
	Features struct {
		Hooks *bool `toml:"hooks"`
	} `toml:"features"`
	Hooks struct {
		State map[string]struct {
			TrustedHash string `toml:"trusted_hash"`
			Enabled     *bool  `toml:"enabled"`
		} `toml:"state"`
	} `toml:"hooks"`
}

func parseCodexConfig(path string, text []byte) (config codexConfig, err error) {
	if err := toml.Unmarshal(jsonc.Text(text), &config); err != nil {
		return config, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

const trustMark = " # jail init codex"

// trustHooks records our hooks as Codex's /hooks screen would. Codex skips a hook
// that is not trusted, and says nothing.
func (s *Setup) trustHooks(path string, text []byte, hooks edit, hook handler) ([]byte, error) {
	entries, err := s.trustEntries(hooks, hook)
	if err != nil {
		return nil, err
	}
	config, err := parseCodexConfig(path, text)
	if err != nil || !slices.ContainsFunc(entries, func(e trustEntry) bool { return config.Hooks.State[e.key].TrustedHash != e.hash }) {
		return text, err
	}
	newline := "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		newline = "\r\n"
	}
	if text = withoutTrust(text); len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = slices.Concat(text, []byte(newline))
	}
	for _, entry := range entries {
		// Trust that an earlier hook in the same place had is of no more use.
		header := fmt.Sprintf("[hooks.state.%s]", encode(entry.key))
		stale := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(header) + `\s*\n` + stateLines)
		text = fmt.Appendf(stale.ReplaceAll(text, nil), "%s%s%strusted_hash = %q%s", header, trustMark, newline, entry.hash, newline)
	}
	_, err = parseCodexConfig(path, text)
	return text, err
}

// stateLines matches the body of one hook's table.
const stateLines = `(?:(?:trusted_hash|enabled) *=.*\n?)*`

func withoutTrust(text []byte) []byte {
	if !bytes.Contains(text, []byte(trustMark)) {
		return text
	}
	return append([]byte{}, regexp.MustCompile(`(?m)^\[hooks\.state\..*`+trustMark+`\r?\n`+stateLines).ReplaceAll(text, nil)...)
}

type trustEntry struct{ key, hash string }

// trustEntries names each hook by its place in hooks.json, as that will be.
func (s *Setup) trustEntries(hooks edit, hook handler) ([]trustEntry, error) {
	text, err := settingsedit.Read(hooks.path)
	if err == nil {
		text, err = hooks.add(text)
	}
	if err != nil {
		return nil, err
	}
	file := hooks.path
	if os.Getenv("CODEX_HOME") != "" {
		// Codex resolves the links in that variable, and no others.
		file = filepath.Join(s.policy.Resolve(s.runtime.ConfigDir()), "hooks.json")
	}
	var entries []trustEntry
	for _, event := range [][2]string{{"PreToolUse", "pre_tool_use"}, {"PostToolUse", "post_tool_use"}} {
		var groups []json.RawMessage
		if err := json.Unmarshal(settingsedit.Get(text, "hooks."+event[0]), &groups); err != nil {
			return nil, err
		}
		identity := fmt.Appendf(nil, `{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]}`,
			event[1], encode(hook.Command), hook.Timeout)
		place := slices.IndexFunc(groups, func(g json.RawMessage) bool { return s.isOurGroup(g, hook) })
		entries = append(entries, trustEntry{fmt.Sprintf("%s:%s:%d:0", file, event[1], place), fmt.Sprintf("sha256:%x", sha256.Sum256(identity))})
	}
	return entries, nil
}
