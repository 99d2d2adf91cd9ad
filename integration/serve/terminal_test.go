//go:build unix

package serve

import (
	"context"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

type terminal struct {
	client
	ctx    context.Context
	socket *websocket.Conn
	screen string
}

func (c client) terminal(request object) *terminal {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	c.t.Cleanup(cancel)
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: &http.Transport{}}, HTTPHeader: http.Header{"Authorization": {"Bearer " + c.Token}}}
	socket, _, err := websocket.Dial(ctx, c.URL+"/v1/terminal", options) //nolint:bodyclose // the socket owns it
	c.must(err)
	c.t.Cleanup(func() { _ = socket.CloseNow() })
	c.must(openAPI().validate(named("TerminalRequest"), encode(request)))
	t := &terminal{client: c, ctx: ctx, socket: socket}
	t.send(websocket.MessageText, encode(request))
	return t
}

func (t *terminal) send(kind websocket.MessageType, text string) {
	t.t.Helper()
	t.must(t.socket.Write(t.ctx, kind, []byte(text)))
}

func (t *terminal) expect(text string) {
	t.t.Helper()
	for !strings.Contains(t.screen, text) {
		kind, message, err := t.socket.Read(t.ctx)
		if err != nil {
			t.t.Fatalf("waiting for %q: %v\n%s", text, err, t.screen)
		}
		if t.screen += string(message); kind == websocket.MessageText {
			t.must(openAPI().validate([]byte(`{"oneOf": [`+string(named("Frame"))+`,`+string(named("Failure"))+`]}`), string(message)))
		}
	}
}

func TestATerminalIsConfinedAndInteractive(t *testing.T) {
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		const trespass = "cat ~/.netrc; echo status=$?\n"
		f.ControlScript(trespass).Run().WantStdout(harness.Secret)
		c := start(t, f)
		shell := c.terminal(object{"argv": []string{"bash", "--norc", "-i"}, "rows": 30, "columns": 100})
		shell.send(websocket.MessageBinary, "stty size; "+trespass)
		shell.expect("30 100")
		shell.expect("status=1")
		shell.send(websocket.MessageText, `{"rows": 40, "columns": 120}`)
		shell.send(websocket.MessageBinary, "stty size; sh -c 'echo sleep$((1+1)); exec sleep 600'\n")
		shell.expect("40 120")
		shell.expect("sleep2")
		shell.send(websocket.MessageBinary, "\x03")
		shell.expect("^C")
		shell.send(websocket.MessageBinary, "exit $?\n")
		shell.expect(`"exit_code":130`)

		script, awaitEnd := c.lingerer()
		vanishing := c.terminal(object{"command": script})
		vanishing.expect("started")
		c.must(vanishing.socket.CloseNow())
		awaitEnd()
	})
}

func TestAScopedTokenNeedsRemoteTerminal(t *testing.T) {
	c := startPlain(t, "--deny", "Bash(uname)")
	scoped := c.scoped()
	const enable = `{"remote": {"terminal": true}}`
	c.f.Write(".jail/settings.json", enable)
	scoped.get("/v1/terminal").want(403, "remote")
	c.f.Settings(enable)
	scoped.terminal(object{"command": "test -t 0"}).expect(`"exit_code":0`)
	scoped.terminal(object{"command": "uname"}).expect(`"exit_code":126`)
	scoped.terminal(object{"command": "true", "mode": "auto"}).expect("cannot switch")
	scoped.terminal(object{}).expect("give either")

	open := scoped.terminal(object{"command": "echo ready; sleep 600"})
	open.expect("ready")
	c.process.Signal(syscall.SIGTERM)
	open.expect("the daemon is stopping")
	c.must(open.socket.Close(websocket.StatusNormalClosure, ""))
	c.process.Wait().WantExit(0)
}
