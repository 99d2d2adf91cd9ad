package profiles

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/jail-sandbox/jail/internal/builtin"
	"github.com/jail-sandbox/jail/internal/display"
)

const everySetting = `{
  "profiles": ["node", "github"],
  "sandbox": {
    "enabled": true, "failIfUnavailable": true, "backend": "auto",
    "allowUnsandboxedCommands": true, // a comment with a " and a {
    "excludedCommands": ["docker"],
    "filesystem": { "allowWrite": ["~/out"], "denyWrite": ["dist"], "allowRead": ["~/.kube"], "denyRead": ["**/*.pem"],
                    "privateTmp": false, "gitConfig": "inertKeys", "supervise": true },
    "network": {
      "allowedDomains": ["registry.example.org", "*.example.com:443", "127.0.0.1:8080",],
      "deniedDomains": ["bad.example.com"], "allowLocalPorts": [5432], "publishPorts": [3000], "allowUnixSockets": ["/run/db.sock"],
      "hosts": { "db.test": "127.0.0.1" },
      "upstreamProxy": "", "caFiles": [],
      "requestRules": [{ "host": "api.example.com", "methods": ["GET"], "paths": ["/repos/**"] }]
    },
    "env": { "keep": ["NPM_TOKEN"], "remove": ["EDITOR"], "set": {"CI": "1"} },
    "limits": { "timeout": "10m", "memory": "4GiB", "processes": 1024 }
  },
  /* a block
     comment */
  "secrets": [{ "name": "GH_TOKEN", "from": "env:GH_TOKEN", "hosts": ["api.github.com"] }],
  "permissions": {
    "defaultMode": "default",
    "allow": ["Bash(npm run test:*)"], "ask": ["Bash(git push *)"], "deny": ["Read(./.env)", "WebFetch(domain:example.net)"],
    "disableBypassPermissionsMode": "disable", "disableAutoMode": false, "blockReadsOutsideWorkingDirectories": false
  },
  "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "./check.sh", "timeout": 10 }] }] },
  "autoMode": { "api": "openai", "url": "", "model": "", "key": "env:NAME" },
  "agents": [{ "name": "Reviewer", "trustScore": 0.5 }],
  "governance": { "injection": "block" },
  "audit": { "required": false },
  "remote": { "terminal": false },
}
`

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want, warnings, err := ParseSettings("s.json", []byte(everySetting))
	if err != nil || warnings != nil {
		t.Fatal(err, warnings)
	}
	if limits := (Limits{Duration(10 * time.Minute), 4 << 30, 1024}); want.Sandbox.Limits != limits || !want.Permissions.DisableBypassPermissionsMode {
		t.Fatalf("misread: %+v", want)
	}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(everySetting)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"BOM":                   "\ufeff" + everySetting,
		"CRLF":                  strings.ReplaceAll(everySetting, "\n", "\r\n"),
		"CR":                    strings.ReplaceAll(everySetting, "\n", "\r"),
		"UTF-16":                string(wide),
		"unended last comment":  everySetting + "// end",
		"leading comment, tabs": "// top\n" + strings.ReplaceAll(everySetting, "  ", "\t"),
	} {
		if got, _, err := ParseSettings("s.json", []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v, %+v", name, err, got)
		}
	}
	for _, empty := range []string{"", "\n", "\ufeff", "// nothing yet", "{}", `{"sandbox": null}`} {
		if got, _, err := ParseSettings("s.json", []byte(empty)); err != nil || !reflect.DeepEqual(got, Settings{}) {
			t.Errorf("%q: %v, %+v", empty, err, got)
		}
	}
}

// nested puts a value on line 2 of a file, at a dotted key.
func nested(key, value string) string {
	names := strings.Split(key, ".")
	return "{\n\"" + strings.Join(names, `": {"`) + `": ` + value + strings.Repeat("}", len(names))
}

func TestABadValueNamesItsFileLineAndKey(t *testing.T) {
	for _, c := range []struct{ key, value, at, cause string }{
		{"sandbox.enabled", `"yes"`, "", "want true or false, found a string"},
		{"sandbox.backend", `"docker"`, "", "auto, landlock, bwrap, seatbelt"},
		{"sandbox.filesystem", `[]`, "", "want an object"},
		{"sandbox.filesystem.denyRead", `"~/x"`, "", "want a list"},
		{"sandbox.filesystem.denyRead", `["ok", ""]`, "[1]", "empty"},
		{"sandbox.filesystem.denyRead", `[null]`, "[0]", "empty"},
		{"sandbox.filesystem.denyRead", `["a[b"]`, "[0]", "not a valid glob"},
		{"sandbox.filesystem.denyRead", `["$HOME/x"]`, "[0]", "not expanded"},
		{"sandbox.filesystem.denyRead", `["~other/x"]`, "[0]", "only ~"},
		{"sandbox.filesystem.denyRead", `["*/../x"]`, "[0]", ".."},
		{"sandbox.filesystem.denyRead", `["a\u0000b"]`, "[0]", "NUL"},
		{"sandbox.network.allowedDomains", `["https://example.com"]`, "[0]", "no scheme"},
		{"sandbox.network.allowLocalPorts", `[0]`, "[0]", "too small"},
		{"sandbox.network.allowLocalPorts", `[65536]`, "[0]", "up to 65535"},
		{"sandbox.network.allowLocalPorts", `[1.5]`, "[0]", "whole number"},
		{"sandbox.network.hosts", `{"db": "db2"}`, ".db", "not an IP address"},
		{"sandbox.network.requestRules", `[{"methods": ["GET"]}]`, "[0].host", "required"},
		{"sandbox.env.set", `{"A=B": "c"}`, ".A=B", "name alone"},
		{"sandbox.limits.timeout", `"soon"`, "", "not a duration"},
		{"sandbox.limits.memory", `"4 bananas"`, "", "not a size"},
		{"sandbox.limits.processes", `-1`, "", "too small"},
		{"profiles", `["nod"]`, "[0]", "node"},
		{"profiles", `["../builtin/node"]`, "[0]", "not one of"},
		{"permissions.deny", `["Bash(git push"]`, "[0]", "must end with )"},
		{"permissions.deny", `["bash(rm *)"]`, "[0]", "spelt Bash"},
		{"permissions.deny", `["git push"]`, "[0]", "Tool(specifier)"},
		{"permissions.deny", `["WebFetch(example.com)"]`, "[0]", "domain:"},
		{"permissions.deny", `[], "deny": []`, "", "twice"},
		{"permissions.defaultMode", `"yolo"`, "", "dontAsk"},
		{"permissions.disableAutoMode", `"maybe"`, "", "disable"},
		{"governance.injection", `"off"`, "", "block, flag"},
		{"agents", `[{"name": "a", "trustScore": 1.5}]`, "[0].trustScore", "too large"},
	} {
		_, _, err := ParseSettings("s.json", []byte(nested(c.key, c.value)))
		wantError(t, err, "s.json:2: "+c.key+c.at+": ", c.cause)
	}
}

func TestMalformedFiles(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"sandbox\": {\n\"enabled\": tru}}": "s.json:3:12: near sandbox.enabled",
		"{\r\n\"a\": 1\r\n\"b\": 2}":            "s.json:3:",
		"{\"sandbox\": {":                       "ends too soon",
		"[]":                                    "s.json:1: want an object",
		"{}\n{}":                                "s.json:2:",
		"{\n\"a\": \"\xff\"}":                   "s.json:2: not text",
		`{"a":` + strings.Repeat("[", 100000):   "nested more than 64",
		"{}" + strings.Repeat(" ", 1<<20):       "larger than 1 MiB",
		"{\n\u201csandbox\u201d: {}}":           "s.json:2:",
		`{"a":/*` + strings.Repeat("[", 100000): "ends too soon",
	} {
		_, _, err := ParseSettings("s.json", []byte(text))
		wantError(t, err, want)
	}
}

func TestErrorsWithholdSecrets(t *testing.T) {
	const secret = "hunter2hunter2"
	for _, text := range []string{
		nested("autoMode.key", `"`+secret+`"`),
		nested("autoMode.key", secret),
		nested("sandbox.network.upstreamProxy", `"ftp://me:`+secret+`@proxy"`),
		nested("secrets", `[{"name": "A", "from": "`+secret+`", "hosts": ["a.test"]}]`),
	} {
		if _, _, err := ParseSettings("s.json", []byte(text)); err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestUnknownKeys(t *testing.T) {
	for key, want := range map[string]string{
		"sandbox.filesystem.denyReed": "s.json:2: sandbox.filesystem.denyReed: unknown key, ignored; the nearest known key is denyRead",
		"permissions.Deny":            "the nearest known key is deny",
		"governance.injections":       "the nearest known key is injection",
		"permission":                  "the nearest known key is permissions",
		"network":                     "belongs inside sandbox",
		"hooks.preToolUse":            "the nearest is PreToolUse",
		"hooks.SessionStart":          "",
		"statusLine":                  "",
		"env":                         "",
		"$schema":                     "",
	} {
		_, warnings, err := ParseSettings("s.json", []byte(nested(key, "[]")))
		if got := strings.Join(warnings, "\n"); err != nil || !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: %q, %v; want %q", key, got, err, want)
		}
	}
	var many strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&many, `"key%d": 1,`, i)
	}
	if _, warnings, _ := ParseSettings("s.json", []byte(nested("sandbox", "{"+many.String()+"}"))); len(warnings) != maxUnknownKeys+1 {
		t.Errorf("%d warnings", len(warnings))
	}
}

func TestUnits(t *testing.T) {
	for text, want := range map[string]ByteSize{"512": 512, "1k": 1024, "1KB": 1000, "1.5 GiB": 3 << 29, "2m": 2 << 20, "0": 0} {
		var got ByteSize
		if err := got.UnmarshalText([]byte(text)); err != nil || got != want {
			t.Errorf("%q is %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "GiB", "-1", "0.1", "1e3", "99999999999T", "1X"} {
		if new(ByteSize).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q passes as a size", text)
		}
	}
	for text, want := range map[string]time.Duration{"90": 90 * time.Second, "0.5": time.Second / 2, "1h30m": 90 * time.Minute} {
		var got Duration
		if err := got.UnmarshalText([]byte(text)); err != nil || time.Duration(got) != want {
			t.Errorf("%q is %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1s", "1d", ".", "0.0000000001"} {
		if new(Duration).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q passes as a duration", text)
		}
	}
}

func TestBuiltInProfilesAreValidAndCompose(t *testing.T) {
	w := newWorld(t)
	for _, profile := range builtin.All() {
		if _, warnings, err := ParseSettings(profile.Name, []byte(profile.Text)); err != nil || warnings != nil || profile.Summary == "" {
			t.Errorf("%s: %v, %q", profile.Name, err, warnings)
		}
		w.options.Flags.Profiles = append(w.options.Flags.Profiles, profile.Name)
	}
	if got := strings.Join(w.options.Flags.Profiles, " "); got != "claude codex gemini github go java node python read-only rust" {
		t.Errorf("profiles: %s", got)
	}
	p := w.load()
	for _, host := range []string{"registry.npmjs.org", "pypi.org", "proxy.golang.org", "index.crates.io", "repo1.maven.org", "github.com"} {
		if d := p.Connect(host, 443); !d.Allowed || !strings.HasPrefix(d.Source, "profile ") || p.Connect(host, 22).Allowed {
			t.Errorf("%s: %+v", host, d)
		}
	}
	w.wantAccess(p, map[string]access{
		"work/a": readOnly, "tmp/a": readWrite, "home/.ssh/id": none, "home/.claude/projects/a": readWrite,
		"home/.claude/settings.json": readOnly, "home/.codex/config.toml": readOnly, "home/.gemini/settings.json": readOnly,
	})
}

func FuzzParseSettings(f *testing.F) {
	f.Add([]byte(everySetting))
	f.Add([]byte("{\"sandbox\": {\"a\\n\\u001b[2J\": 1}}"))
	f.Add([]byte("{\"sandbox\": {\"a\\n\\u001b[2J\": tru}}"))
	f.Add([]byte("\xff\xfe{\x00}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		settings, warnings, err := ParseSettings("s.json", data)
		if err != nil {
			warnings = []string{err.Error()}
		}
		for _, message := range warnings {
			if message != display.Escape(message) || !strings.HasPrefix(message, "s.json") {
				t.Fatalf("message %q", message)
			}
		}
		written, _ := json.Marshal(settings)
		if _, _, err := ParseSettings("again", written); err != nil {
			t.Fatalf("%s: %v", written, err)
		}
	})
}
