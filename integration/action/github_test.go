//go:build unix

package action

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

const (
	repository = "example/app"
	fork       = "outsider/app"
	token      = "token-" + harness.Secret
	headSHA    = "0123456789abcdef0123456789abcdef01234567"
)

// github stands in for the API. It answers with what a test has set, or 404.
type github struct {
	*httptest.Server
	mu      sync.Mutex
	answers map[string]string
	merges  []string
}

func newGitHub(t *testing.T) *github {
	g := &github{answers: map[string]string{}}
	for login, permission := range map[string]string{"writer": "write", "owner": "admin", "reader": "read", "helper[bot]": "write"} {
		g.set("/collaborators/"+login+"/permission", `{"permission":"`+permission+`"}`)
	}
	g.Server = httptest.NewServer(g)
	t.Cleanup(g.Close)
	return g
}

func (g *github) set(request, answer string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.answers["/repos/"+repository+request] = answer
}

func (g *github) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	answer, known := g.answers[strings.TrimSuffix(r.URL.Path+"?"+r.URL.RawQuery, "?")]
	switch {
	case r.Header.Get("Authorization") != "Bearer "+token:
		w.WriteHeader(http.StatusUnauthorized)
	case r.Method == http.MethodPut && r.URL.Path == "/repos/"+repository+"/pulls/7/merge":
		body, _ := io.ReadAll(r.Body)
		g.merges = append(g.merges, string(body))
	case known:
		_, _ = io.WriteString(w, answer)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (g *github) merged() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return strings.Join(g.merges, "\n")
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func account(login string) string {
	if strings.HasSuffix(login, "[bot]") {
		return `{"login":"` + login + `","type":"Bot"}`
	}
	return `{"login":"` + login + `","type":"User"}`
}

// pull is pull request 7, by writer. With no repository, its fork was deleted.
func pull(from, text string) string {
	repo := "null"
	if from != "" {
		repo = `{"full_name":"` + from + `"}`
	}
	return fmt.Sprintf(`{"number":7,"state":"open","draft":false,"title":%[1]s,"body":%[1]s,"user":%s,"head":{"ref":%[1]s,"sha":%[3]q,"repo":%s}}`,
		quote(text), account("writer"), headSHA, repo)
}

func pullEvent(from, text string) string {
	return `{"action":"synchronize","number":7,"pull_request":` + pull(from, text) + `,"sender":` + account("writer") + `}`
}

// commentEvent is a comment on pull request 7.
func commentEvent(action, login, body string) string {
	return fmt.Sprintf(`{"action":%q,"issue":{"number":7,"title":"t","body":null,"pull_request":{"url":"u"}},`+
		`"comment":{"body":%s,"user":%[3]s,"author_association":"MEMBER"},"sender":%[3]s}`, action, quote(body), account(login))
}

func runEvent(from string) string {
	return fmt.Sprintf(`{"action":"completed","workflow_run":{"id":5,"head_sha":%q,"head_repository":{"full_name":%q},"pull_requests":[]}}`, headSHA, from)
}
