//go:build unix

package network

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/nettest"
)

func curl(args ...string) []string {
	return append([]string{"--", "curl", "--silent", "--show-error", "--fail-with-body"}, args...)
}

func TestALocalPortIsGrantedAlone(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		granted, other := fmt.Sprint(nettest.HTTP(t, nettest.Text("granted"))), fmt.Sprint(nettest.HTTP(t, nettest.Text("other")))
		f.Control("curl", "http://localhost:"+other).Run().WantStdout("other")
		for _, grant := range [][]string{{"--allow-local-port", granted}, {"--allow-domain", "localhost:" + granted}} {
			for _, bypass := range []string{"localhost", ""} {
				fetch := func(port string) harness.Result {
					return f.Confine(append(grant, curl("--noproxy", bypass, "http://localhost:"+port)...)...).Run()
				}
				fetch(granted).WantExactStdout("granted").WantQuiet()
				fetch(other).WantFailure().WantStderr("--allow-local-port " + other)
			}
		}
	})
}

// startDevServer serves the workspace from inside a run, on a port of its own.
func startDevServer(t *testing.T, f *harness.Fixture, port string, flags ...string) *harness.Cmd {
	t.Helper()
	f.Write("index.html", "from inside")
	server := f.Confine(append(flags, "--", f.Tool("python3"), "-u", "-m", "http.server", "--bind", "127.0.0.1", port)...).Start()
	server.Await("Serving HTTP")
	return server
}

func TestAPublishedPortIsReachedFromTheHost(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		port := fmt.Sprint(nettest.FreePort(t))
		server := startDevServer(t, f, port, "--publish", port)
		f.Control("curl", "http://localhost:"+port).Run().WantExactStdout("from inside")
		f.Confine("--publish", port, "--", "true").Run().WantExit(125).WantStderr("cannot publish port "+port, "in use")
		server.Signal(os.Interrupt)
		server.Wait()
		f.Control("curl", "http://localhost:"+port).Run().WantExit(7)
	})
}

func TestRunsOfASessionReachEachOthersServers(t *testing.T) {
	t.Parallel()
	needCapture(t)
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		port := fmt.Sprint(nettest.FreePort(t))
		server := startDevServer(t, f, port, "--session", "mine")
		fetch := func(session, bypass string) harness.Result {
			return f.Confine(append([]string{"--session", session}, curl("--noproxy", bypass, "http://localhost:"+port)...)...).Run()
		}
		fetch("mine", "localhost").WantExactStdout("from inside").WantQuiet()
		fetch("mine", "").WantExactStdout("from inside")
		fetch("another", "localhost").WantExit(7)
		fetch("", "localhost").WantExit(7)
		if f.Tier.Namespaces {
			f.Control("curl", "http://localhost:"+port).Run().WantExit(7)
		}

		// A killed run's offer must not lead to whatever takes the port next.
		server.Signal(os.Kill)
		server.Wait()
		var successor net.Listener
		harness.Eventually(t, "the port to be free", func() bool {
			var err error
			successor, err = net.Listen("tcp", "127.0.0.1:"+port)
			return err == nil
		})
		defer successor.Close()
		go func() { _ = http.Serve(successor, nettest.Text("the host's")) }()
		f.Control("curl", "http://127.0.0.1:"+port).Run().WantStdout("the host's")
		fetch("mine", "localhost").WantExit(7)
		fetch("mine", "").WantFailure().WantStdout("Blocked by jail")
	})
}

func TestTheDaemonIsOutOfReach(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		f.Jail("serve").Start()
		var daemon struct{ URL string }
		harness.Eventually(t, "the daemon", func() bool {
			state, _ := os.ReadFile(filepath.Join(f.DataDir(), "daemon.json"))
			return json.Unmarshal(state, &daemon) == nil
		})
		health, port := daemon.URL+"/v1/health", daemon.URL[strings.LastIndexByte(daemon.URL, ':')+1:]
		f.Control("curl", "--fail", health).Run().WantExit(0)
		for _, bypass := range []string{"*", ""} {
			f.Confine(append([]string{"--allow-local-port", port, "--allow-domain", "*"}, curl("--noproxy", bypass, health)...)...).Run().
				WantFailure().WantStderr("daemon")
		}
	})
}

func TestAnotherProgramCannotUseARunsProxy(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		s := newSite(t, f, greet)
		run := f.Script(`echo "${HTTP_PROXY#*@}"; curl --silent ` + s.http("ok.test") + "; read -r")
		hold, err := run.StdinPipe()
		if err != nil {
			t.Fatal(err)
		}
		defer hold.Close()
		proxy, _, _ := strings.Cut(run.Start().Await("ok.test false"), "\n")
		f.Control("curl", "--fail", "--proxy", proxy, s.http("ok.test")).Run().WantFailure().WantNoOutput("ok.test false")
	})
}

func TestUnixSocketsAreGrantedOneByOne(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		socket := func(name string) string {
			listener, err := net.Listen("unix", f.InOutside(name))
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = listener.Close() })
			f.Own(f.InOutside(name))
			go func() { _ = http.Serve(listener, nettest.Text(name+" answers")) }()
			return f.InOutside(name)
		}
		granted, docker := socket("app.sock"), socket("docker.sock")
		fetch := func(grant, socket string) harness.Result {
			return f.Confine(append([]string{"--allow-unix-socket", grant}, curl("--unix-socket", socket, "http://localhost/")...)...).Run()
		}
		f.Control("curl", "--unix-socket", docker, "http://localhost/").Run().WantStdout("docker.sock answers")
		fetch(granted, granted).WantExactStdout("app.sock answers").WantQuiet()
		fetch(granted, docker).WantFailure()
		fetch(docker, docker).WantExactStdout("docker.sock answers").WantStderr("container")
	})
}

func TestBytesSentJustBeforeExitArrive(t *testing.T) {
	t.Parallel()
	needCapture(t)
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		newSite(t, f, greet)
		arrived := make(chan int64, 1)
		port := nettest.TCP(t, func(conn net.Conn) {
			n, _ := io.Copy(io.Discard, conn)
			arrived <- n
		})
		f.Script(fmt.Sprint("head -c 3000000 /dev/zero >/dev/tcp/ok.test/", port)).Run().WantExit(0)
		if n := nettest.Receive(t, "the upload", arrived); n != 3_000_000 {
			t.Errorf("%d bytes arrived", n)
		}
	})
}
