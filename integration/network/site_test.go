//go:build unix

package network

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/nettest"
	"github.com/jail-sandbox/jail/profiles"
)

func TestMain(m *testing.M) { harness.Main(m) }

// token is the value behind the variable TOKEN. It does not look like a
// credential, and neither does its source, so only the reference hides it.
const token = "plain-words-41d8cd98"

// A site is one handler under three names: ok.test is allowed, auth.test also
// gets the token, and unlisted.test is neither.
type site struct {
	*harness.Fixture
	t             *testing.T
	plain, secure uint16
	settings      profiles.Settings
}

func newSite(t *testing.T, f *harness.Fixture, handler http.HandlerFunc) *site {
	authority := nettest.NewAuthority(t)
	s := &site{Fixture: f, t: t, plain: nettest.HTTP(t, handler), secure: authority.HTTPS(t, handler)}
	s.settings.Sandbox.Network = profiles.Network{
		AllowedDomains: []string{"ok.test", "auth.test"},
		Hosts:          map[string]string{"ok.test": "127.0.0.1", "auth.test": "127.0.0.1", "unlisted.test": "127.0.0.1"},
		CAFiles:        []string{f.Write(f.InOutside("ca.pem"), authority.PEM())},
	}
	s.settings.Secrets = []profiles.Secret{{Name: "TOKEN", From: "env:SOURCE", Hosts: []string{"auth.test"}}}
	f.Setenv("SOURCE", token)
	s.save()
	return s
}

func (s *site) save() {
	text, err := json.Marshal(s.settings)
	if err != nil {
		s.t.Fatal(err)
	}
	s.Settings(string(text))
}

func (s *site) http(host string) string  { return fmt.Sprint("http://", host, ":", s.plain) }
func (s *site) https(host string) string { return fmt.Sprint("https://", host, ":", s.secure) }

func hasToken(r *http.Request) bool {
	_, password, _ := r.BasicAuth()
	return password == token || r.Header.Get("Authorization") == "Bearer "+token
}

// greet answers with the host's name, and says whether the token came.
func greet(w http.ResponseWriter, r *http.Request) {
	host, _, _ := strings.Cut(r.Host, ":")
	fmt.Fprintf(w, "%s %t\n", host, hasToken(r))
}

// copyIn puts a file from testdata into the workspace.
func copyIn(t *testing.T, f *harness.Fixture, name string) string {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return f.Write(name, string(content))
}

// wantLogged checks that the audit log has a connection with all of these texts.
func wantLogged(t *testing.T, f *harness.Fixture, texts ...string) {
	t.Helper()
	log := f.Jail("log", "--json", "--last", "1000").Run().WantExit(0).WantNoOutput(token).Stdout
	for line := range strings.Lines(log) {
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) }) {
			return
		}
	}
	t.Errorf("no entry has %q in:\n%s", texts, log)
}

func needCapture(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("this machine lacks Linux, where connections that use no proxy are captured")
	}
}

const withoutProxyVariables = "unset http_proxy https_proxy HTTP_PROXY HTTPS_PROXY; "
