// Package runtimes puts the tool calls of agent runtimes through the gate, and
// answers each runtime in its own dialect.
package runtimes

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/jail-sandbox/jail/internal/jsonc"
	"github.com/jail-sandbox/jail/internal/session"
)

// A Runtime is a coding agent's program. Its name is the agent's name too.
type Runtime string

// The runtimes.
const (
	Claude   Runtime = "claude"
	Codex    Runtime = "codex"
	Gemini   Runtime = "gemini"
	OpenCode Runtime = "opencode"
)

// ShellName is the name under which jail stands in for bash.
const ShellName = "jail-bash"

// Names lists the runtimes.
func Names() []string {
	return []string{string(Claude), string(Codex), string(Gemini), string(OpenCode)}
}

// Named returns a runtime, or an error that lists them.
func Named(name string) (Runtime, error) {
	if err := jsonc.Choose(name, Names()); err != nil {
		return "", fmt.Errorf("unknown runtime: %w", err)
	}
	return Runtime(name), nil
}

// Events names the runtime's events before and after a tool call.
func (r Runtime) Events() (before, after string) {
	if r == Gemini {
		return "BeforeTool", "AfterTool"
	}
	return "PreToolUse", "PostToolUse"
}

// ConfigDir is where the runtime keeps the user's settings. It goes by HOME as
// written, links and all, as the runtime does.
func (r Runtime) ConfigDir() string {
	// With no home the result is relative, which callers refuse.
	home, _ := os.UserHomeDir()
	switch r {
	case Claude:
		return filepath.Clean(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")))
	case Codex:
		return filepath.Clean(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")))
	case Gemini:
		return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini")
	default:
		return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode")
	}
}

// planFolders are where the runtime has the model write its plans: inside its own
// protected folder, although nothing there is ever run or loaded as settings.
func (r Runtime) planFolders() []string {
	config, geminis := r.ConfigDir(), filepath.Clean(os.Getenv("GEMINI_PLANS_DIR"))
	switch {
	case r == Claude && filepath.IsAbs(config):
		return []string{filepath.Join(config, "plans")}
	case r == Gemini && strings.HasPrefix(geminis, config+"/tmp/") && filepath.Base(geminis) == "plans":
		return []string{geminis}
	}
	return nil
}

// Session names the session of one of the runtime's conversations.
func (r Runtime) Session(conversation string) string {
	if id := string(r) + "-" + conversation; session.CheckID(id) == nil {
		return id
	}
	return string(r) + "-" + digest(conversation)
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// Quote joins words into a command line. It uses only plain single and double
// quotes, the one form in which Codex matches a command against its rules.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./") != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
