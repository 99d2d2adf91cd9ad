//go:build unix

package runtimes

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

const theirHook = `{"matcher": "Bash", "hooks": [{"type": "command", "command": "./mine.sh"}]}`

// settingsFiles are what each runtime's user may have before the set-up.
var settingsFiles = map[string]map[string]string{
	"claude": {".claude/settings.json": "{\n\t\"env\": {\n\t\t\"ANTHROPIC_API_KEY\": \"" + harness.Secret + "\",\n\t\t\"CLAUDE_CODE_SHELL\": \"/bin/zsh\"\n\t},\n" +
		"\t\"hooks\": {\"PreToolUse\": [" + theirHook + "]}\n}"},
	"codex": {
		".codex/hooks.json":  "{\n  \"hooks\": {\n    \"PreToolUse\": [\n      " + theirHook + "\n    ]\n  }\n}\n",
		".codex/config.toml": "# mine\r\nmodel = \"m\"\r\n",
	},
	"gemini":   {".gemini/settings.json": "\ufeff{\r\n  // mine\r\n  \"model\": {\"name\": \"m\"} // too\r\n}\r\n"},
	"opencode": {".config/opencode/opencode.jsonc": "// mine\n{\"model\": \"m\"}\n"},
}

func TestInitAndUndo(t *testing.T) {
	for runtime, files := range settingsFiles {
		t.Run(runtime, func(t *testing.T) {
			f, _ := newFixture(t)
			wantFiles := func(edited func(string) string) {
				t.Helper()
				for name, content := range files {
					if got := f.Read(f.InHome(name)); got != edited(content) {
						t.Fatalf("%s is now:\n%q", name, got)
					}
				}
			}
			asBefore := func(content string) string { return content }
			for name, content := range files {
				f.Symlink(f.Write(f.InOutside(name), content), f.InHome(name))
			}
			shown := f.Jail("init", "--dry-run", runtime).Run().WantExit(0).WantStdout("\n+", "hook").WantNoOutput(harness.Secret).Stdout
			wantFiles(asBefore)
			f.Jail("init", runtime).Run().WantExit(0).WantExactStdout(shown)
			f.Jail("init", runtime).Run().WantExit(0).WantExactStdout("").WantStderr("nothing to change")
			f.Jail("init", "--undo", runtime).Run().WantExit(0)
			wantFiles(asBefore)

			f.Jail("init", runtime).Run().WantExit(0)
			edited := func(content string) string {
				return strings.NewReplacer(`"m"`, `"later"`, "mine.sh", "later.sh").Replace(content)
			}
			for name, content := range files {
				now := f.Read(f.InOutside(name))
				if now == content || json.Valid([]byte(content)) && !json.Valid([]byte(now)) {
					t.Fatalf("%s, through its link, is now:\n%s", name, now)
				}
				f.Write(f.InOutside(name), edited(now))
			}
			f.Jail("init", runtime, "--undo").Run().WantExit(0)
			for name, content := range files {
				if got := f.Read(f.InHome(name)); strings.Join(strings.Fields(got), "") != strings.Join(strings.Fields(edited(content)), "") {
					t.Errorf("%s is now:\n%s", name, got)
				}
			}
			f.Jail("init", runtime, "--undo").Run().WantExit(0).WantExactStdout("")
		})
	}
}

func TestInitFromNothingLeavesNothingWhenUndone(t *testing.T) {
	f, _ := newFixture(t)
	list := func() string {
		return f.Control("find", f.Home, "-type", "f", "-not", "-path", f.DataDir()+"/*").Run().WantExit(0).Stdout
	}
	before := list()
	for runtime := range settingsFiles {
		f.Jail("init", runtime).Run().WantExit(0)
		f.Jail("init", "--undo", runtime).Run().WantExit(0)
	}
	if after := list(); after != before {
		t.Errorf("before:\n%safter:\n%s", before, after)
	}
}

func TestInitChangesNothingIfItCannotChangeAll(t *testing.T) {
	f, _ := newFixture(t)
	for content, want := range map[string]string{
		"{\n\"hooks\": ": "settings.json:2", `{"hooks": []}`: "not an object", `{"hooks": {"PreToolUse": {}}}`: "not a list", `{"env": {}, "env": {}}`: "twice",
	} {
		file := f.Write(f.InHome(".claude/settings.json"), content)
		if f.Jail("init", "claude").Run().WantExit(125).WantStderr(want); f.Read(file) != content {
			t.Errorf("%s was changed", content)
		}
	}
	if err := os.Chmod(f.Write(f.InHome(".codex/config.toml"), "# mine\n"), 0o400); err != nil {
		t.Fatal(err)
	}
	if f.Jail("init", "codex").Run().WantExit(125).WantStderr("read-only"); f.Exists(f.InHome(".codex/hooks.json")) {
		t.Error("half of the set-up is left")
	}
	f.Jail("init", "vim").Run().WantExit(125).WantStderr("claude, codex, gemini, opencode")
}

func TestDoctorChecksEachRuntimeThatIsSetUp(t *testing.T) {
	f, _ := newFixture(t)
	jail := f.Mkdir(f.InOutside("it's here")) + "/jail"
	f.Control("cp", harness.Binary(t), jail).Run().WantExit(0)
	f.Jail("doctor").Run().WantNoOutput("claude")
	for runtime := range settingsFiles {
		f.Control(jail, "init", runtime).Run().WantExit(0)
	}
	f.Jail("doctor").Run().WantStdout("ok    claude", "ok    codex", "ok    gemini", "ok    opencode")

	var gemini struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	if err := json.Unmarshal([]byte(f.Read(f.InHome(".gemini/settings.json"))), &gemini); err != nil {
		t.Fatal(err)
	}
	registered, event := gemini.Hooks["BeforeTool"][0].Hooks[0].Command, `{"hook_event_name": "SessionStart"}`
	f.ControlScript(registered).WithInput(event).Run().WantExit(0)

	f.Write(".claude/settings.local.json", `{"disableAllHooks": true}`)
	f.Write(f.InHome(".codex/config.toml"), "")
	f.Control("rm", jail, f.InHome(".config/opencode/plugins/jail.js")).Run().WantExit(0)
	f.ControlScript(registered).WithInput(event).Run().WantExit(2)
	f.Jail("doctor").Run().WantExit(1).WantStdout("FAIL  claude", "disableAllHooks", "FAIL  codex", "config.toml", "FAIL  gemini", "no such file", "FAIL  opencode", "jail.js")

	for runtime := range settingsFiles {
		f.Jail("init", runtime).Run().WantExit(0)
	}
	f.Jail("doctor").Run().WantStdout("ok    codex", "ok    gemini", "ok    opencode")
	if settings := f.Read(f.InHome(".gemini/settings.json")) + f.Read(f.InHome(".claude/settings.json")); strings.Contains(settings, "s here") {
		t.Errorf("the old path is still in %s", settings)
	}
}
