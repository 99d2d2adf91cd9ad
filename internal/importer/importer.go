// Package importer converts other sandboxes' settings to jail's.
package importer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/jsonc"
	"github.com/jail-sandbox/jail/profiles"
)

// A Result is a converted file.
type Result struct {
	// Format names the tool that the file was written for.
	Format   string
	Settings profiles.Settings
	// Notes says, by key, what was not carried over or means something else here.
	Notes []string
}

// Convert detects a file's format and converts it.
func Convert(name string, data []byte) (*Result, error) {
	if len(data) > jsonc.MaxSize {
		return nil, fmt.Errorf("%s: larger than %d MiB, the limit for settings", name, jsonc.MaxSize>>20)
	}
	text := jsonc.Text(data)
	start := bytes.TrimSpace(text)
	switch extension := filepath.Ext(name); {
	case bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("/")) || strings.HasPrefix(extension, ".json"):
		return convertJSON(name, text)
	case extension == ".rules" || extension != ".toml" && bytes.Contains(text, []byte("prefix_rule(")):
		return convertCodexRules(name, string(text))
	}
	return convertCodexConfig(name, text)
}

func (r *Result) note(key, format string, args ...any) {
	r.Notes = append(r.Notes, key+": "+fmt.Sprintf(format, args...))
}

// apply makes a change only if the settings that it gives are valid.
func (r *Result) apply(key string, change func(*profiles.Settings)) {
	var trial profiles.Settings
	change(&trial)
	encoded, err := json.Marshal(trial)
	if err == nil {
		_, _, err = profiles.ParseSettings("", encoded)
	}
	if err != nil {
		// What follows the position and our own key is the cause.
		parts := strings.SplitN(err.Error(), ": ", 3)
		r.note(key, "not carried over: %s", parts[len(parts)-1])
		return
	}
	change(&r.Settings)
}

// A handler converts the value of one key.
type handler func(key string, value json.RawMessage)

// walk hands each key to its handler, and notes those that have none and are
// not switched off.
func (r *Result) walk(key string, value json.RawMessage, handlers map[string]handler) {
	if handle := handlers[key]; handle != nil {
		handle(key, value)
		return
	}
	var members map[string]json.RawMessage
	isParent := key == "" || slices.ContainsFunc(slices.Collect(maps.Keys(handlers)), func(known string) bool {
		return strings.HasPrefix(known, key+".")
	})
	if isParent && json.Unmarshal(value, &members) == nil {
		for _, name := range slices.Sorted(maps.Keys(members)) {
			r.walk(strings.TrimPrefix(key+"."+name, "."), members[name], handlers)
		}
	} else if !isOff(value) && key != "$schema" {
		r.note(key, "not carried over: jail has no such setting")
	}
}

func isOff(value json.RawMessage) bool {
	return slices.Contains([]string{"false", "null", "{}", "[]", `""`}, strings.Join(strings.Fields(string(value)), ""))
}

// typed makes a handler that notes a value of the wrong type.
func typed[T any](r *Result, use func(key string, value T)) handler {
	return func(key string, raw json.RawMessage) {
		var value T
		if json.Unmarshal(raw, &value) != nil {
			r.note(key, "not carried over: its value has the wrong type")
			return
		}
		use(key, value)
	}
}

// each makes a handler that adds a list's elements one by one.
func each[T any](r *Result, add func(*profiles.Settings, T)) handler {
	return typed(r, func(key string, values []T) {
		for _, value := range values {
			r.apply(key, func(s *profiles.Settings) { add(s, value) })
		}
	})
}

// remark makes a handler that explains a key which is switched on.
func (r *Result) remark(text string) handler {
	return func(key string, value json.RawMessage) {
		if !isOff(value) {
			r.note(key, "%s", text)
		}
	}
}

func push[T any](list *[]T, value T) { *list = append(*list, value) }

func prefixRule(command string) string { return "Bash(" + command + " *)" }
