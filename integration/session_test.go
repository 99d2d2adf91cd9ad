//go:build unix

package integration

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

type sessionEntry struct {
	AgentID          string `json:"agent_id"`
	Action, Decision string
	Detail           struct{ Argv []string }
}

// sessionLog verifies the chain of session "s", and returns its entries by action.
func sessionLog(t *testing.T, f *harness.Fixture) map[string][]sessionEntry {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(f.DataDir(), "audit", "*", "s.jsonl"))
	if len(paths) != 1 {
		t.Fatalf("the session's logs are %q", paths)
	}
	f.Jail("log", "--verify", paths[0]).Run().WantExit(0)
	entries := map[string][]sessionEntry{}
	for line := range strings.Lines(f.Read(paths[0])) {
		var entry sessionEntry
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Fatal(err)
		}
		action, _, _ := strings.Cut(entry.Action, ":")
		entries[action] = append(entries[action], entry)
	}
	return entries
}

func wantSessionEntries(t *testing.T, f *harness.Fixture, want map[string]int) {
	t.Helper()
	entries := sessionLog(t, f)
	for action, count := range want {
		if len(entries[action]) != count {
			t.Errorf("got %d of %s, want %d", len(entries[action]), action, count)
		}
	}
}

func TestSessionFromStartToEnd(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	f.Jail("session", "list", "--json").Run().WantExactStdout("[]\n")
	f.Jail("session", "start", "s", "--agent", "dev").Run().WantExit(0).WantExactStdout("s\n").WantQuiet()
	f.Setenv("JAIL_SESSION", "s")
	f.Setenv("JAIL_AGENT", "dev")
	f.Jail("session", "reasoning").WithInput("hello").Run().WantExactStdout("2cf24dba5fb0a30e\n")
	// The session's workspace holds, wherever a later run starts.
	f.Jail("--", "touch", f.Path("made")).In(f.Outside).Run().WantExit(0)

	for _, status := range []int{0, 0, 1} {
		f.Jail("session", "report", "--violation", "InvalidHandoff").Run().WantExit(status)
	}
	f.Jail("--", "touch", "late").Run().WantExit(126).WantStderr("jail session resume s")
	f.Jail("session", "status").Run().WantStdout("(stopped)", "did:jail:dev:s", "ring 2", "SLO:", "checkpoint:")
	f.Jail("session", "list").Run().WantStdout("s  stopped", f.Workspace)
	f.Jail("session", "resume").Run().WantExit(0)
	f.Jail("-v", "--", "true").Run().WantExit(0).WantStderr("SLO ok")
	f.Jail("session", "end").Run().WantExit(0)
	f.Jail("--", "touch", "late").Run().WantExit(126).WantStderr("has ended")
	f.Jail("session", "status", "--json").Run().WantStdout(`"state":"ended"`)
	if f.Exists("late") {
		t.Error("a command ran in a stopped session")
	}
	wantSessionEntries(t, f, map[string]int{
		"SessionLinked": 1, "AgentRegistered": 1, "ReasoningEmitted": 1, "PolicyViolation": 3,
		"SessionStopped": 1, "SessionResumed": 1, "SessionEnded": 1, "ToolCallBlocked": 2, "shell_run": 2,
	})
}

func TestSessionBreakerFromReports(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	f.Write(f.InHome(".config/jail/policies/default.yaml"), "jail: {breaker: {cooldown: 1h}}")
	f.Jail("session", "report", "s", "--model-call", "begin").Run().WantExit(0)
	for _, status := range []int{0, 0, 0, 0, 1} {
		f.Jail("session", "report", "s", "--model-call", "failure", "--reason", "529").Run().WantExit(status)
	}
	f.Jail("session", "report", "s", "--model-call", "begin").Run().WantExit(1).WantStderr("try again in")
	f.Jail("--session", "s", "--", "true").Run().WantExit(126).WantStderr("529")
}

func TestSessionBadInput(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	for args, want := range map[string]string{
		"status": "no session is named", "resume typo": "no such session", "end typo": "no such session", "start ../x": "bad session ID",
		"start s --agent a:b": "bad agent name", "report s": "violation", "report s --model-call x": "begin, success or failure",
		"status a --session b": "two sessions", "stark": "stark",
	} {
		f.Jail(append([]string{"session"}, strings.Fields(args)...)...).Run().WantExit(125).WantStderr(want)
	}
	f.Jail("session", "list").Run().WantExactStdout("")
}

func TestSessionStateIsOutOfTheSandboxsReach(t *testing.T) {
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		f.Jail("session", "start", "s").Run().WantExit(0)
		f.Setenv("STATE", filepath.Join(f.DataDir(), "sessions", "s.json"))
		// The path is in a variable, so that the sandbox is tested and not the guard.
		for _, script := range []string{`cat "$STATE"`, `: >> "$STATE"`, harness.Binary(t) + " session resume s"} {
			f.ControlScript(script).Run().WantExit(0)
			if got := f.Script(script).Run(); got.Exit == 0 {
				t.Errorf("%s: %s", script, got)
			}
		}
	})
}

func TestSessionWith200ConcurrentRuns(t *testing.T) {
	const runs = 200
	f := harness.New(t)
	var started []*harness.Cmd
	for i := range runs {
		started = append(started, f.Jail("--session", "s", "--agent", fmt.Sprint("a", i%4), "--", "true").Start())
	}
	for _, cmd := range started {
		cmd.Wait().WantExit(0).WantQuiet()
	}
	wantSessionEntries(t, f, map[string]int{"SessionLinked": 1, "AgentRegistered": 4, "shell_run": runs})
	f.Jail("session", "status", "s").Run().WantStdout("100.0% of 200 checks")
}

func TestSessionWith500RandomKills(t *testing.T) {
	const kills, agents = 500, 100
	f := harness.New(t)
	run := func(i int) *harness.Cmd {
		return f.Jail("--session", "s", "--agent", fmt.Sprint("a", i%agents), "--", "touch", fmt.Sprint("run", i))
	}
	// The span of the delays follows the machine, so that kills land all over a run.
	random, span := rand.New(rand.NewPCG(7, 7)), 20*time.Millisecond
	next := 0
	for killed := 0; killed < kills; next++ {
		cmd := run(next).Start()
		time.Sleep(time.Duration(random.Int64N(int64(span))))
		_ = cmd.Process.Signal(os.Kill) // It may have finished.
		if result := cmd.Wait(); result.Signal == syscall.SIGKILL {
			killed++
			span += span / 50
		} else {
			result.WantExit(0).WantQuiet()
			span -= span / 10
		}
	}
	for range agents {
		run(next).Run().WantExit(0).WantQuiet()
		next++
	}

	wantSessionEntries(t, f, map[string]int{"SessionLinked": 1, "AgentRegistered": agents})
	logged := map[string]int{}
	for _, entry := range sessionLog(t, f)["shell_run"] {
		logged[entry.Detail.Argv[1]]++
	}
	for i := range next {
		if name := fmt.Sprint("run", i); logged[name] > 1 || f.Exists(name) && logged[name] == 0 {
			t.Errorf("%s is in the log %d times", name, logged[name])
		}
	}
	t.Logf("%d runs, %d killed, %d logged", next, kills, len(logged))
}
