//go:build unix

package network

import (
	"bufio"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/nettest"
)

// wantFetches runs a client that takes URLs, first with no sandbox.
func wantFetches(s *site, client, via string) {
	s.t.Helper()
	if via == "direct" {
		needCapture(s.t)
	}
	s.Script(strings.Join([]string{client, s.http("ok.test"), s.https("ok.test"), s.https("auth.test"), s.http("unlisted.test"), s.http("127.0.0.1")}, " ")).
		Run().WantExit(0).WantExactStdout("ok.test false\nok.test false\nauth.test true\nfailed\nfailed\n").WantStderr("--allow-domain unlisted.test")
	wantLogged(s.t, s.Fixture, `"decision":"allow"`, `"host":"ok.test"`, `"via":"`+via+`"`)
	wantLogged(s.t, s.Fixture, `"decision":"deny"`, `"host":"unlisted.test"`)
	wantLogged(s.t, s.Fixture, `"host":"auth.test"`, `"secrets_used":"TOKEN"`)
}

func TestClients(t *testing.T) {
	t.Parallel()
	for _, client := range []struct{ name, before, program, file, via string }{
		{"curl", "", "sh", "fetch.sh", "connect"},
		{"curl by SOCKS5", `export ALL_PROXY="socks5h${HTTP_PROXY#http}"; ` + withoutProxyVariables, "sh", "fetch.sh", "socks5"},
		{"curl with no proxy", withoutProxyVariables, "sh", "fetch.sh", "direct"},
		{"Python", "", "python3", "fetch.py", "connect"},
		{"Node's fetch", withoutProxyVariables, "node", "fetch.js", "direct"},
	} {
		t.Run(client.name, func(t *testing.T) {
			t.Parallel()
			harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
				s := newSite(t, f, greet)
				f.Control(client.program, copyIn(t, f, client.file), s.http("127.0.0.1")).Run().WantExactStdout("127.0.0.1 false\n")
				wantFetches(s, client.before+client.program+" "+client.file, client.via)
			})
		})
	}
}

func TestJava(t *testing.T) {
	t.Parallel()
	const java = "java -XX:TieredStopAtLevel=1 -Xshare:auto -cp "
	shared := harness.New(t)
	shared.Control("javac", "-J-XX:TieredStopAtLevel=1", copyIn(t, shared, "Fetch.java")).Run().WantExit(0)
	var control sync.Once
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		s, client := newSite(t, f, greet), java+shared.Workspace+" Fetch"
		control.Do(func() { f.ControlScript(client + " " + s.http("127.0.0.1")).Run().WantExactStdout("127.0.0.1 false\n") })
		wantFetches(s, client, "direct")
	})
}

func TestNodeStreamsOverHTTP2(t *testing.T) {
	t.Parallel()
	needCapture(t)
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		s := newSite(t, f, func(w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush()
			for lines := bufio.NewScanner(r.Body); lines.Scan(); w.(http.Flusher).Flush() {
				fmt.Fprintln(w, lines.Text())
			}
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
		})
		for _, url := range []string{s.http("ok.test"), s.https("auth.test")} {
			f.Confine("--", "node", copyIn(t, f, "stream.js"), url).Run().WantExit(0).WantExactStdout("message 1\nmessage 2\nmessage 3\nstatus 0\n")
		}
	})
}

func TestARawSocket(t *testing.T) {
	t.Parallel()
	needCapture(t)
	harness.EachTierAndUser(t, func(t *testing.T, f *harness.Fixture) {
		newSite(t, f, greet)
		talk := fmt.Sprintf(`exec 3<>/dev/tcp/$HOST/%d && echo hello >&3 && head -n1 <&3`, nettest.TCP(t, nettest.Echo))
		f.ControlScript(talk).WithEnv("HOST=127.0.0.1").Run().WantExactStdout("hello\n")
		f.Script(talk).WithEnv("HOST=OK.test.").Run().WantExactStdout("hello\n").WantQuiet()
		f.Script(talk).WithEnv("HOST=unlisted.test").Run().WantFailure().WantStderr("--allow-domain unlisted.test")
	})
}

// An older kernel cannot confine UDP, so lookups must find their way over TCP.
func TestLookupsWithNeitherNamespacesNorUDP(t *testing.T) {
	t.Parallel()
	needCapture(t)
	f := harness.New(t, harness.In(harness.NoNamespaces.AtABI(4)), harness.As(harness.Unprivileged()))
	s := newSite(t, f, greet)
	copyIn(t, f, "fetch.js")
	wantFetches(s, "node fetch.js", "direct")
}

func TestPostgreSQL(t *testing.T) {
	t.Parallel()
	needCapture(t)
	server := harness.New(t, harness.As(harness.Unprivileged()))
	program := func(name string) string {
		if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); found != nil {
			return found[0]
		}
		return server.Tool(name)
	}
	port := fmt.Sprint(nettest.FreePort(t))
	server.Control(program("initdb"), "--no-sync", "--auth=trust", "--username=test", "data").Run().WantExit(0)
	postgres := server.Control(program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F").Start()
	// A kill would leave its shared memory behind.
	t.Cleanup(func() {
		postgres.Signal(syscall.SIGQUIT)
		postgres.Wait()
	})
	postgres.Await("ready to accept connections")
	query := func(host string) []string {
		return []string{"--", program("psql"), "-h", host, "-p", port, "-U", "test", "-d", "postgres", "-Atc", "select 6 * 7"}
	}
	server.Control(program("psql"), query("127.0.0.1")[2:]...).Run().WantExactStdout("42\n")
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		newSite(t, f, greet)
		f.Confine(query("ok.test")...).Run().WantExactStdout("42\n")
		f.Confine(query("localhost")...).Run().WantFailure().WantStderr("--allow-local-port " + port)
		f.Confine(append([]string{"--allow-local-port", port}, query("localhost")...)...).Run().WantExactStdout("42\n")
	})
}
