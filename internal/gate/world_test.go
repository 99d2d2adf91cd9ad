package gate

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/internal/approval"
	"github.com/jail-sandbox/jail/internal/verdict"
	"github.com/jail-sandbox/jail/profiles"
)

// A world is a fake home and workspace with a clock and a person. Its gates
// only decide: no command in these tests is ever run, hooks aside.
type world struct {
	testing.TB
	home, workspace string
	environ         []string

	mu        sync.Mutex
	now       time.Time
	events    []Event
	warnings  []string
	questions []approval.Request
}

func newWorld(t testing.TB, settings string) *world {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{
		TB: t, home: filepath.Join(root, "home"), workspace: filepath.Join(root, "work"),
		now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	w.environ = []string{"HOME=" + w.home, "PATH=" + os.Getenv("PATH")}
	w.write(filepath.Join(w.workspace, "README"), "")
	w.write(w.settingsFile(), settings)
	return w
}

func (w *world) settingsFile() string { return filepath.Join(w.home, ".config/jail/settings.json") }

func (w *world) withPolicy(yaml string) *world {
	w.write(filepath.Join(w.home, ".config/jail/policies/default.yaml"), yaml)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(path, text string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, []byte(text), 0o600))
}

func (w *world) policy() *profiles.Policy {
	w.Helper()
	policy, err := profiles.Load(profiles.Options{
		Dir: w.workspace, Workspace: w.workspace, Environ: w.environ, ManagedFile: filepath.Join(w.home, "managed/none.json"),
	})
	w.must(err)
	return policy
}

func (w *world) advance(d time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.now = w.now.Add(d)
}

func keep[T any](w *world, list *[]T) func(T) {
	return func(item T) {
		w.mu.Lock()
		defer w.mu.Unlock()
		*list = append(*list, item)
	}
}

func (w *world) person(answer approval.Answer) approval.Approver {
	return approval.Func(func(_ context.Context, request approval.Request) (approval.Answer, error) {
		keep(w, &w.questions)(request)
		return answer, nil
	})
}

func (w *world) open(config Config) *Gate {
	w.Helper()
	config.Policy, config.Environ = w.policy(), w.environ
	config.Events, config.Warn = keep(w, &w.events), keep(w, &w.warnings)
	config.Clock = func() time.Time {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.now
	}
	g, err := Open(config)
	w.must(err)
	w.Cleanup(func() { w.must(g.Close()) })
	return g
}

func script(text string) Action { return Action{Tool: ShellRun, Script: text} }

// want decides an action, and checks the verdict and parts of the message.
func (w *world) want(g *Gate, action Action, want verdict.Verdict, says ...string) Outcome {
	w.Helper()
	got := g.Decide(w.Context(), action)
	if got.Verdict != want || got.Err != nil {
		w.Fatalf("%s %s: got %s (%s, %v), want %s", action.Tool, action.subject(), got.Verdict, got.Message, got.Err, want)
	}
	for _, text := range says {
		if !strings.Contains(got.Message, text) {
			w.Fatalf("no %q in %q", text, got.Message)
		}
	}
	return got
}

func (w *world) wantQuestions(want int) {
	w.Helper()
	if len(w.questions) != want {
		w.Fatalf("got %d questions, want %d: %+v", len(w.questions), want, w.questions)
	}
}

func (w *world) logText(g *Gate) string {
	text, err := os.ReadFile(g.log.Path())
	w.must(err)
	return string(text)
}

type entry struct {
	Seq                    int64
	AgentID                string `json:"agent_id"`
	Action, Decision, Hash string
}

func (w *world) entries(g *Gate, actionPrefix string) (found []entry) {
	for line := range bytes.Lines([]byte(w.logText(g))) {
		var e entry
		if w.must(json.Unmarshal(line, &e)); strings.HasPrefix(e.Action, actionPrefix) {
			found = append(found, e)
		}
	}
	return found
}

func (w *world) wantLogged(g *Gate, actionPrefix string, want int) {
	w.Helper()
	if got := len(w.entries(g, actionPrefix)); got != want {
		w.Fatalf("got %d of %s, want %d, in\n%s", got, actionPrefix, want, w.logText(g))
	}
}

func (w *world) status(g *Gate) Status {
	status, err := g.Status()
	w.must(err)
	return status
}

func (w *world) wantStopped(g *Gate, want bool) {
	w.Helper()
	if got := w.status(g); (got.Checkpoint != nil) != want {
		w.Fatalf("want stopped to be %v:\n%s", want, got)
	}
}
