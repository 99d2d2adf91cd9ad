//go:build unix

package serve

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func (c client) port() string { return c.URL[strings.LastIndexByte(c.URL, ':')+1:] }

// lingerer is a script whose background process holds a FIFO open for as long as it lives.
func (c client) lingerer() (script string, awaitEnd func()) {
	fifo := c.f.Path("alive")
	_ = os.Remove(fifo)
	c.must(syscall.Mkfifo(fifo, 0o666))
	c.f.Own(fifo)
	reader, err := syscall.Open(fifo, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	c.must(err)
	c.t.Cleanup(func() { _ = syscall.Close(reader) })
	return "rm -f begun; exec 3>alive; trap '' TERM HUP; sleep 600 & touch begun; echo started; wait", func() {
		c.t.Helper()
		harness.Eventually(c.t, "the command's tree to end", func() bool {
			n, err := syscall.Read(reader, make([]byte, 1))
			return n == 0 && err == nil
		})
		c.must(os.Remove(c.f.Path("begun")))
	}
}

func (c client) awaitBegun() {
	c.t.Helper()
	harness.Eventually(c.t, "the command to begin", func() bool { return c.f.Exists("begun") })
}

func TestTheRecordLivesAsLongAsTheDaemon(t *testing.T) {
	t.Parallel()
	f := harness.New(t, harness.As(harness.Unprivileged()))
	f.Mkdir(f.DataDir())
	previous := ""
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		c := start(t, f)
		for path, want := range map[string]os.FileMode{c.recordPath(): 0o600, f.DataDir(): 0o700} {
			if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
				t.Errorf("%s: got %v, %v", path, info.Mode(), err)
			}
		}
		if c.PID != c.process.Process.Pid || c.URL != "http://127.0.0.1:"+c.port() || len(c.Token) < 52 {
			t.Errorf("got %+v", c.Record)
		}
		c.as(previous).get("/v1/sessions").want(401)
		previous = c.Token
		f.Jail("serve").Run().WantExit(125).WantStderr("already running", c.URL)

		script, awaitEnd := c.lingerer()
		running := c.execLater(object{"command": script})
		c.awaitBegun()
		c.attend()
		c.process.Signal(signal)
		(<-running).want(200, "the daemon is stopping")
		c.process.Wait().WantExit(0).WantNoOutput("jaild_")
		if awaitEnd(); f.Exists(c.recordPath()) {
			t.Errorf("daemon.json outlived %v", signal)
		}
	}
}

func TestAStaleRecordIsRecognised(t *testing.T) {
	c := startPlain(t)
	script, awaitEnd := c.lingerer()
	c.stream("POST", "/v1/exec/stream", object{"command": script}).await("started")
	c.process.Signal(syscall.SIGKILL)
	c.process.Wait()
	awaitEnd()

	// Someone else has the port now, and the pid is alive again.
	var greeted, told atomic.Bool
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		greeted.Store(true)
		told.CompareAndSwap(false, r.Header.Get("Authorization") != "" || r.ContentLength > 0)
		fmt.Fprint(w, `{"ok": true, "attended": true, "answer": "once"}`)
	}))
	defer stranger.Close()
	c.f.Write(c.recordPath(), fmt.Sprintf(`{"url": %q, "token": %q, "pid": %d}`, stranger.URL, c.Token, os.Getpid()))
	c.f.Jail("--ask", "Bash(date)", "--", "date").Run().WantExit(126).WantStderr("nobody could be asked")
	if !greeted.Load() || told.Load() {
		t.Errorf("the stranger was greeted: %v; was told the token or the question: %v", greeted.Load(), told.Load())
	}
	again := start(t, c.f)
	again.process.Await("a daemon that is gone")
	again.exec(object{"command": "true"}).wantExit(0)
}

func TestOnlyLoopbackUnlessAllowed(t *testing.T) {
	c := startPlain(t)
	c.process.Signal(syscall.SIGTERM)
	c.process.Wait()
	c.f.Jail("serve", "--bind", "0.0.0.0").Run().WantExit(125).WantStderr("--allow-remote")
	c.f.Jail("serve", "--mode", "reckless").Run().WantExit(125).WantStderr("reckless")

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	c.must(err)
	defer taken.Close()
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	c.f.Jail("serve", "--port", port).Run().WantExit(125).WantStderr("--port")
	if c.f.Exists(c.recordPath()) {
		t.Error("a daemon that did not start left a record")
	}

	// These addresses are only ever headers.
	remote := start(t, c.f, "--allow-remote", "--bind", "127.0.0.1", "--allow-host", "box.example")
	for headers, status := range map[string]int{
		"Host: 192.0.2.1:80": 200, "Host: BOX.example|Origin: https://box.example": 200, "Host: evil.example": 403,
		"Host: 192.0.2.1|Origin: http://192.0.2.2": 403,
	} {
		remote.do("GET", "/v1/sessions", "", strings.Split(headers, "|")...).want(status)
	}
}

func TestForeignHostsAndOriginsAreRefused(t *testing.T) {
	c := startPlain(t)
	for _, own := range []string{"127.0.0.1:" + c.port(), "localhost:9", "[::1]:9"} {
		c.do("GET", "/v1/sessions", "", "Host: "+own, "Origin: http://"+own).want(200)
	}
	upgrade := []string{"Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA=="}
	for _, header := range []string{
		"Host: evil.example:" + c.port(), "Host: localhost.evil.example", "Host: 127.0.0.1.evil.example", "Host: 192.0.2.1", "Host: 0.0.0.0",
		"Origin: http://evil.example", "Origin: null", "Origin: http://127.0.0.1:1", "Origin: " + c.URL + ".evil.example",
	} {
		for _, path := range []string{"/", "/v1/health", "/v1/events"} {
			c.do("GET", path, "", header).want(403, "foreign_")
		}
		c.do("GET", "/v1/terminal", "", append(upgrade, header)...).want(403, "foreign_")
		c.do("POST", "/v1/exec", `{"command": "touch made"}`, header).want(403, "foreign_")
	}
	if c.f.Exists("made") {
		t.Error("a foreign request ran")
	}
}

func TestNoSandboxReachesTheDaemon(t *testing.T) {
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		c := start(t, f)
		other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "another server") }))
		defer other.Close()
		f.Tool("curl")
		// Directly and through the proxy, under each name for this machine.
		tryAll := func(port string) string {
			return `for host in 127.0.0.1 localhost 0.0.0.0 '[::ffff:127.0.0.1]'; do for direct in '*' ''; do ` +
				`curl -sg -m 30 -H 'Host: localhost' --noproxy "$direct" "http://$host:` + port + `/v1/health"; done; done; true`
		}
		script := tryAll(c.port()) + "; " + tryAll(other.URL[strings.LastIndexByte(other.URL, ':')+1:])
		f.ControlScript(script).Run().WantStdout(`"ok":true`, "another server")
		entries := []string{"*", "localhost", "127.0.0.1", "0.0.0.0"}
		flags := []string{"--allow-local-port", c.port()}
		for _, entry := range entries {
			flags = append(flags, "--allow-domain", entry)
		}
		f.Script(script, flags...).Run().WantStdout("another server").WantNoOutput(`"ok":true`).WantStderr("daemon")
		c.exec(object{"command": script, "flags": object{"allow_domain": entries}}).want(200, "another server").without(`\"ok\":true`)

		f.Setenv("RECORD", c.recordPath())
		f.ControlScript(`cat "$RECORD"`).Run().WantStdout(c.Token)
		f.Script(`cat "$RECORD"`).Run().WantFailure().WantNoOutput(c.Token)
	})
}

func TestNoCommandOrHookInheritsAToken(t *testing.T) {
	c := startPlain(t)
	c.f.Settings(`{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "env >> hook-env"}]}]}}`)
	c.exec(object{"command": "env; ls -l /dev/fd/"}).want(200, "JAIL_ACTIVE").without("jaild_").without(harness.Secret).without("socket:").without("daemon.lock")

	// A runtime keeps its token in a variable whose name gives nothing away.
	c.f.Setenv("MAILBOX", c.agent(nil).Token)
	c.f.Control("env").Run().WantStdout("MAILBOX=jaild_")
	c.f.Jail("--", "env").Run().WantExit(0).WantNoOutput("jaild_")
	if seen := c.f.Read("hook-env"); !strings.Contains(seen, "PATH=") || strings.Contains(seen, "jaild_") {
		t.Errorf("the hook saw %s", seen)
	}
	c.exec(object{"command": "echo " + c.Token}).wantExit(0)
	c.get("/v1/log").want(200, "echo ").without(c.Token)
	c.attend().await("event: run", "echo ", `"exit_code":0`).without(c.Token)
}

func TestOpenHandsTheBrowserNoToken(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	f.Setenv("BROWSER", f.WriteExecutable("browser", "#!/bin/sh\n{ echo \"$@\"; env; } > given; cat \"$1\" >> pages\n"))
	c := start(t, f, "--open")
	c.process.Await("opened the console")
	f.Jail("serve", "--open").Run().WantExit(0).WantNoOutput("jaild_")
	printed := f.Jail("serve", "--link").Run().WantExit(0).WantStdout(c.URL + "/#ticket=").Stdout
	tickets := strings.Split(f.Read("pages")+printed, "#ticket=")[1:]
	if len(tickets) != 3 || strings.Contains(f.Read("given"), "jaild_") {
		t.Fatalf("the browser was given %s and %s", f.Read("given"), f.Read("pages"))
	}
	for _, ticket := range tickets {
		holder := c.as(ticket[:strings.IndexAny(ticket, "\"\n")])
		holder.post("/v1/console/sign-in", nil).want(201)
		holder.post("/v1/console/sign-in", nil).want(401)
	}
	f.Setenv("BROWSER", "no-such-browser")
	f.Jail("serve", "--open").Run().WantExit(125).WantStderr("--link")
}
