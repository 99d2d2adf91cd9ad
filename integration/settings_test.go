//go:build unix

package integration

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func TestConfigShowNamesEachSourceAndHidesSecrets(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	user := f.Settings(`{"profiles": ["go"], "permissions": {"defaultMode": "acceptEdits"}, "sandbox": {
		"env": {"set": {"A_TOKEN": "` + harness.Secret + `"}},
		"network": {"hosts": {"DB.test": "127.0.0.1"}, "upstreamProxy": "http://me:` + harness.Secret + `@proxy.test"}}}`)
	project := f.Write(".jail/settings.json", `{"sandbox": {"filesystem": {"denyRead": [".env"], "allowWrite": ["~"]}}}`)
	result := f.Jail("config", "show", "--json", "--timeout", "90").Run().WantExit(0).WantNoOutput(harness.Secret).
		WantStderr("sandbox.filesystem.allowWrite: ignored")
	var shown struct {
		Values []struct {
			Key, Source string
			Value       json.RawMessage
		}
	}
	if err := json.Unmarshal([]byte(result.Stdout), &shown); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, value := range shown.Values {
		lines = append(lines, value.Key+" "+string(value.Value)+" "+value.Source)
	}
	for _, want := range []string{
		`sandbox.enabled true built-in`, `sandbox.limits.timeout "1m30s" flags`, `permissions.defaultMode "default" ` + user,
		`sandbox.network.hosts.db.test "127.0.0.1" ` + user, `sandbox.filesystem.denyRead ".env" ` + project,
		`sandbox.network.allowedDomains "sum.golang.org:443" profile go`,
	} {
		if !slices.Contains(lines, want) {
			t.Errorf("no %s in %q", want, lines)
		}
	}
	f.Jail("config", "show").Run().WantExit(0).WantStdout("workspace: "+f.Workspace, "(profile go)").WantNoOutput(harness.Secret)
}

func TestConfigValidateImportAndSchema(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	f.Write("bad.json", "{\n\"sandbox\": {\"enabled\": 1}}")
	f.Jail("config", "validate", "bad.json").Run().WantExit(1).WantStderr("jail: bad.json:2: sandbox.enabled: want true or false")
	f.Jail("config", "validate", "missing.json").Run().WantExit(1).WantStderr("missing.json")
	f.Jail("--settings", "bad.json", "--", "true").Run().WantExit(125).WantStderr("bad.json:2: sandbox.enabled")
	f.Write("policy/settings.json", "{}")
	f.Write("policy/policies/default.yaml", "rules: [")
	f.Jail("config", "validate", "policy/policies/default.yaml").Run().WantExit(1).WantStderr("default.yaml", "line")
	f.Jail("config", "validate", "policy/settings.json").Run().WantExit(1).WantStderr("default.yaml")

	f.Write("peer.json", `{"network": {"allowedDomains": ["a.test"], "allowAllUnixSockets": true}}`)
	f.Write("ours.json", f.Jail("config", "import", "peer.json").Run().WantExit(0).WantStderr("allowAllUnixSockets: not carried over").Stdout)
	f.Jail("config", "validate", "ours.json").Run().WantExit(0).WantQuiet()
	f.Jail("why", "--settings", "ours.json", "connect", "a.test:443").Run().WantExit(0).WantStdout("ours.json")

	if schema := f.Jail("config", "schema").Run().WantExit(0).WantStdout(`"allowedDomains"`, `"dontAsk"`); !json.Valid([]byte(schema.Stdout)) {
		t.Error("the schema is not JSON")
	}
	f.Jail("config", "shwo").Run().WantExit(125)
}

func TestWhy(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	user := f.Settings(`{"sandbox": {"network": {"allowedDomains": ["*"], "deniedDomains": ["no.test", "192.0.2.9"],
		"hosts": {"db.test": "10.0.0.1", "alias.test": "192.0.2.9"}}}}`)
	f.Symlink(f.InHome(".ssh"), "keys")
	f.Write("shared", "")
	for _, c := range []struct {
		action, target string
		status         int
		want           string
	}{
		{"write", "new/file", 0, "the workspace is writable"},
		{"write", ".git/hooks/pre-commit", 1, "git hooks"},
		{"write", f.InOutside("a b"), 1, "--allow-write '" + f.InOutside("a b") + "'"},
		{"read", "keys/id_ed25519", 1, "denied: read " + f.InHome(".ssh/id_ed25519")},
		{"read", "keys/../.netrc", 1, "secret store"},
		{"read", "a\x1b[2J\nb", 0, `a\x1b[2J\nb`},
		{"connect", "https://ok.test/path", 0, "allowed: connect ok.test:443"},
		{"connect", "NO.test:80", 1, user},
		{"connect", "alias.test:80", 1, user},
		{"connect", "db.test:5432", 1, "--allow-domain db.test:5432"},
		{"connect", "[::1]:80", 1, "private address"},
		{"connect", "/run/none.sock", 1, "--allow-unix-socket"},
		{"connect", "a.test:99999", 125, ""},
		{"delete", "a", 125, ""},
	} {
		f.Jail("why", c.action, c.target).Run().WantExit(c.status).WantStdout(c.want)
	}
	f.Jail("why", "--json", "--deny-read", "shared", "read", "shared").Run().WantExit(1).WantStdout(`"allowed":false,"rule":"--deny-read shared","source":"flags"`)
}

func TestProfileCommand(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	f.Jail("profile", "list").Run().WantExit(0).WantStdout("read-only", "Download Go modules")
	f.Write("node.json", f.Jail("profile", "show", "node").Run().WantExit(0).Stdout)
	f.Jail("why", "--settings", "node.json", "connect", "registry.npmjs.org:443").Run().WantExit(0)
	f.Jail("profile", "show", "nod").Run().WantExit(125).WantStderr("node")
	f.Jail("profile", "render", "--backend", "seatbelt", "node").Run().WantExit(0).WantStdout("(deny file-write", f.Workspace)
}
