//go:build unix

package serve

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/daemon"
	"github.com/jail-sandbox/jail/launcher"
)

func TestMain(m *testing.M) { harness.Main(m) }

// patience only tells a hang from a slow machine.
const patience = 2 * time.Minute

// A client calls a daemon with one token. Every exchange is checked against openapi.yaml.
type client struct {
	t       *testing.T
	f       *harness.Fixture
	process *harness.Cmd
	daemon.Record
}

// object is a request's body.
type object map[string]any

func start(t *testing.T, f *harness.Fixture, flags ...string) client {
	t.Helper()
	c := client{t: t, f: f, process: f.Jail(append(append([]string{"serve"}, f.Tier.Flags...), flags...)...).Start()}
	c.process.Await("serving at")
	c.must(json.Unmarshal([]byte(f.Read(c.recordPath())), &c.Record))
	return c
}

func startPlain(t *testing.T, flags ...string) client {
	t.Helper()
	t.Parallel()
	return start(t, harness.New(t, harness.As(harness.Unprivileged())), flags...)
}

func (c client) recordPath() string { return filepath.Join(c.f.DataDir(), "daemon.json") }

func (c client) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c client) as(token string) client {
	c.Token = token
	return c
}

func (c client) scoped(workspaces ...string) client {
	c.t.Helper()
	return c.as(into[struct{ Token string }](c.post("/v1/tokens", object{"workspaces": append([]string{}, workspaces...)}).want(201)).Token)
}

func (c client) agent(body object) client {
	c.t.Helper()
	return c.as(into[struct {
		Token string `json:"agent_token"`
	}](c.post("/v1/sessions", body).want(201)).Token)
}

func (c client) link() string {
	c.t.Helper()
	return into[daemon.Link](c.post("/v1/console/links", nil).want(201)).URL
}

func (c client) ticket() client {
	_, ticket, _ := strings.Cut(c.link(), "#ticket=")
	return c.as(ticket)
}

func (c client) console() client {
	return c.as(into[struct{ Token string }](c.ticket().post("/v1/console/sign-in", nil).want(201)).Token)
}

type response struct {
	t *testing.T
	*http.Response
	text string
}

func encode(body object) string {
	if body == nil {
		return ""
	}
	encoded, _ := json.Marshal(body)
	return string(encoded)
}

// open sends a request, and leaves the answer's body unread.
func (c client) open(ctx context.Context, method, path, body string, headers ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	request.Close = true
	return (&http.Transport{}).RoundTrip(request)
}

// do may be called from any goroutine.
func (c client) do(method, path, body string, headers ...string) response {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	answer, err := c.open(ctx, method, path, body, headers...)
	if err != nil {
		c.t.Errorf("%s %s: %v", method, path, err)
		return response{c.t, &http.Response{}, ""}
	}
	defer answer.Body.Close()
	text, _ := io.ReadAll(answer.Body)
	checkRequest(c.t, answer, body)
	checkAnswer(c.t, answer, string(text))
	return response{c.t, answer, string(text)}
}

func (c client) get(path string) response { c.t.Helper(); return c.do(http.MethodGet, path, "") }

func (c client) post(path string, body object) response {
	c.t.Helper()
	return c.do(http.MethodPost, path, encode(body))
}

func (c client) execLater(body object) <-chan response {
	answered := make(chan response, 1)
	go func() { answered <- c.exec(body) }()
	return answered
}

func (r response) want(status int, texts ...string) response {
	r.t.Helper()
	if r.StatusCode != status {
		r.t.Fatalf("got status %d, want %d: %.2000s", r.StatusCode, status, r.text)
	}
	for _, text := range texts {
		if !strings.Contains(r.text, text) {
			r.t.Fatalf("no %q in %.2000s", text, r.text)
		}
	}
	return r
}

func (r response) without(text string) response {
	r.t.Helper()
	if strings.Contains(r.text, text) {
		r.t.Fatalf("%q is in %.2000s", text, r.text)
	}
	return r
}

func into[T any](r response) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.text), &value); err != nil {
		r.t.Fatalf("%v: %s", err, r.text)
	}
	return value
}

type result struct {
	launcher.Report
	Stdout, Stderr string
	Truncated      bool
}

func (r response) wantExit(code int, texts ...string) result {
	r.t.Helper()
	got := into[result](r.want(200, texts...))
	if got.ExitCode != code {
		r.t.Fatalf("want exit code %d: %.2000s", code, r.text)
	}
	return got
}

func (c client) exec(body object) response { c.t.Helper(); return c.post("/v1/exec", body) }

// A stream is an answer that is read as it comes, a line of JSON at a time.
type stream struct {
	client
	response *http.Response
	lines    *bufio.Reader
	close    context.CancelFunc
}

func (c client) stream(method, path string, body object) *stream {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	answer, err := c.open(ctx, method, path, encode(body)) //nolint:bodyclose // cancel closes it
	c.t.Cleanup(cancel)
	c.must(err)
	if answer.StatusCode != http.StatusOK {
		c.t.Fatalf("%s: %s", path, answer.Status)
	}
	checkRequest(c.t, answer, encode(body))
	return &stream{c, answer, bufio.NewReader(answer.Body), cancel}
}

func (c client) attend() *stream { return c.stream(http.MethodGet, "/v1/events?attend=true", nil) }

// await skips to the first item that holds every text. An event's name counts as part of it.
func (s *stream) await(texts ...string) response {
	s.t.Helper()
	for name := ""; ; {
		line, err := s.lines.ReadString('\n')
		if err != nil {
			s.t.Fatalf("waiting for %q: %v", texts, err)
		}
		if line = strings.TrimPrefix(line, "data: "); !strings.HasPrefix(line, "{") {
			name = line
			continue
		}
		checkAnswer(s.t, s.response, line)
		found := true
		for _, text := range texts {
			found = found && strings.Contains(name+line, text)
		}
		if found {
			return response{s.t, s.response, line}
		}
	}
}

type prompt struct {
	ID, Widest string
	Outside    bool
}

func (s *stream) awaitPrompt(text string) prompt {
	s.t.Helper()
	prompts := into[struct{ Prompts []prompt }](s.await("event: prompts", text)).Prompts
	return prompts[len(prompts)-1]
}

func (c client) answer(p prompt, answer string) response {
	c.t.Helper()
	return c.post("/v1/prompts/"+p.ID, object{"answer": answer})
}
