package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/jail-sandbox/jail/profiles"
)

// maxBrackets bounds how deep the TOML parser can recurse.
const maxBrackets = 10000

func convertCodexConfig(name string, text []byte) (*Result, error) {
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return nil, fmt.Errorf("%s: more than %d tables and lists", name, maxBrackets)
	}
	var document map[string]any
	if err := toml.Unmarshal(text, &document); err != nil {
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := at.Position()
			name = fmt.Sprintf("%s:%d:%d", name, line, column)
		}
		return nil, fmt.Errorf("%s: neither JSON, Codex's config.toml nor its rules: %w", name, err)
	}
	if len(document) == 0 {
		return nil, fmt.Errorf("%s: it holds no settings", name)
	}
	asJSON, err := json.Marshal(document)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	r := &Result{Format: "Codex"}
	type settings = profiles.Settings
	r.walk("", asJSON, map[string]handler{
		"sandbox_mode":                              typed(r, r.codexSandboxMode),
		"approval_policy":                           typed(r, r.codexApprovalPolicy),
		"sandbox_workspace_write.writable_roots":    each(r, func(s *settings, v string) { push(&s.Sandbox.Filesystem.AllowWrite, v) }),
		"sandbox_workspace_write.network_access":    typed(r, r.codexNetworkAccess),
		"sandbox_workspace_write.exclude_slash_tmp": r.remark("not carried over: privateTmp gives a run a /tmp of its own"),
		"shell_environment_policy.exclude":          each(r, func(s *settings, v string) { push(&s.Sandbox.Env.Remove, v) }),
		"shell_environment_policy.set":              typed(r, r.codexVariables),
	})
	if len(r.Settings.Profiles) > 0 && (r.Settings.Sandbox.Filesystem.AllowWrite != nil || r.Settings.Sandbox.Network.AllowedDomains != nil) {
		r.Settings.Sandbox.Filesystem.AllowWrite, r.Settings.Sandbox.Network.AllowedDomains = nil, nil
		r.note("sandbox_workspace_write", "not carried over: it has no effect in read-only mode")
	}
	return r, nil
}

func (r *Result) codexSandboxMode(key, mode string) {
	switch mode {
	case "workspace-write":
	case "read-only":
		r.Settings.Profiles = []string{"read-only"}
	default:
		r.note(key, "not carried over: %q would turn the sandbox off or is unknown", mode)
	}
}

func (r *Result) codexApprovalPolicy(key, policy string) {
	switch policy {
	case "on-request", "on-failure":
	case "untrusted":
		r.Settings.Permissions.DefaultMode = profiles.ModeStrict
	default:
		r.note(key, "not carried over: for %q, choose between the modes dontAsk and bypassPermissions", policy)
	}
}

func (r *Result) codexNetworkAccess(key string, open bool) {
	if open {
		push(&r.Settings.Sandbox.Network.AllowedDomains, "*")
		r.note(key, "it became *, which reaches public addresses only")
	}
}

func (r *Result) codexVariables(key string, variables map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		r.apply(key, func(s *profiles.Settings) {
			if s.Sandbox.Env.Set == nil {
				s.Sandbox.Env.Set = map[string]string{}
			}
			s.Sandbox.Env.Set[name] = variables[name]
		})
	}
}
