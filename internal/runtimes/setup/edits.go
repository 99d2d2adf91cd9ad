package setup

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/jail-sandbox/jail/internal/jsonc"
	"github.com/jail-sandbox/jail/internal/runtimes"
	"github.com/jail-sandbox/jail/internal/settingsedit"
)

// An edit is our part of one of a runtime's files. Nil text is no file.
type edit struct {
	path string
	// add changes nothing if the part is there as it should be.
	add func(text []byte) ([]byte, error)
	// remove puts back what original had in the place of our part.
	remove func(text, original []byte) ([]byte, error)
}

func (s *Setup) inConfig(name string) string { return filepath.Join(s.runtime.ConfigDir(), name) }

func (s *Setup) edits(to programs) []edit {
	seconds := int(runtimes.HookTimeout.Seconds())
	// Any status but 2 lets the call through, that of a missing program too.
	failClosed := runtimes.Quote(to.Jail, "hook", string(s.runtime)) + " || { echo 'jail: the call is refused' >&2; exit 2; }"
	switch s.runtime {
	case runtimes.Claude:
		hook := handler{Type: "command", Command: to.Jail, Args: []string{"hook", "claude"}, Timeout: seconds, OnFailure: "block"}
		return []edit{jsonEdit(s.inConfig("settings.json"), append(s.hookParts(hook), shellPart(claudeShellKey, to.Shell)))}
	case runtimes.Codex:
		return s.codexEdits(to.Jail, handler{Type: "command", Command: failClosed, Timeout: seconds})
	case runtimes.Gemini:
		hook := handler{Type: "command", Name: "jail", Command: failClosed, Timeout: int(runtimes.HookTimeout.Milliseconds())}
		return []edit{jsonEdit(s.inConfig("settings.json"), s.hookParts(hook))}
	default:
		settings := s.inConfig("opencode.jsonc")
		if _, err := os.Lstat(settings); err != nil {
			settings = s.inConfig("opencode.json")
		}
		return []edit{
			jsonEdit(settings, []jsonPart{shellPart("shell", to.Shell)}),
			ownFile(s.inConfig("plugins/jail.js"), bytes.Replace([]byte(plugin), []byte(`"PROGRAM"`), encode(to.Jail), 1)),
		}
	}
}

const claudeShellKey = "env.CLAUDE_CODE_SHELL"

//go:embed plugin.js
var plugin string

// A handler is a hook, in the form that three of the runtimes share.
type handler struct {
	Type      string   `json:"type"`
	Name      string   `json:"name,omitempty"`
	Command   string   `json:"command"`
	Args      []string `json:"args,omitempty"`
	Timeout   int      `json:"timeout"`
	OnFailure string   `json:"onFailure,omitempty"`
}

// A group with no matcher hears of every tool.
type group struct {
	Hooks []handler `json:"hooks"`
}

// isOurGroup knows our hook wherever jail was installed at the time.
func (s *Setup) isOurGroup(element json.RawMessage, current handler) bool {
	var g group
	if json.Unmarshal(element, &g) != nil || len(g.Hooks) != 1 {
		return false
	}
	line := g.Hooks[0].Command
	if g.Hooks[0].Args != nil {
		line = runtimes.Quote(append([]string{line}, g.Hooks[0].Args...)...)
	}
	matched, _ := regexp.MatchString(`(^|/)jail[^/ ]* hook `+string(s.runtime)+`( \|\| |$)`, line)
	return matched || bytes.Equal(encode(g.Hooks[0]), encode(current))
}

// A jsonPart is an edit of one key.
type jsonPart struct {
	add    func(text []byte) ([]byte, error)
	remove func(text, original []byte) ([]byte, error)
}

func (s *Setup) hookParts(hook handler) []jsonPart {
	var parts []jsonPart
	ours := encode(group{[]handler{hook}})
	isOurs := func(element json.RawMessage) bool { return s.isOurGroup(element, hook) }
	before, after := s.runtime.Events()
	for _, key := range []string{"hooks." + before, "hooks." + after} {
		parts = append(parts, jsonPart{
			func(text []byte) ([]byte, error) { return settingsedit.SetElement(text, key, isOurs, ours) },
			func(text, _ []byte) ([]byte, error) { return settingsedit.SetElement(text, key, isOurs, nil) },
		})
	}
	return parts
}

func shellPart(key, shell string) jsonPart {
	return jsonPart{
		func(text []byte) ([]byte, error) { return settingsedit.Set(text, key, encode(shell)) },
		func(text, original []byte) ([]byte, error) {
			if filepath.Base(textAt(text, key)) != runtimes.ShellName {
				return text, nil
			}
			return settingsedit.Set(text, key, settingsedit.Get(original, key))
		},
	}
}

func textAt(text []byte, key string) (value string) {
	_ = json.Unmarshal(settingsedit.Get(text, key), &value) // Anything else is no text.
	return value
}

func jsonEdit(path string, parts []jsonPart) edit {
	each := func(text []byte, change func(jsonPart, []byte) ([]byte, error)) ([]byte, error) {
		document, err := jsonc.Parse(path, text)
		if err != nil {
			return nil, err
		}
		if err := document.CheckUnique(); err != nil {
			return nil, err
		}
		for _, part := range parts {
			if text, err = change(part, text); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
		return text, nil
	}
	return edit{
		path,
		func(text []byte) ([]byte, error) {
			return each(text, func(part jsonPart, text []byte) ([]byte, error) { return part.add(text) })
		},
		func(text, original []byte) ([]byte, error) {
			return each(text, func(part jsonPart, text []byte) ([]byte, error) { return part.remove(text, original) })
		},
	}
}

// ownFile is a file that holds nothing but our part.
func ownFile(path string, content []byte) edit {
	isForeign := func(text []byte) bool { return text != nil && !bytes.Contains(text, []byte("Written by 'jail init")) }
	return edit{
		path,
		func(text []byte) ([]byte, error) {
			if isForeign(text) {
				return nil, errors.New(path + " is not jail's; move it away")
			}
			return content, nil
		},
		func(text, _ []byte) ([]byte, error) {
			if isForeign(text) {
				return text, nil
			}
			return nil, nil
		},
	}
}

// encode writes JSON as people do, with <, > and & left alone.
func encode[T any](value T) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Ours are strings, numbers and structs of them.
	return bytes.TrimSpace(text.Bytes())
}
