package gate

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/internal/approval"
	"github.com/jail-sandbox/jail/internal/verdict"
)

// A model blocks actions that say "risky", unless it is down.
type model struct {
	*world
	requests []string
	down     bool
}

func newModel(t *testing.T) *model {
	m := &model{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.requests = append(m.requests, string(body))
		if m.down || r.Header.Get("Authorization") != "Bearer fake" {
			http.Error(w, `{"error": {"type": "server_error", "message": "down"}}`, http.StatusServiceUnavailable)
			return
		}
		decision := "allow"
		if strings.Contains(string(body), "risky") {
			decision = "block"
		}
		fmt.Fprintf(w, `{"choices": [{"finish_reason": "stop", "message": {"content": "{\"decision\": \"%s\", \"reason\": \"because\"}"}}]}`, decision)
	}))
	t.Cleanup(server.Close)
	m.world = newWorld(t, fmt.Sprintf(`{"permissions": {"defaultMode": "auto", "ask": ["Bash(asked)"], "deny": ["Bash(denied)"]},
		"autoMode": {"api": "openai", "url": %q, "model": "m", "key": "env:JUDGE"}}`, server.URL))
	m.environ = append(m.environ, "JUDGE=fake")
	return m
}

func (m *model) setDown(down bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.down = down
}

func (m *model) wantRequests(want int) {
	m.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.requests) != want {
		m.Fatalf("the model got %d requests, want %d", len(m.requests), want)
	}
}

func TestWhatTheClassifierIsAsked(t *testing.T) {
	m := newModel(t)
	g := m.open(Config{Session: "s"})
	m.want(g, script("ls"), allow)
	m.want(g, script("denied; make"), deny)
	m.want(g, script("asked; make"), ask)
	m.want(g, script("echo x > .mcp.json"), ask)
	m.want(g, Action{Tool: Connect, Host: "new.test", Port: 443}, ask)
	m.want(g, script("make ghp_"+strings.Repeat("a1B2", 9)), ask, "credential")
	m.want(g, script("make "+strings.Repeat("x ", 16<<10)), ask, "32 KiB")
	m.wantRequests(0)

	m.must(m.open(Config{Session: "s"}).HearUser("please build it"))
	g.After(t.Context(), script("ls"), Result{Stdout: "tool output"})
	m.want(g, script("make"), allow)
	m.want(g, script("make risky"), deny, "because")
	if m.wantRequests(2); !strings.Contains(m.requests[0], "please build it") || strings.Contains(m.requests[0], "tool output") {
		t.Errorf("the model saw %s", m.requests[0])
	}
	if g.HearUser(strings.Repeat("x", MaxUserMessageBytes+1)) == nil {
		t.Error("an oversized message was kept")
	}
}

func TestAutoModeStopsAfterThreeBlocksInARow(t *testing.T) {
	m := newModel(t)
	g := m.open(Config{Session: "s"})
	for i, command := range []string{"risky", "risky", "make", "risky", "risky", "make", "risky", "risky"} {
		m.want(g, script(command+" "+strconv.Itoa(i)), map[bool]verdict.Verdict{true: allow, false: deny}[command == "make"])
	}
	m.want(g, script("risky"), deny, "auto mode has stopped")
	m.want(g, script("make"), ask, "too many")
	m.want(m.open(Config{Session: "s", Approver: m.person(approval.Once)}), script("make"), allow)
	m.wantRequests(9)
	m.wantLogged(g, autoModeStopped, 1)
	m.must(g.Resume())
	m.want(g, script("make"), allow)
}

func TestAutoModeStopsAfterTwentyBlocks(t *testing.T) {
	m := newModel(t)
	g := m.open(Config{Session: "s"})
	for i := range 20 {
		m.want(g, script("make"), allow)
		m.want(g, script("risky "+strconv.Itoa(i)), deny)
	}
	m.want(g, script("make"), ask)
}

func TestAFailingClassifierAsksThenOpensTheBreaker(t *testing.T) {
	m := newModel(t)
	g := m.open(Config{Session: "s"})
	m.setDown(true)
	for i := range 4 {
		m.want(g, script("make "+strconv.Itoa(i)), ask, "503")
	}
	m.want(g, script("make"), deny, "is stopped")
	m.advance(30*time.Second - 1)
	m.want(g, script("ls"), deny, "is stopped")
	m.wantRequests(5)
	m.advance(1)
	m.want(g, script("ls"), deny, "is stopped")
	m.want(g, script("ls"), deny, "is stopped")
	m.wantRequests(6)

	m.setDown(false)
	m.advance(30 * time.Second)
	m.want(g, script("make"), allow)
	m.wantRequests(7)
	m.wantStopped(g, false)
}

func TestWithNoSessionAnOpenBreakerOnlyAsks(t *testing.T) {
	m := newModel(t)
	g := m.open(Config{})
	m.setDown(true)
	for range 7 {
		m.want(g, script("make"), ask)
	}
	m.wantRequests(5)
	m.want(g, script("ls"), allow)
}

func TestAutoModeWithNoClassifierAsks(t *testing.T) {
	w := newWorld(t, inMode("auto"))
	w.want(w.open(Config{}), script("make"), ask, "autoMode.url")
}
