package importer

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/profiles"
)

var examples = []struct {
	name, text, format, settings string
	notes                        []string
}{
	{
		"srt.json", `{
  "network": {"allowedDomains": ["a.test", "http://b.test"], "allowLocalBinding": true, "httpProxyPort": 8080}, // why
  "filesystem": {"allowWrite": ["."], "denyRead": ["*.key"], "denyWrite": 3}, "enableWeakerNestedSandbox": false
}`, "sandbox-runtime", `{"sandbox":{"filesystem":{"allowWrite":["."],"denyRead":["**/*.key"]},"network":{"allowedDomains":["a.test"]}}}`,
		[]string{"filesystem.denyWrite: not carried", "network.allowLocalBinding: not carried", `bad host "http://b.test"`, "network.httpProxyPort: not carried"},
	},
	{
		"x.json", `{"extends": "code", "filesystem": {"allowWrite": ["."]}, "command": {"deny": ["git push"]}}`, "fence",
		`{"sandbox":{"filesystem":{"allowWrite":["."]}},"permissions":{"deny":["Bash(git push *)"]}}`, []string{"extends: not carried"},
	},
	{
		"settings.json", `{"model": "m", "permissions": {"deny": ["Read(.env)"]}, "hooks": {"Stop": []},
  "sandbox": {"credentials": {"envVars": [{"name": "A"}], "files": [{"path": "~/b"}]}}}`, "Claude Code",
		`{"sandbox":{"filesystem":{"denyRead":["~/b"]},"env":{"remove":["A"]}},"permissions":{"deny":["Read(.env)"]}}`,
		[]string{"hooks.Stop: not carried", "model: not carried"},
	},
	{
		"config.toml", `# mine
sandbox_mode = "workspace-write"
approval_policy = "untrusted"
[sandbox_workspace_write]
writable_roots = ["/data"]
network_access = true
[shell_environment_policy]
set = { CI = "1" }
`, "Codex",
		`{"sandbox":{"filesystem":{"allowWrite":["/data"]},"network":{"allowedDomains":["*"]},"env":{"set":{"CI":"1"}}},"permissions":{"defaultMode":"strict"}}`,
		[]string{"public addresses only"},
	},
	{"config.toml", `sandbox_mode = "danger-full-access"`, "Codex", `{}`, []string{"would turn the sandbox off"}},
	{
		"config.toml", "sandbox_mode = 'read-only'\nsandbox_workspace_write.writable_roots = ['/data']", "Codex", `{"profiles":["read-only"]}`,
		[]string{"no effect in read-only mode"},
	},
	{
		"default.rules", `# rules
prefix_rule(
    pattern = ["git", ["push", "reset"]],  # both
    decision = "forbidden",
)
prefix_rule(pattern=["echo", "a b"], decision='prompt')
prefix_rule(pattern=[tool])
`, "Codex rules", `{"permissions":{"ask":["Bash(echo 'a b' *)"],"deny":["Bash(git push *)","Bash(git reset *)"]}}`,
		[]string{"line 7: not carried"},
	},
}

func TestConvert(t *testing.T) {
	for _, example := range examples {
		for _, text := range []string{example.text, "\ufeff" + strings.ReplaceAll(example.text, "\n", "\r\n")} {
			result, err := Convert(example.name, []byte(text))
			if err != nil {
				t.Fatal(err)
			}
			if settings, _ := json.Marshal(result.Settings); result.Format != example.format || string(settings) != example.settings {
				t.Errorf("%s: read as %s: %s", example.format, result.Format, settings)
			}
			if len(result.Notes) != len(example.notes) {
				t.Fatalf("%s: %q", example.format, result.Notes)
			}
			for i, note := range result.Notes {
				if !strings.Contains(note, example.notes[i]) {
					t.Errorf("%q lacks %q", note, example.notes[i])
				}
			}
		}
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "no settings",
		`{"name": "a package"}`:            "not a settings file",
		"{\n\"network\": }":                "f:2:12: near network",
		"a = 1\nplain words":               "f:2:",
		"\nprefix_rule(pattern=[\"a])":     "f:2: a string is not closed",
		"a=" + strings.Repeat("[", 100000): "more than",
		`{"network": {"deniedDomains": ["a.test"], "deniedDomains": []}}`: "twice",
	} {
		if _, err := Convert("f", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v", text, err)
		}
	}
}

func FuzzConvert(f *testing.F) {
	for _, example := range examples {
		f.Add([]byte(example.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		result, err := Convert("f", data)
		if err != nil {
			return
		}
		written, _ := json.Marshal(result.Settings)
		if _, _, err := profiles.ParseSettings("converted", written); err != nil {
			t.Fatal(err)
		}
	})
}
