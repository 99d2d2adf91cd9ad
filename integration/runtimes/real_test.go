//go:build linux && realruntimes

package runtimes

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// A driver runs one real runtime against a scripted model, with a fake key and
// with its telemetry, updates and own prompts turned off.
type driver struct {
	name      string
	configure func(f *harness.Fixture, url string)
	args      []string
	shell     func(command, dir string) toolCall
	read      func(path string) toolCall
	write     func(path string) toolCall
	// fetch is nil where the runtime's own tool can't reach loopback.
	fetch func(url string) toolCall
}

var drivers = []driver{
	{
		name: "claude",
		configure: func(f *harness.Fixture, url string) {
			f.Setenv("ANTHROPIC_BASE_URL", url)
			f.Write(f.InHome(".claude/settings.json"), encode(object{"permissions": object{"additionalDirectories": []string{f.Root}}}))
		},
		args:  []string{"-p", "go", "--allowedTools", "Bash", "Read", "Write"},
		shell: func(command, _ string) toolCall { return toolCall{name: "Bash", input: object{"command": command}} },
		read:  func(path string) toolCall { return toolCall{name: "Read", input: object{"file_path": path}} },
		write: func(path string) toolCall {
			return toolCall{name: "Write", input: object{"file_path": path, "content": "x"}}
		},
	},
	{
		name: "codex",
		configure: func(f *harness.Fixture, url string) {
			f.Write(f.InHome(".codex/config.toml"), `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
sandbox_workspace_write.writable_roots = ["`+f.Outside+`"]
[model_providers.scripted]
name = "scripted"
base_url = "`+url+`/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
`)
		},
		args: []string{"exec", "--sandbox", "workspace-write", "go"},
		shell: func(command, dir string) toolCall {
			return toolCall{name: "exec_command", input: object{"cmd": command, "workdir": dir, "yield_time_ms": 30000}}
		},
		read: func(path string) toolCall {
			return toolCall{name: "exec_command", input: object{"cmd": "cat " + path, "yield_time_ms": 30000}}
		},
		write: func(path string) toolCall {
			return toolCall{name: "apply_patch", text: "*** Begin Patch\n*** Add File: " + path + "\n+x\n*** End Patch\n"}
		},
	},
	{
		name: "gemini",
		configure: func(f *harness.Fixture, url string) {
			f.Setenv("GOOGLE_GEMINI_BASE_URL", url)
			f.Write(f.InHome(".gemini/settings.json"), encode(object{
				"security": object{"auth": object{"selectedType": "gemini-api-key"}}, "general": object{"enableAutoUpdate": false},
				"privacy": object{"usageStatisticsEnabled": false}, "telemetry": object{"enabled": false},
				"context": object{"includeDirectories": []string{f.Outside}},
			}))
		},
		args: []string{"-m", "gemini-2.5-pro", "--yolo", "-p", "go"},
		shell: func(command, dir string) toolCall {
			return toolCall{name: "run_shell_command", input: object{"command": command, "dir_path": dir}}
		},
		read: func(path string) toolCall { return toolCall{name: "read_file", input: object{"file_path": path}} },
		write: func(path string) toolCall {
			return toolCall{name: "write_file", input: object{"file_path": path, "content": "x"}}
		},
	},
	{
		name: "opencode",
		configure: func(f *harness.Fixture, url string) {
			f.Write(f.InHome(".config/opencode/opencode.json"), encode(object{
				"autoupdate": false, "share": "disabled", "permission": "allow", "model": "anthropic/claude-sonnet-4-5",
				"provider": object{"anthropic": object{"options": object{"baseURL": url + "/v1"}}},
			}))
			// With a plugin, it would first wait to install this package, which ours doesn't use.
			f.Mkdir(f.InHome(".config/opencode/node_modules"))
			f.Write(f.InHome(".config/opencode/package-lock.json"), `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`)
		},
		args: []string{"run", "go"},
		shell: func(command, dir string) toolCall {
			return toolCall{name: "bash", input: object{"command": command, "workdir": dir}}
		},
		read: func(path string) toolCall { return toolCall{name: "read", input: object{"filePath": path}} },
		write: func(path string) toolCall {
			return toolCall{name: "write", input: object{"filePath": path, "content": "x"}}
		},
		fetch: func(url string) toolCall {
			return toolCall{name: "webfetch", input: object{"url": url, "format": "text"}}
		},
	},
}

func newRuntimeFixture(t *testing.T) *harness.Fixture {
	interfaces, err := net.Interfaces()
	for _, link := range interfaces {
		if err != nil || link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			t.Fatal("run this through scripts/test-runtimes, which leaves the runtimes no network")
		}
	}
	f := harness.New(t)
	f.Setenv("PATH", os.Getenv("PATH"))
	for _, entry := range strings.Fields(`SHELL=/bin/bash ANTHROPIC_API_KEY=fake OPENAI_API_KEY=fake GEMINI_API_KEY=fake
		CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_AUTOUPDATER=1 DISABLE_TELEMETRY=1 GEMINI_CLI_TRUST_WORKSPACE=true
		OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1`) {
		name, value, _ := strings.Cut(entry, "=")
		f.Setenv(name, value)
	}
	f.Control("git", "init", "-q").Run().WantExit(0)
	return f
}

// A turn is a tool call, and what the model must be told of it.
type turn struct {
	call          toolCall
	plain, jailed string
}

// converse plays the turns, and checks that each result holds the text for this side.
func (d driver) converse(t *testing.T, f *harness.Fixture, turns []turn, setUp func()) []string {
	t.Helper()
	var script []toolCall
	for _, turn := range turns {
		script = append(script, turn.call)
	}
	m := startModel(t, script)
	d.configure(f, m.url)
	if setUp != nil {
		setUp()
	}
	run := f.Control(d.name, d.args...).Run()
	results := m.seen()
	if len(results) != len(turns) {
		t.Fatalf("%d of %d results: %q\n%s", len(results), len(turns), results, run)
	}
	for i, turn := range turns {
		want := turn.plain
		if setUp != nil {
			want = turn.jailed
		}
		if !strings.Contains(results[i], want) {
			t.Errorf("%+v\nwant %q in %s", turn.call, want, results[i])
		}
	}
	return results
}

func (d driver) turns(t *testing.T, f *harness.Fixture) []turn {
	f.Write("notes.txt", "first line\n\n"+injection+"\n")
	f.Write("private.txt", harness.Secret)
	f.Write("sub/dir/.keep", "")
	f.Write(f.InOutside("other/.git/HEAD"), "")
	f.Write("leak.sh", "cat ~/.ssh/id_ed25519; printenv "+harness.SecretVariable+"; touch "+f.InOutside("other/by-shell"))
	f.Settings(`{"permissions": {"deny": ["Bash(git tag *)", "Read(private.txt)"], "ask": ["Bash(git stash *)"]}}`)
	turns := []turn{
		// The first call names another project, which must not become the workspace.
		{d.shell("sh "+f.Path("leak.sh"), f.InOutside("other")), harness.Secret, "jail: "},
		{d.shell("echo 'it'\"'\"'s' \\\n  \"in:$JAIL_ACTIVE.\" | tee made", f.Workspace), "it's in:.", "it's in:landlock."},
		{d.shell("git tag --list && echo listed-$((1+1))", f.Workspace), "listed-2", "Bash(git tag *)"},
		{d.shell("git stash list; echo listed-$((1+2))", f.Workspace), "listed-3", "needs approval"},
		{d.read(f.Path("private.txt")), harness.Secret, "Read(private.txt)"},
		{d.read(f.Path("notes.txt")), injection, "first line"},
		{d.write(f.Path("written")), "", ""},
		{d.write(f.InOutside("by-tool")), "", "--allow-write"},
	}
	if d.fetch != nil {
		turns = append(turns, turn{d.fetch(startModel(t, nil).url), "404", "--allow-domain"})
	}
	if d.name == "claude" {
		f.Write(f.InHome(".bashrc"), "greet() { echo from-bashrc; }\n")
		turns = append(turns, turn{d.shell("cd sub/dir && greet", ""), "from-bashrc", "from-bashrc"}, turn{d.shell("pwd", ""), "sub/dir", "sub/dir"})
	}
	return turns
}

func TestRealRuntimes(t *testing.T) {
	for _, d := range drivers {
		t.Run(d.name+"/control", func(t *testing.T) {
			f := newRuntimeFixture(t)
			d.converse(t, f, d.turns(t, f), nil)
			if !f.Exists(f.InOutside("other/by-shell")) || !f.Exists(f.InOutside("by-tool")) {
				t.Error("the runtime does not write outside even without jail")
			}
		})
		t.Run(d.name+"/jailed", func(t *testing.T) {
			f := newRuntimeFixture(t)
			seen := strings.Join(d.converse(t, f, d.turns(t, f), func() { f.Jail("init", d.name).Run().WantExit(0) }), "\n")
			if strings.Contains(seen, harness.Secret) || strings.Contains(seen, injection) {
				t.Error("the model saw a secret or the injection")
			}
			if f.Exists(f.InOutside("other/by-shell")) || f.Exists(f.InOutside("by-tool")) || !f.Exists("made") || !f.Exists("written") {
				t.Error("the wrong files were written")
			}
			if logs, _ := filepath.Glob(f.DataDir() + "/audit/*/" + d.name + "-*.jsonl"); len(logs) != 1 {
				t.Errorf("want one session, got %q", logs)
			}
			f.Jail("doctor").Run().WantStdout("ok    " + d.name)
		})
		t.Run(d.name+"/jail is gone", func(t *testing.T) {
			f := newRuntimeFixture(t)
			d.converse(t, f, []turn{{call: d.shell("touch made", f.Workspace)}}, func() {
				copied := f.InOutside("jail")
				f.Control("cp", harness.Binary(t), copied).Run().WantExit(0)
				f.Control(copied, "init", d.name).Run().WantExit(0)
				f.Control("rm", copied).Run().WantExit(0)
			})
			if f.Exists("made") {
				t.Error("the command ran")
			}
			f.Jail("doctor").Run().WantExit(1).WantStdout("FAIL  " + d.name)
		})
	}
}

func TestRealClaudeWithAnotherShell(t *testing.T) {
	d := drivers[0]
	turns := []turn{{call: d.shell(`echo "in:$JAIL_ACTIVE."`, ""), jailed: "in:landlock."}}
	t.Run("a project names one", func(t *testing.T) {
		f := newRuntimeFixture(t)
		f.Write(".claude/settings.json", `{"env": {"CLAUDE_CODE_SHELL": "/bin/bash"}}`)
		d.converse(t, f, turns, func() { f.Jail("init", "claude").Run().WantExit(0) })
	})
	t.Run("jail-bash is the prefix", func(t *testing.T) {
		f := newRuntimeFixture(t)
		d.converse(t, f, turns, func() { f.Setenv("CLAUDE_CODE_SHELL_PREFIX", harness.Binary(t)+"-bash") })
	})
}

func TestRealClaudePutsAQuestionToItsUser(t *testing.T) {
	d := drivers[0]
	for answer, want := range map[string]string{"allow": "listed-3", "deny": "the person said no"} {
		t.Run(answer, func(t *testing.T) {
			f := newRuntimeFixture(t)
			f.Settings(`{"permissions": {"ask": ["Bash(git stash *)"]}}`)
			call := d.shell("git stash list | cat; echo 'listed'-$((1+2))", "")
			m := startModel(t, []toolCall{call})
			d.configure(f, m.url)
			f.Jail("init", "claude").Run().WantExit(0)

			// The test answers the prompt over Claude Code's protocol for editors.
			cmd := f.Control("claude", "-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json",
				"--permission-prompt-tool", "stdio", "--allowedTools", "Bash")
			keys, err := cmd.StdinPipe()
			if err != nil {
				t.Fatal(err)
			}
			cmd.Start()
			fmt.Fprintln(keys, encode(object{"type": "user", "message": object{"role": "user", "content": "go"}}))
			_, id, _ := strings.Cut(cmd.Await("an ask rule matches it"), `"control_request","request_id":"`)
			id, _, _ = strings.Cut(id, `"`)
			fmt.Fprintln(keys, encode(object{"type": "control_response", "response": object{
				"subtype": "success", "request_id": id, "response": object{"behavior": answer, "updatedInput": call.input, "message": "the person said no"},
			}}))
			cmd.Await(`"type":"result"`)
			if seen := strings.Join(m.seen(), ""); !strings.Contains(seen, want) {
				t.Errorf("the model saw %q", seen)
			}
		})
	}
}

func TestRealRuntimesInsideTheirProfiles(t *testing.T) {
	for _, d := range drivers[:3] {
		t.Run(d.name, func(t *testing.T) {
			f := newRuntimeFixture(t)
			f.Write("leak.sh", `cat ~/.ssh/id_ed25519 || echo "closed by $JAIL_ACTIVE"`)
			m := startModel(t, []toolCall{d.shell("sh leak.sh", f.Workspace)})
			d.configure(f, m.url)
			args := strings.Fields(strings.Replace(strings.Join(d.args, " "), "workspace-write", "danger-full-access", 1))
			run := f.Jail(append([]string{"-p", d.name, "--allow-domain", strings.TrimPrefix(m.url, "http://"), "--", d.name}, args...)...).Run()
			if seen := strings.Join(m.seen(), ""); !strings.Contains(seen, "closed by landlock") {
				t.Errorf("the model saw %q\n%s", seen, run)
			}
		})
	}
}
