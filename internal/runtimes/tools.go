package runtimes

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/gate"
)

// A kind is what a runtime's tool does.
type kind uint8

const (
	// kindOther is a tool whose effect jail can't know, such as an MCP server's.
	kindOther kind = iota
	kindShell
	kindForeignShell
	kindRead
	kindList
	kindSearch
	kindWrite
	kindPatch
	kindFetch
)

// kindOf knows every runtime's tools, since no name has two meanings.
func kindOf(tool string) kind {
	switch tool {
	case "Bash", "Monitor", "run_shell_command", "bash":
		return kindShell
	case "PowerShell":
		return kindForeignShell
	case "Read", "NotebookRead", "view_image", "read_file", "read":
		return kindRead
	case "Glob", "LS", "glob", "list_directory", "list":
		return kindList
	case "Grep", "grep_search", "search_file_content", "read_many_files", "grep":
		return kindSearch
	case "Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "replace", "write", "edit", "multiedit":
		return kindWrite
	case "apply_patch", "patch":
		return kindPatch
	case "WebFetch", "web_fetch", "webfetch":
		return kindFetch
	}
	return kindOther
}

// arguments are a tool's input. Keys are matched exactly, as the runtime does:
// a struct would let a later "Command" stand in for "command".
type arguments map[string]json.RawMessage

// texts returns the strings under some keys, which may hold lists.
func (a arguments) texts(keys ...string) ([]string, error) {
	var all []string
	for _, key := range keys {
		var one string
		var several []string
		switch raw := a[key]; {
		case raw == nil:
		case json.Unmarshal(raw, &one) == nil:
			all = append(all, one)
		case json.Unmarshal(raw, &several) == nil:
			all = append(all, several...)
		default:
			return nil, fmt.Errorf("tool_input.%s is not text", key)
		}
	}
	return slices.DeleteFunc(all, func(text string) bool { return text == "" }), nil
}

func (a arguments) text(keys ...string) string {
	// A value of another type counts as none, which its callers refuse.
	if texts, _ := a.texts(keys...); len(texts) == 1 {
		return texts[0]
	}
	return ""
}

var pathKeys = []string{"file_path", "filePath", "notebook_path", "absolute_path", "path", "dir_path"}

// actions returns what a call would do, one action for each file or URL.
func (c *call) actions() ([]gate.Action, error) {
	switch kindOf(c.Tool) {
	case kindShell:
		return c.shellActions()
	case kindForeignShell:
		return nil, fmt.Errorf("%s can't be judged or confined; use the Bash tool", c.Tool)
	case kindRead:
		return c.fileActions(gate.ReadFile, "")
	case kindList:
		return c.fileActions(gate.ListFiles, ".")
	case kindSearch:
		return c.fileActions(gate.ReadFile, ".")
	case kindWrite:
		return c.fileActions(gate.WriteFile, "")
	case kindPatch:
		return c.patchActions()
	case kindFetch:
		return c.fetchActions()
	default:
		return nil, nil
	}
}

func (c *call) shellActions() ([]gate.Action, error) {
	var script string
	if json.Unmarshal(c.Input["command"], &script) != nil || script == "" {
		return nil, errors.New("tool_input.command is missing, or is not text")
	}
	return []gate.Action{{Tool: gate.ShellRun, Script: script, Dir: filepath.Clean(c.absolute(c.Input.text("dir_path", "workdir")))}}, nil
}

func (c *call) fileActions(tool gate.Tool, fallback string) ([]gate.Action, error) {
	paths, err := c.Input.texts(pathKeys...)
	if err != nil {
		return nil, err
	}
	if c.Tool == "read_many_files" {
		patterns, err := c.Input.texts("include", "paths")
		if err != nil {
			return nil, err
		}
		for _, pattern := range patterns {
			paths = append(paths, rootOf(pattern))
		}
	}
	if len(paths) == 0 && fallback == "" {
		return nil, errors.New("tool_input names no file")
	} else if len(paths) == 0 {
		paths = []string{fallback}
	}
	var actions []gate.Action
	for _, path := range paths {
		actions = append(actions, c.readings(tool, path)...)
	}
	return actions, nil
}

// rootOf returns a folder that holds all that a glob can match.
func rootOf(pattern string) string {
	wild := strings.IndexAny(pattern, `*?[{(\`)
	switch {
	case wild < 0:
		return pattern
	case strings.Contains(pattern[wild:], "..") || wild == 0 && strings.ContainsAny(pattern[:1], `{(\`):
		return "/"
	}
	return cmp.Or(pattern[:strings.LastIndexByte(pattern[:wild], '/')+1], ".")
}

// readings gives an action for each file that a runtime could take a path for.
// Some clean it before the kernel sees it, trim it, or decode it as a URL.
func (c *call) readings(tool gate.Tool, path string) []gate.Action {
	tidied := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(path), "@"), "file://")
	decoded, _ := url.PathUnescape(tidied)
	var actions []gate.Action
	var files []string
	for _, spelling := range []string{path, tidied, cmp.Or(decoded, tidied)} {
		for _, reading := range []string{c.absolute(spelling), filepath.Clean(c.absolute(spelling))} {
			if file := c.policy.Resolve(reading); !slices.Contains(files, file) {
				files = append(files, file)
				actions = append(actions, gate.Action{Tool: tool, Path: reading, Content: c.Input.text("content", "new_string", "newString")})
			}
		}
	}
	return actions
}

func (c *call) absolute(path string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return c.policy.Home() + path[1:]
	case filepath.IsAbs(path):
		return path
	case path == "" || path == ".":
		return c.Dir
	}
	return c.Dir + "/" + path
}

// patchActions takes every line that looks like a header for one, since the
// runtimes' own parsers are lenient.
func (c *call) patchActions() ([]gate.Action, error) {
	var actions []gate.Action
	for line := range strings.Lines(c.Input.text("command", "patchText", "input", "patch")) {
		header, path, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch path = strings.TrimSpace(path); header {
		case "*** Add File", "*** Update File", "*** Move to":
			actions = append(actions, c.readings(gate.WriteFile, path)...)
		case "*** Delete File":
			actions = append(actions, c.readings(gate.DeleteFile, path)...)
		}
	}
	if len(actions) == 0 {
		return nil, errors.New("the patch names no file")
	}
	return actions, nil
}

func (c *call) fetchActions() ([]gate.Action, error) {
	addresses, err := c.Input.texts("url")
	if c.runtime == Gemini {
		// Its tool fetches each URL in the prompt.
		for word := range strings.FieldsSeq(c.Input.text("prompt")) {
			if strings.Contains(word, "://") {
				addresses = append(addresses, word)
			}
		}
	}
	if err != nil || len(addresses) == 0 {
		return nil, cmp.Or(err, errors.New("tool_input names no URL"))
	}
	actions := make([]gate.Action, len(addresses))
	for i, address := range addresses {
		actions[i] = gate.Action{Tool: gate.HTTPRequest, URL: address}
	}
	return actions, nil
}
