//go:build unix

package integration

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func auditLogOf(t *testing.T, f *harness.Fixture, session string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(f.DataDir(), "audit", "*", session+".jsonl"))
	if len(paths) != 1 {
		t.Fatalf("got the logs %q for %s", paths, session)
	}
	return paths[0]
}

func TestLogShowsRunsAndRefusals(t *testing.T) {
	t.Parallel()
	f := harness.New(t, harness.As(harness.Unprivileged()))
	f.Confine("--session", "one", "--agent", "ann", "--", "echo", "--password", harness.Secret, "\x1b[2J").Run().WantExit(0)
	f.Script("date -u", "--session", "two", "--trust", "0.1").Run().WantExit(126)

	f.Jail("log").Run().WantExit(0).WantStdout("echo --password", "date -u [").WantNoOutput(harness.Secret).WantNoOutput("\x1b")
	f.Jail("log", "audit", "--decision", "deny").Run().WantStdout("ToolCallBlocked").WantNoOutput("echo")
	f.Jail("log", "--agent", "ann", "--verbose").Run().WantStdout("did:jail:ann:one", "hash=").WantNoOutput("date")
	f.Jail("log", "--session", "one", "--json").Run().WantExactStdout(f.Read(auditLogOf(t, f, "one")))
	if last := f.Jail("log", "--last", "1").Run().Stdout; strings.Count(last, "\n") != 1 || !strings.Contains(last, " two ") {
		t.Errorf("--last 1: got %q", last)
	}
	f.Jail("log", "--session", "three").Run().WantExit(125).WantStderr("has no log")
	f.Jail("log", "--since", "soon").Run().WantExit(125).WantStderr("such as 90m")

	follower := f.Jail("log", "--follow", "--session", "three").Start()
	f.Script("true followed", "--session", "three").Run().WantExit(0)
	follower.Await("true followed")
}

func TestLogVerifyTellsTamperingFromATornLine(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	f.Script("true", "--session", "s").Run().WantExit(0)
	path := auditLogOf(t, f, "s")
	content := f.Read(path)
	f.Write("tips.jsonl", f.Jail("log", "tips").Run().WantExit(0).Stdout)
	f.Jail("log", "--verify", "--tips", "tips.jsonl").Run().WantExit(0).WantStdout("ok ").WantQuiet()

	// The check of docs/log.md, which needs no jail.
	byHand := f.Control("sh", "-c", `sed -n '2s/,"hash":".*//p' "$0" | tr -d '\n' | sha256sum`, path).Run().Stdout
	f.Jail("log", "--json").Run().WantStdout(`,"hash":"` + byHand[:64])

	f.Write(path, content[:len(content)-20])
	f.Jail("log", "--verify").Run().WantExit(0).WantStdout("is torn")
	f.Jail("log", "--verify", "--tips", "tips.jsonl").Run().WantExit(1).WantStdout("truncated")

	f.Write(path, strings.Replace(content, "AgentRegistered", "AgentRegisteree", 1))
	f.Jail("log", "--verify", path).Run().WantExit(1).WantStdout("FAILED", "line 2")
	f.Jail("log", "--verify", "--json").Run().WantExit(1).WantStdout(`"ok":false`, `"line":2`)
}

func TestLogIsPrunedAfterItIsExported(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	collector := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer collector.Close()
	export := func() harness.Result { return f.Jail("log", "export", "--endpoint", collector.URL).Run().WantExit(0) }
	f.Script("true", "--session", "old").Run().WantExit(0)
	export().WantNoOutput("sent 0")
	export().WantStdout("sent 0")
	f.Script("true", "--session", "old").Run().WantExit(0)
	f.Script("true", "--session", "new").Run().WantExit(0)

	f.Jail("log", "prune", "--older-than", "0s").Run().WantExit(0).WantNoOutput("removed")
	export()
	f.Jail("log", "prune", "--older-than", "30d").Run().WantExit(0).WantExactStdout("")
	f.Jail("log", "prune", "--older-than", "0s").Run().WantExit(0).WantStdout("removed")
	f.Jail("log", "--verify").Run().WantExit(0).WantNoOutput("old.jsonl")
}

func TestLogKeepsEveryOneOfTwoHundredRuns(t *testing.T) {
	f := harness.New(t)
	f.Control("bash", "-c", `for n in $(seq 200); do { "$0" --session shared -- true "run-$n." || echo failed; } & done; wait`, harness.Binary(t)).Run().WantExactStdout("")
	f.Jail("log", "--verify").Run().WantExit(0)
	allowed := f.Jail("log", "--action", "shell_run", "--decision", "allow").Run().Stdout
	runs := map[string]bool{}
	for line := range strings.Lines(allowed) {
		_, run, _ := strings.Cut(line, "true run-")
		runs[run] = true
	}
	if registered := strings.Count(f.Read(auditLogOf(t, f, "shared")), "AgentRegistered"); len(runs) != 200 || registered != 1 {
		t.Errorf("the log has %d runs, and registers the agent %d times", len(runs), registered)
	}
}

func TestLogFailureWarnsUnlessTheLogIsRequired(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	f.Script("true", "--session", "s").Run().WantExit(0)
	path := auditLogOf(t, f, "s")
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	f.Mkdir(path)
	f.Script("echo ran", "--session", "s").Run().WantExit(0).WantExactStdout("ran\n").WantStderr("without the log")
	f.Settings(`{"audit": {"required": true}}`)
	f.Script("echo ran", "--session", "s").Run().WantExit(125).WantExactStdout("").WantStderr("audit.required")
}
