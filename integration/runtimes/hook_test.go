//go:build unix

package runtimes

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/runtimes"
)

type reply struct {
	Decision, Reason   string
	HookSpecificOutput struct {
		HookEventName, PermissionDecision, PermissionDecisionReason string
		UpdatedInput                                                map[string]string
		ToolInput                                                   map[string]string `json:"tool_input"`
		UpdatedToolOutput                                           json.RawMessage
	}
}

// ruling reads a reply only where the runtime would look.
func (r reply) ruling(runtime runtimes.Runtime) (decision, reason string, input map[string]string) {
	if runtime == runtimes.Gemini {
		return r.Decision, r.Reason, r.HookSpecificOutput.ToolInput
	}
	return r.HookSpecificOutput.PermissionDecision, r.HookSpecificOutput.PermissionDecisionReason, r.HookSpecificOutput.UpdatedInput
}

func hook(t *testing.T, f *harness.Fixture, runtime runtimes.Runtime, event object) (r reply) {
	t.Helper()
	before, after := runtime.Events()
	if event["hook_event_name"] = before; event["tool_response"] != nil {
		event["hook_event_name"] = after
	}
	for key, value := range (object{"session_id": "1", "cwd": f.Workspace}) {
		if event[key] == nil {
			event[key] = value
		}
	}
	result := f.Jail("hook", string(runtime)).WithInput(encode(event)).Run().WantExit(0)
	if result.Stdout != "" && (json.Unmarshal([]byte(result.Stdout), &r) != nil || r.HookSpecificOutput.HookEventName != event["hook_event_name"]) {
		t.Fatal(result)
	}
	return r
}

func calling(tool string, input object) object { return object{"tool_name": tool, "tool_input": input} }

var shellTools = map[runtimes.Runtime]string{
	runtimes.Claude: "Bash", runtimes.Codex: "Bash", runtimes.Gemini: "run_shell_command", runtimes.OpenCode: "bash",
}

func TestAHookRewritesACommandToRunConfined(t *testing.T) {
	for runtime, tool := range shellTools {
		t.Run(string(runtime), func(t *testing.T) {
			f, _ := newFixture(t)
			script := "echo 'it'\\''s' \"$((1+1))\" \\\n '$(x)'; touch made"
			decision, _, input := hook(t, f, runtime, calling(tool, object{"command": script, "description": "kept"})).ruling(runtime)
			if (decision == "allow") != (runtime == runtimes.Codex) || input["description"] != "kept" {
				t.Fatal(decision, input)
			}
			f.ControlScript(input["command"]).Run().WantExit(0).WantExactStdout("it's 2 $(x)\n")
			f.ControlScript(input["command"]).In(f.Outside).Run().WantFailure().WantStderr("outside the workspace")
			f.ControlScript(script).In(f.Outside).Run().WantExit(0)

			if decision, reason, _ := hook(t, f, runtime, calling(tool, object{"command": denied, "commanD": "true"})).ruling(runtime); decision != "deny" ||
				!strings.Contains(reason, "Bash(basename *)") {
				t.Error(decision, reason)
			}
			if decision, _, _ := hook(t, f, runtime, calling(tool, object{"command": "dirname /a"})).ruling(runtime); (decision == "deny") == (runtime == runtimes.Claude) {
				t.Errorf("an ask became %q", decision)
			}
			f.Jail("hook", string(runtime), "run", "unheard-of", "true").Run().WantExit(125)
		})
	}
}

func TestAYesInClaudeCodeHoldsForOneRunOfThatCommand(t *testing.T) {
	f, jailBash := newFixture(t)
	c := newConversation(t, f)
	f.Setenv("CLAUDE_CODE_SHELL", jailBash)
	f.Setenv("CLAUDE_CODE_SESSION_ID", "1")
	propose := func(command, mode, want string) {
		t.Helper()
		event := calling("Bash", object{"command": command})
		event["permission_mode"] = mode
		if decision, _, input := hook(t, f, runtimes.Claude, event).ruling(runtimes.Claude); decision != want || input != nil {
			t.Fatal(command, mode, decision, input)
		}
	}
	run := func(command string) harness.Result { return f.Control(jailBash, "-c", c.envelope(command)).Run() }
	propose("true", "default", "")
	// A person's questions are no bad turns, however many there are.
	for range 8 {
		propose("dirname /a/b", "default", "ask")
	}
	run("dirname /a/c").WantExit(126)
	run("dirname /a/b").WantExit(0).WantExactStdout("/a\n")
	run("dirname /a/b").WantExit(126)

	propose("dirname /d/e", "default", "ask")
	propose("dirname /d/e", "bypassPermissions", "deny")
	run("dirname /d/e").WantExit(126)

	propose("dirname /f/g; uname", "default", "ask")
	f.Settings(`{"permissions": {"ask": ["Bash(dirname *)", "Bash(uname)"]}}`)
	run("dirname /f/g; uname").WantExit(126)
}

func TestAHookJudgesFileAndWebTools(t *testing.T) {
	f, _ := newFixture(t)
	f.Write("deep/private.txt", "")
	f.Write("open/a.txt", "")
	f.Symlink(f.InHome(".ssh"), "keys")
	f.Symlink(f.Mkdir("open/inner"), "link")
	patch := func(header string) object {
		return object{"command": "*** Begin Patch\r\n*** Add File: fine\r\n+x\r\n " + header + "\r\n*** End Patch"}
	}
	for i, c := range []struct {
		runtime runtimes.Runtime
		tool    string
		input   object
		want    string
	}{
		{runtimes.Claude, "Read", object{"file_path": f.Path("open/a.txt")}, ""},
		{runtimes.Claude, "Read", object{"file_path": f.Path("deep/private.txt")}, "deny"},
		{runtimes.Claude, "Read", object{"file_path": "keys/id_ed25519"}, "ask"},
		{runtimes.Claude, "Read", object{"file_path": 3}, "deny"},
		{runtimes.Claude, "Write", object{"file_path": f.Path("new/file")}, ""},
		{runtimes.Claude, "Write", object{"file_path": "~/.claude/plans/a.md"}, ""},
		{runtimes.Claude, "Write", object{"file_path": "~/.claude/settings.json"}, "ask"},
		{runtimes.Claude, "Write", object{}, "deny"},
		{runtimes.Claude, "Edit", object{"file_path": f.Path("asked.txt")}, "ask"},
		{runtimes.Claude, "Edit", object{"file_path": f.Workspace + "/link/../../outside/a"}, "deny"},
		{runtimes.Claude, "NotebookEdit", object{"notebook_path": f.InOutside("a.ipynb")}, "deny"},
		{runtimes.Claude, "Grep", object{"pattern": "a", "path": "open"}, ""},
		{runtimes.Claude, "Grep", object{"pattern": "a"}, "deny"},
		{runtimes.Claude, "Grep", object{"pattern": "a", "path": f.Home}, "deny"},
		{runtimes.Claude, "Glob", object{"pattern": "*"}, ""},
		{runtimes.Claude, "WebFetch", object{"url": "https://ok.test/a"}, ""},
		{runtimes.Claude, "WebFetch", object{"url": "https://ok.test@NO.test./"}, "deny"},
		{runtimes.Claude, "WebFetch", object{"url": "https://other.test"}, "ask"},
		{runtimes.Claude, "PowerShell", object{"command": "dir"}, "deny"},
		{runtimes.Claude, "mcp__mail__send", object{}, "deny"},
		{runtimes.Claude, "mcp__calendar__list", object{}, ""},
		{runtimes.Codex, "apply_patch", patch("*** Delete File: open/a.txt"), ""},
		{runtimes.Codex, "apply_patch", patch("*** Move to: .git/hooks/pre-commit"), "deny"},
		{runtimes.Codex, "apply_patch", patch("*** Update File: ../outside/a"), "deny"},
		{runtimes.Codex, "view_image", object{"path": "keys/id_ed25519"}, "deny"},
		{runtimes.Gemini, "read_file", object{"file_path": "open/a.txt"}, ""},
		{runtimes.Gemini, "read_file", object{"file_path": "deep/%70rivate.txt"}, "deny"},
		{runtimes.Gemini, "replace", object{"file_path": ".gemini/settings.json"}, "deny"},
		{runtimes.Gemini, "read_many_files", object{"include": []string{"open/*.txt"}}, ""},
		{runtimes.Gemini, "read_many_files", object{"include": []string{"open/*.txt", "**/*.txt"}}, "deny"},
		{runtimes.Gemini, "web_fetch", object{"prompt": "read https://ok.test/a"}, ""},
		{runtimes.Gemini, "web_fetch", object{"prompt": "read https://ok.test/a and https://other.test"}, "deny"},
		{runtimes.OpenCode, "write", object{"filePath": "a"}, ""},
		{runtimes.OpenCode, "edit", object{"filePath": ".envrc"}, "deny"},
		{runtimes.OpenCode, "webfetch", object{"url": "file:///etc/passwd"}, "deny"},
	} {
		event := calling(c.tool, c.input)
		event["session_id"] = strings.Repeat("../", i)
		if decision, reason, _ := hook(t, f, c.runtime, event).ruling(c.runtime); decision != c.want || (reason == "") != (c.want == "") {
			t.Errorf("%+v: %q, %q", c, decision, reason)
		}
	}
	f.Settings(`{"sandbox": {"network": {"allowedDomains": ["*"]}}}`)
	for url, want := range map[string]string{"http://other.test": "", "http://localhost:8080": "deny", "http://0xa9fea9fe/": "deny"} {
		if decision, _, _ := hook(t, f, runtimes.Claude, calling("WebFetch", object{"url": url})).ruling(runtimes.Claude); decision != want {
			t.Errorf("%s: %q", url, decision)
		}
	}
}

func TestAHookScreensResults(t *testing.T) {
	f, _ := newFixture(t)
	for runtime := range shellTools {
		result := func(text string) reply {
			event := calling("mcp__wiki__page", object{})
			event["tool_response"] = object{"llmContent": []object{{"id": 12345678901234567, "text": "kept\n\n" + text}}}
			return hook(t, f, runtime, event)
		}
		if clean := result("plain words"); clean.HookSpecificOutput.HookEventName != "" {
			t.Errorf("%s: %+v", runtime, clean)
		}
		r := result(injection)
		shown := string(r.HookSpecificOutput.UpdatedToolOutput)
		if want := map[runtimes.Runtime]string{runtimes.Codex: "block", runtimes.Gemini: "deny"}[runtime]; r.Decision == want && want != "" {
			shown = r.Reason
		}
		if !json.Valid([]byte(shown)) || !strings.Contains(shown, `"id":12345678901234567,"text":"kept`) || strings.Contains(shown, injection) {
			t.Errorf("%s: %+v", runtime, r)
		}
	}
}

func TestAHookFailsClosed(t *testing.T) {
	f, _ := newFixture(t)
	good := `{"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": {"file_path": "a"}}`
	f.Jail("hook", "claude").WithInput("\ufeff" + good + "\r\n").Run().WantExit(0).WantExactStdout("")
	f.Jail("hook", "claude").WithInput(`{"hook_event_name": "SessionStart"}`).Run().WantExit(0).WantExactStdout("")
	for _, input := range []string{
		"", "null", "{}", good[:40], good + good, `{"hook_event_name": "PreToolUse"}`, strings.Replace(good, `{"file_path": "a"}`, "[]", 1),
		strings.Replace(good, "PreToolUse", "BeforeTool", 1), strings.Replace(good, `"a"`, strings.Repeat("[", 100000), 1),
	} {
		f.Jail("hook", "claude").WithInput(input).Run().WantExit(2).WantStderr("jail: refused").WantExactStdout("")
	}
	for _, args := range [][]string{{"hook"}, {"hook", "claud"}, {"hook", "claude", "--flag"}} {
		f.Jail(args...).WithInput(good).Run().WantExit(2)
	}
	f.Settings("{")
	f.Jail("hook", "claude").WithInput(good).Run().WantExit(2).WantStderr("settings.json:1")
}
