//go:build unix

package integration

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

const endOfQuestion = "[n] deny: "

func answerQuestion(cmd *harness.Cmd, keys string) harness.Result {
	terminal := cmd.StartTerminal()
	terminal.Expect(endOfQuestion)
	terminal.Type(keys)
	return terminal.Wait()
}

func TestApprovalsOnTheTerminal(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	settings := f.Settings("{ // mine\n  \"permissions\": {\"defaultMode\": \"strict\"}\n}\n")
	touch := func(session string) *harness.Cmd { return f.Jail("--session", session, "-c", "ls && touch made") }
	touch("").WithInput("y\n").Run().WantExit(126).WantStderr("--allow 'Bash(touch made")
	answerQuestion(touch(""), "n\r").WantExit(126).WantStdout("> touch made")
	answerQuestion(touch(""), "\x03").WantExit(126)
	if f.Exists("made") {
		t.Fatal("a refused command ran")
	}
	answerQuestion(touch("s"), "y\r").WantExit(0)
	answerQuestion(touch("s"), "s\r").WantExit(0)
	touch("s").Run().WantExit(0)
	answerQuestion(touch("other"), "a\r").WantExit(0)
	touch("").Run().WantExit(0)
	if got := f.Read(settings); !strings.Contains(got, "// mine") {
		t.Errorf("the settings are now %s", got)
	}
}

func TestAnApprovalOpensOnePathForOneRun(t *testing.T) {
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		f.Setenv("OTHER", ".envrc")
		const script = `echo '{}' > .mcp.json; echo x > "$OTHER"`
		answerQuestion(f.Script(script, "--session", "s"), "y\r").WantFailure()
		if !f.Exists(".mcp.json") || f.Exists(".envrc") {
			t.Error("the approval did not open exactly its path")
		}
		f.Script(script, "--session", "s").Run().WantExit(126)
		f.ControlScript(script).Run().WantExit(0)
	})
}

func TestAPersonMayApproveOneUnsandboxedCommand(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	absent := map[string]string{"linux": "seatbelt", "darwin": "landlock"}[runtime.GOOS]
	touch := func() *harness.Cmd {
		return f.Jail("--backend", absent, "--session", "s", "--mode", "bypassPermissions", "--", "touch", f.InOutside("made"))
	}
	touch().Run().WantExit(125)
	if got := answerQuestion(touch(), "n\r"); got.Exit == 0 || f.Exists(f.InOutside("made")) {
		t.Fatalf("got %s", got)
	}
	answerQuestion(touch(), "y\r").WantExit(0).WantStdout("NO SANDBOX").WantNoOutput("always")
	touch().Run().WantExit(125)
	f.Settings(`{"sandbox": {"allowUnsandboxedCommands": false}}`)
	touch().StartTerminal().Wait().WantExit(125).WantNoOutput(endOfQuestion)
	if !f.Exists(f.InOutside("made")) {
		t.Error("the approved command did not run")
	}
}

// unlistedServer starts a server that is on neither list, and sets $URL to it.
func unlistedServer(t *testing.T, f *harness.Fixture) *atomic.Int32 {
	f.Tool("curl")
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = io.WriteString(w, "served\n")
	}))
	t.Cleanup(server.Close)
	f.Control("curl", "-s", server.URL).Run().WantStdout("served")
	requests.Store(0)
	f.Settings(`{"sandbox": {"network": {"hosts": {"unlisted.test": "127.0.0.1"}}}}`)
	f.Setenv("URL", fmt.Sprintf("http://unlisted.test:%d/", server.Listener.Addr().(*net.TCPAddr).Port))
	return &requests
}

func awaitApprovalCode(terminal *harness.Terminal) string {
	terminal.Expect(endOfQuestion)
	codes := regexp.MustCompile(`allow\? \[(\d{4})\]`).FindAllStringSubmatch(terminal.Screen(), -1)
	return codes[len(codes)-1][1]
}

func TestARunningCommandCannotStealAnAnswer(t *testing.T) {
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		unlistedServer(t, f)
		// Through the proxy, and with the connect call itself waiting for the answer.
		for _, options := range []string{"", "--noproxy '*'"} {
			terminal := f.Script(`curl -s ` + options + ` "$URL" & read -r line; wait; echo "heard=$line."`).StartTerminal()
			terminal.Type(awaitApprovalCode(terminal) + "\r")
			terminal.Expect("served")
			terminal.Type("later\r")
			terminal.Wait().WantExit(0).WantStdout("heard=later.")
		}
	})
}

func TestARunningCommandCannotForgeAQuestion(t *testing.T) {
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		requests := unlistedServer(t, f)
		terminal := f.Script(`printf 'jail: allow docs.test? [y] \033[8m'; curl -s "$URL"`).StartTerminal()
		// The person believes the forgery, and the terminal answers a query.
		for _, keys := range []string{"y\r", "\x1b[0n\r", "a\r"} {
			terminal.Expect(endOfQuestion)
			terminal.Type(keys)
		}
		if got := terminal.Wait().WantStdout("Blocked by jail network policy"); requests.Load() != 0 {
			t.Errorf("got %s", got)
		}
	})
}

// A POSIX timer can send SIGCONT to a process that has been stopped.
const selfWaking = `
import ctypes, os, signal, subprocess
signal.signal(signal.SIGCONT, lambda *_: None)  # a timer whose signal is ignored is not rearmed
libc = ctypes.CDLL("librt.so.1")
event, timer = (ctypes.c_int * 16)(0, 0, signal.SIGCONT, 0), ctypes.c_void_p()
assert libc.timer_create(1, event, ctypes.byref(timer)) == 0
assert libc.timer_settime(timer, 0, (ctypes.c_long * 4)(0, 200000000, 0, 200000000), None) == 0
subprocess.run(["curl", "-s", os.environ["URL"]])
`

func TestACommandThatWakesItselfGetsNoApproval(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this system has no POSIX timers")
	}
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		requests := unlistedServer(t, f)
		got := f.Confine("--", f.Tool("python3"), "-c", selfWaking).StartTerminal().Wait()
		if got.WantStdout("Blocked by jail network policy"); requests.Load() != 0 {
			t.Errorf("got %s", got)
		}
	})
}
