package importer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/jsonc"
	"github.com/jail-sandbox/jail/profiles"
)

func convertJSON(name string, text []byte) (*Result, error) {
	document, err := jsonc.Parse(name, text)
	if err != nil {
		return nil, err
	}
	if err := document.CheckUnique(); err != nil {
		return nil, err
	}
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return jsonc.Child(&document.Root, key) != nil })
	}
	standard := document.Root.Clone()
	standard.Standardize()
	switch {
	case has("sandbox", "permissions", "hooks"):
		return convertClaude(name, text, standard.Pack())
	case has("command", "extends", "ssh", "allowPty") || has("network", "filesystem") && strings.Contains(strings.ToLower(name), "fence"):
		return convertSandbox("fence", standard.Pack()), nil
	case has("network", "filesystem"):
		return convertSandbox("sandbox-runtime", standard.Pack()), nil
	}
	return nil, fmt.Errorf("%s: not a settings file of sandbox-runtime, fence, Codex or Claude Code: it has no network, filesystem, command, sandbox, permissions or hooks key", name)
}

// convertSandbox reads sandbox-runtime's format, and fence's, which extends it.
func convertSandbox(format string, text []byte) *Result {
	r := &Result{Format: format}
	type settings = profiles.Settings
	r.walk("", text, map[string]handler{
		"network.allowedDomains":      each(r, func(s *settings, v string) { push(&s.Sandbox.Network.AllowedDomains, v) }),
		"network.deniedDomains":       each(r, func(s *settings, v string) { push(&s.Sandbox.Network.DeniedDomains, v) }),
		"network.allowUnixSockets":    each(r, func(s *settings, v string) { push(&s.Sandbox.Network.AllowUnixSockets, v) }),
		"network.allowLocalBinding":   r.remark("not carried over: a run can always listen on its own loopback; list ports in publishPorts to reach them from the host"),
		"network.allowLocalOutbound":  r.remark("not carried over: list each port in allowLocalPorts"),
		"network.allowAllUnixSockets": r.remark("not carried over: list each socket in allowUnixSockets"),
		"filesystem.allowWrite":       each(r, func(s *settings, v string) { push(&s.Sandbox.Filesystem.AllowWrite, v) }),
		"filesystem.allowRead":        each(r, func(s *settings, v string) { push(&s.Sandbox.Filesystem.AllowRead, v) }),
		"filesystem.denyWrite":        each(r, func(s *settings, v string) { push(&s.Sandbox.Filesystem.DenyWrite, atAnyDepth(v)) }),
		"filesystem.denyRead":         each(r, func(s *settings, v string) { push(&s.Sandbox.Filesystem.DenyRead, atAnyDepth(v)) }),
		"command.deny":                each(r, func(s *settings, v string) { push(&s.Permissions.Deny, prefixRule(v)) }),
		"command.allow":               each(r, func(s *settings, v string) { push(&s.Permissions.Allow, prefixRule(v)) }),
		"extends":                     r.remark("not carried over: import that file too, or name a built-in profile"),
	})
	files := &r.Settings.Sandbox.Filesystem
	if !slices.Contains(files.AllowWrite, ".") {
		r.note("filesystem.allowWrite", "it does not list the workspace, which jail makes writable; the read-only profile closes all of it")
	}
	if len(files.AllowRead) > 0 && len(files.DenyRead) > 0 {
		r.note("filesystem.allowRead", "here it opens only built-in secret stores, and denyRead beats it")
	}
	if len(r.Settings.Permissions.Allow) > 0 && len(r.Settings.Permissions.Deny) > 0 {
		r.note("command.allow", "here a deny rule beats an allow rule")
	}
	return r
}

// atAnyDepth gives a bare glob such as *.key its wider, safer reading.
func atAnyDepth(path string) string {
	if strings.Contains(path, "*") && !strings.Contains(path, "/") {
		return "**/" + path
	}
	return path
}

// convertClaude keeps the keys that jail shares with Claude Code.
func convertClaude(name string, text, standard []byte) (*Result, error) {
	r := &Result{Format: "Claude Code"}
	var err error
	if r.Settings, _, err = profiles.ParseSettings(name, text); err != nil {
		return nil, err
	}
	type credential struct{ Name, Path string }
	handlers := map[string]handler{
		"sandbox.credentials.envVars": each(r, func(s *profiles.Settings, c credential) { push(&s.Sandbox.Env.Remove, c.Name) }),
		"sandbox.credentials.files":   each(r, func(s *profiles.Settings, c credential) { push(&s.Sandbox.Filesystem.DenyRead, c.Path) }),
	}
	keepKnown(handlers, "", jsonc.SchemaOf[profiles.Settings](""))
	r.walk("", standard, handlers)
	for event := range r.Settings.Hooks {
		if !slices.Contains([]string{"PreToolUse", "PostToolUse", "PostToolUseFailure"}, event) {
			r.note("hooks."+event, "not carried over: jail runs hooks only before and after a call")
			delete(r.Settings.Hooks, event)
		}
	}
	slices.Sort(r.Notes)
	return r, nil
}

func keepKnown(handlers map[string]handler, key string, schema *jsonc.Schema) {
	if schema.Properties == nil {
		handlers[key] = func(string, json.RawMessage) {}
	}
	for name, property := range schema.Properties {
		keepKnown(handlers, strings.TrimPrefix(key+"."+name, "."), property)
	}
}
