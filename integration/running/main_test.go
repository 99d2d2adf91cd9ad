//go:build unix

package running

import (
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/launcher"
)

func TestMain(m *testing.M) { harness.Main(m) }

// newFixture is for what does not depend on the back end.
func newFixture(t *testing.T) *harness.Fixture {
	t.Helper()
	t.Parallel()
	harness.Binary(t) // Scripts find it on the PATH.
	return harness.New(t, harness.As(harness.Unprivileged()))
}

func eachTier(t *testing.T, test func(*testing.T, *harness.Fixture)) {
	t.Helper()
	t.Parallel()
	harness.Binary(t)
	harness.EachTier(t, test)
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return value
}

func readReport(t *testing.T, f *harness.Fixture, path string) launcher.Report {
	t.Helper()
	return decode[launcher.Report](t, f.Read(path))
}

// A sleeper is a long sleep that can be told from any other on the machine.
type sleeper string

func newSleeper() sleeper {
	digits := strings.Map(func(r rune) rune { return '0' + r%10 }, rand.Text()[:12])
	return sleeper("sleep 600." + digits)
}

func (s sleeper) String() string { return string(s) }

func (s sleeper) count(t *testing.T) (n int) {
	t.Helper()
	table, err := exec.Command("ps", "-A", "-o", "args=").Output()
	if err != nil {
		t.Fatalf("ps: %v", err)
	}
	for line := range strings.Lines(string(table)) {
		if strings.TrimSpace(line) == string(s) {
			n++
		}
	}
	return n
}

func (s sleeper) await(t *testing.T, n int) {
	t.Helper()
	harness.Eventually(t, "the right number of sleeping processes", func() bool { return s.count(t) == n })
}

func (s sleeper) wantGone(t *testing.T) {
	t.Helper()
	if n := s.count(t); n > 0 {
		t.Fatalf("%d of %q outlived the run", n, s)
	}
}

// serve starts a server on loopback, and returns its port.
func serve(t *testing.T, handler http.HandlerFunc) (port string) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	_, port, _ = net.SplitHostPort(server.Listener.Addr().String())
	return port
}

// serveTLS is [serve] with a certificate for example.com, which it returns too.
func serveTLS(t *testing.T, handler http.HandlerFunc) (port, authority string) {
	t.Helper()
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	_, port, _ = net.SplitHostPort(server.Listener.Addr().String())
	return port, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

func greet(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("hello from the host\n")) }

// localNames makes api.test and other.test names of the host's loopback.
const localNames = `{"sandbox": {"network": {"hosts": {"api.test": "127.0.0.1", "other.test": "127.0.0.1"}}}}`
