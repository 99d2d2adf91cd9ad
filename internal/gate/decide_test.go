package gate

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/internal/approval"
	"github.com/jail-sandbox/jail/internal/session"
	"github.com/jail-sandbox/jail/internal/verdict"
)

const (
	allow = verdict.Allow
	ask   = verdict.Ask
	deny  = verdict.Deny
)

func inMode(mode string) string { return `{"permissions": {"defaultMode": "` + mode + `"}}` }

func TestRingBoundaries(t *testing.T) {
	w := newWorld(t, `{"sandbox": {"network": {"allowedDomains": ["ok.test"]}}, "permissions": {"defaultMode": "bypassPermissions"}}`)
	for trust, ring := range map[float64]Ring{1: 1, 0.80: 1, math.Nextafter(0.80, 0): 2, 0.60: 2, math.Nextafter(0.60, 0): 3, 0: 3} {
		g := w.open(Config{Trust: &trust})
		for _, action := range []Action{
			script("ls"), {Tool: WriteFile, Path: "f"}, {Tool: DeleteFile, Path: "README"},
			{Tool: HTTPRequest, URL: "https://ok.test/"}, {Tool: Connect, Host: "ok.test", Port: 443},
		} {
			if ring == 3 {
				w.want(g, action, deny, "ring 3")
			} else {
				w.want(g, action, allow)
			}
		}
		w.want(g, Action{Tool: ReadFile, Path: "README"}, allow)
		w.want(g, Action{Tool: ListFiles, Path: "."}, allow)
		if got := w.status(g).Agents[0].Ring; got != ring {
			t.Errorf("trust %v: ring %d, want %d", trust, got, ring)
		}
	}
	g := w.open(Config{})
	w.wantLogged(g, toolCallBlocked, 10)
	w.want(g, Action{Tool: "teleport"}, deny, "no tool")
	if got := w.status(g).Agents[0]; got.Trust != 0.7 || got.Ring != 2 {
		t.Errorf("by default: %+v", got)
	}
}

func TestAFlagOnlyLowersAConfiguredScore(t *testing.T) {
	w := newWorld(t, `{"agents": [{"name": "low", "trustScore": 0.5}, {"name": "high", "trustScore": 0.9}]}`)
	w.want(w.open(Config{Agent: "low", Trust: new(0.9)}), script("ls"), deny, "trust 0.5")
	w.want(w.open(Config{Agent: "high"}), script("ls"), allow)
	w.want(w.open(Config{Agent: "high", Trust: new(0.5)}), script("ls"), deny, "ring 3")

	w.must(w.open(Config{Session: "s", Agent: "high", Trust: new(0.5)}).Register())
	w.must(w.open(Config{Session: "s", Agent: "high", Trust: new(0.9)}).Register())
	w.want(w.open(Config{Session: "s", Agent: "high"}), script("ls"), deny, "ring 3")

	w.withPolicy("jail: {rings: {ring2: 0.75}}")
	w.want(w.open(Config{Trust: new(0.9)}), script("ls"), deny, "ring 3")
	for _, config := range []Config{{Trust: new(math.NaN())}, {Trust: new(1.1)}, {Agent: "a:b"}, {Session: "../s"}} {
		config.Policy = w.policy()
		if _, err := Open(config); err == nil {
			t.Errorf("%+v was accepted", config)
		}
	}
}

func TestEachAgentIsRegisteredOnce(t *testing.T) {
	for _, id := range []string{"s", ""} {
		w := newWorld(t, "{}")
		var deciding sync.WaitGroup
		var g *Gate
		for i := range 20 {
			one := w.open(Config{Session: id, Agent: []string{"a", "b"}[i%2]})
			deciding.Go(func() { one.Decide(t.Context(), script("ls")) })
			g = one
		}
		deciding.Wait()
		w.wantLogged(g, "SessionLinked", 1)
		w.wantLogged(g, agentRegistered, 2)
		w.wantLogged(g, "shell_run", 20)
		for _, e := range w.entries(g, "")[1:] {
			if e.AgentID != "did:jail:a:"+g.log.Session() && e.AgentID != "did:jail:b:"+g.log.Session() {
				t.Errorf("got %+v", e)
			}
		}
	}
}

func TestAChangeCutShortByAKillIsLoggedOnce(t *testing.T) {
	w := newWorld(t, "{}")
	g := w.open(Config{Session: "s"})
	logged, lost := session.Note{ID: "logged", AgentID: "system", Action: "First"}, session.Note{ID: "lost", AgentID: "system", Action: "Second"}
	w.must(g.appendNote(logged))
	w.must(g.store.Update(func(s *session.State, _ func() error) error { s.Unlogged = []session.Note{logged, lost}; return nil }))
	for range 2 {
		w.want(g, script("ls"), allow)
	}
	w.wantLogged(g, "First", 1)
	w.wantLogged(g, "Second", 1)
}

func TestAnUnnamedRunWritesOnlyItsLog(t *testing.T) {
	w := newWorld(t, "{}")
	g := w.open(Config{})
	w.want(g, Action{Tool: ShellRun, Argv: []string{"true"}}, allow)
	w.wantLogged(g, "", 2)
	if names, _ := filepath.Glob(filepath.Join(w.policy().DataDir(), "*")); len(names) != 1 {
		t.Errorf("the data directory holds %q", names)
	}
}

func TestANestedGateLeavesTheDataDirectoryAlone(t *testing.T) {
	w := newWorld(t, `{"audit": {"required": true}, "permissions": {"deny": ["Bash(make)"]}}`)
	g := w.open(Config{Nested: true, Session: "s", Agent: "a"})
	w.want(g, script("ls"), allow)
	w.want(g, script("make"), deny)
	if _, err := os.Stat(filepath.Join(w.policy().DataDir(), "audit")); !errors.Is(err, os.ErrNotExist) || len(w.warnings) > 0 {
		t.Errorf("got %v and %q", err, w.warnings)
	}
}

func TestAFailingLog(t *testing.T) {
	w := newWorld(t, "{}")
	g := w.open(Config{})
	w.must(g.log.Close())
	w.want(g, script("ls"), allow)
	w.want(g, script("ls"), allow)
	if len(w.warnings) != 1 {
		t.Errorf("got warnings %q", w.warnings)
	}

	w = newWorld(t, `{"audit": {"required": true}}`)
	g = w.open(Config{})
	w.must(g.log.Close())
	if got := g.Decide(t.Context(), script("ls")); got.Allowed() || got.Err == nil || !strings.Contains(got.Message, "audit.required") {
		t.Errorf("got %+v", got)
	}
	if len(w.events) != 1 || w.events[0].Type != ToolBlocked {
		t.Errorf("got events %+v", w.events)
	}
}

func TestDamagedStateRefuses(t *testing.T) {
	w := newWorld(t, "{}")
	g := w.open(Config{Session: "s"})
	w.want(g, script("ls"), allow)
	w.write(filepath.Join(w.policy().DataDir(), "sessions/s.json"), "{")
	if got := g.Decide(t.Context(), script("ls")); got.Allowed() || got.Err == nil {
		t.Errorf("got %+v", got)
	}
}

func TestARefusalIsSafeToShow(t *testing.T) {
	w := newWorld(t, `{"permissions": {"deny": ["Bash(deploy *)"]}}`)
	token := "ghp_" + strings.Repeat("a1B2", 9)
	g := w.open(Config{Session: "s"})
	var shown string
	for range 3 {
		shown += w.want(g, script("deploy '\x1b[2J\u202e' "+token), deny).Message
	}
	w.want(w.open(Config{}), script("echo 'open"), deny, "line 1, column 6")
	state, _ := os.ReadFile(filepath.Join(w.policy().DataDir(), "sessions/s.json"))
	if all := shown + string(state) + w.logText(g) + w.events[1].Subject; strings.Contains(all, token) || strings.ContainsAny(shown, "\x1b\u202e") {
		t.Errorf("got %q", all)
	}
}

func TestHowFarAnApprovalReaches(t *testing.T) {
	const settings = "// mine\n" + `{"permissions": {"defaultMode": "strict"}}`
	for answer, questions := range map[approval.Answer][2]int{approval.Once: {2, 3}, approval.Session: {1, 2}, approval.Always: {1, 1}} {
		w := newWorld(t, settings)
		w.want(w.open(Config{}), script("make test"), ask, "--allow 'Bash(make test")
		for range 2 {
			w.want(w.open(Config{Session: "s", Approver: w.person(answer)}), script("ls && make test"), allow)
		}
		w.wantQuestions(questions[0])
		if parts := w.questions[0].Parts; len(parts) != 1 || parts[0].Text != "make test" {
			t.Errorf("the question was about %+v", parts)
		}
		w.want(w.open(Config{Session: "other", Approver: w.person(approval.Once)}), script("make test"), allow)
		w.wantQuestions(questions[1])
		w.want(w.open(Config{Session: "s"}), script("make test; make install"), ask, "make install")
		if saved, _ := os.ReadFile(w.settingsFile()); !strings.HasPrefix(string(saved), "// mine\n") || (string(saved) != settings) != (answer == approval.Always) {
			t.Errorf("after %v the settings are %s", answer, saved)
		}
	}
}

func TestWhatIsNotAnApproval(t *testing.T) {
	w := newWorld(t, inMode("strict"))
	w.want(w.open(Config{Approver: w.person(approval.Deny)}), script("make"), deny, "a person said no")
	w.want(w.open(Config{Approver: w.person(99)}), script("make"), deny)
	broken := approval.Func(func(context.Context, approval.Request) (approval.Answer, error) {
		return approval.Once, errors.New("gone")
	})
	w.want(w.open(Config{Approver: broken}), script("make"), ask, "gone")

	ctx, cancel := context.WithCancel(t.Context())
	late := approval.Func(func(context.Context, approval.Request) (approval.Answer, error) { cancel(); return approval.Once, nil })
	if got := w.open(Config{Approver: late}).Decide(ctx, script("make")); got.Allowed() {
		t.Error("a cancelled call was allowed")
	}
	ending := approval.Func(func(context.Context, approval.Request) (approval.Answer, error) {
		return approval.Once, w.open(Config{Session: "s"}).End()
	})
	w.want(w.open(Config{Session: "s", Approver: ending}), script("make"), deny, "has ended")
}

func TestAProtectedPathOpensForOneRun(t *testing.T) {
	w := newWorld(t, inMode("bypassPermissions"))
	action, path := script("echo x > .mcp.json"), filepath.Join(w.workspace, ".mcp.json")
	w.want(w.open(Config{}), action, ask, "--allow-write "+path)
	g := w.open(Config{Session: "s", Approver: w.person(approval.Always)})
	for range 2 {
		if got := w.want(g, action, allow).Grants; !slices.Equal(got.Write, []string{path}) {
			t.Errorf("got %+v", got)
		}
	}
	w.wantQuestions(2)
}

func TestUnsandboxedNeedsAPersonEachTime(t *testing.T) {
	action := Action{Tool: Unsandboxed, Script: "ls", Why: "no kernel support"}
	for mode, want := range map[string]verdict.Verdict{"default": ask, "auto": ask, "bypassPermissions": ask, "dontAsk": deny, "plan": deny} {
		w := newWorld(t, inMode(mode))
		w.want(w.open(Config{}), action, want, "NO SANDBOX", "no kernel support")
	}
	w := newWorld(t, `{"permissions": {"allow": ["Bash"], "deny": ["Bash(make)"]}}`)
	g := w.open(Config{Session: "s", Approver: w.person(approval.Always)})
	w.want(g, action, allow)
	w.want(g, action, allow)
	w.want(g, Action{Tool: Unsandboxed, Script: "make"}, deny)
	w.write(w.settingsFile(), `{"sandbox": {"allowUnsandboxedCommands": false}}`)
	w.want(w.open(Config{Approver: w.person(approval.Once)}), action, deny, "allowUnsandboxedCommands")
	w.wantQuestions(2)
}

func TestAnUnlistedHost(t *testing.T) {
	connect := func(host string, port uint16) Action { return Action{Tool: Connect, Host: host, Port: port} }
	w := newWorld(t, `{"permissions": {"defaultMode": "bypassPermissions"}, "sandbox": {"network": {"deniedDomains": ["bad.test"]}}}`)
	g := w.open(Config{Session: "s"})
	for range 5 {
		w.want(g, connect("new.test", 443), ask, "--allow-domain new.test:443")
	}
	asking := w.open(Config{Session: "s", Approver: w.person(approval.Session)})
	for _, host := range []string{"bad.test", "*", "*.test"} {
		w.want(asking, connect(host, 443), deny)
	}
	w.want(asking, connect("new.test", 443), allow)
	w.want(g, connect("new.test", 443), allow)
	w.want(g, connect("new.test", 22), ask)
	w.want(w.open(Config{Approver: w.person(approval.Always)}), connect("kept.test", 443), allow)
	if w.wantQuestions(2); !w.questions[0].Running || !w.policy().Connect("kept.test", 443).Allowed {
		t.Errorf("got %+v", w.questions)
	}
}

const teamPolicy = `default_action: allow
rules:
- {name: no-curl, condition: "program == 'curl'", description: use the fetch tool}
- {name: no-notes, condition: "tool_name == 'read_file' and path == 'WORK/notes'"}
- {name: no-post, condition: "method == 'POST' and host == 'ok.test' and port >= 443"}
- {name: reviewed, condition: "program == 'make'", action: require_approval, approvers: [release]}
- {name: noisy, condition: "command == 'pwd'", action: warn}
- {name: paced, condition: "tool_name == 'list_files'", action: rate_limit, limit: 3/minute}
- {name: anything, condition: "tool_name == 'shell_run'", action: allow, priority: -1}
`

func TestPolicyFileRules(t *testing.T) {
	w := newWorld(t, `{"sandbox": {"network": {"allowedDomains": ["ok.test"]}}, "permissions": {"deny": ["Bash(nc *)"]}}`)
	w.withPolicy(strings.ReplaceAll(teamPolicy, "WORK", w.workspace))
	g := w.open(Config{})
	for _, test := range []struct {
		action Action
		want   verdict.Verdict
		says   string
	}{
		{script("ls; sh -c '/usr/bin/curl x'"), deny, "use the fetch tool [no-curl, "},
		{Action{Tool: Unsandboxed, Script: "curl x"}, deny, "no-curl"},
		{Action{Tool: ReadFile, Path: "sub/../notes"}, deny, "no-notes"},
		{Action{Tool: HTTPRequest, URL: "https://OK.test./", Method: "post"}, deny, "no-post"},
		{Action{Tool: HTTPRequest, URL: "https://ok.test/"}, allow, ""},
		{script("make"), ask, "approvers: release"},
		{script("nc -l"), deny, "Bash(nc *)"},
		{script("git reset --hard"), ask, ""},
		{script("pwd"), allow, ""},
	} {
		w.want(g, test.action, test.want, test.says)
		if got := Check(w.policy(), "", nil, test.action); got.Verdict != test.want {
			t.Errorf("Check(%s) gave %s", test.action.subject(), got.Verdict)
		}
	}
	if len(w.warnings) != 1 || !strings.Contains(w.warnings[0], "noisy") {
		t.Errorf("got warnings %q", w.warnings)
	}
	w.withPolicy("rules: [{name: r, condition: a contains b}]")
	if got := Check(w.policy(), "", nil, script("ls")); got.Verdict != deny {
		t.Errorf("with a bad policy file: %+v", got)
	}
}

func TestRateLimitBoundary(t *testing.T) {
	w := newWorld(t, "{}").withPolicy(teamPolicy)
	list := Action{Tool: ListFiles, Path: "."}
	for range 3 {
		w.want(w.open(Config{Session: "s"}), list, allow)
		w.advance(10 * time.Second)
	}
	g := w.open(Config{Session: "s"})
	w.want(w.open(Config{Session: "s", Agent: "other"}), list, allow)
	w.advance(30*time.Second - 1)
	w.want(g, list, deny, "3/minute", "in 1s")
	w.advance(1)
	w.want(g, list, allow)
	w.want(g, list, deny, "in 10s")
}

func TestARateLimitHoldsUnderConcurrency(t *testing.T) {
	for _, id := range []string{"s", ""} {
		w := newWorld(t, "{}").withPolicy(teamPolicy)
		g := w.open(Config{Session: id})
		var allowed atomic.Int32
		var deciding sync.WaitGroup
		for range 50 {
			deciding.Go(func() {
				if g.Decide(t.Context(), Action{Tool: ListFiles, Path: "."}).Allowed() {
					allowed.Add(1)
				}
			})
		}
		if deciding.Wait(); allowed.Load() != 3 {
			t.Errorf("session %q: %d calls were allowed", id, allowed.Load())
		}
	}
}

func BenchmarkRun(b *testing.B) {
	for name, id := range map[string]string{"unnamed": "", "named": "s"} {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b, "{}")
			config, action := Config{Policy: w.policy(), Session: id}, Action{Tool: ShellRun, Argv: []string{"/bin/true"}}
			b.ReportAllocs()
			for b.Loop() {
				g, err := Open(config)
				if err != nil || !g.Decide(b.Context(), action).Allowed() || g.Close() != nil {
					b.Fatal("the run was not allowed", err)
				}
			}
		})
	}
}
