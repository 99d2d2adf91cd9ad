package serve

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/creack/pty"

	"github.com/jail-sandbox/jail/launcher"
)

// maxTypedAhead is how many messages may wait for a command that reads none.
const maxTypedAhead = 64

type windowSize struct {
	Rows    uint16 `json:"rows"`
	Columns uint16 `json:"columns"`
}

func (w windowSize) applyTo(terminal *os.File) error {
	return pty.Setsize(terminal, &pty.Winsize{Rows: cmp.Or(w.Rows, 24), Cols: cmp.Or(w.Columns, 80)})
}

type terminalRequest struct {
	commandRequest
	windowSize
}

// terminal needs a setting of its own, because the gate judges the command that
// starts and not what is then typed into it.
func (s *Server) terminal(c *call) error {
	if c.grant.Scope != scopeOwner {
		policy, err := loadPolicy(s.config.Options)
		if err != nil {
			return err
		}
		if !*policy.Settings().Remote.Terminal {
			return forbidden("a scoped token reaches a terminal only if the owner's settings have \"remote\": {\"terminal\": true}")
		}
	}
	if !strings.EqualFold(c.request.Header.Get("Upgrade"), "websocket") {
		return fail(http.StatusUpgradeRequired, "bad_request", "the terminal is a WebSocket; connect with a client for that")
	}
	c.begun = true
	socket, err := websocket.Accept(c.writer, c.request, nil)
	if err != nil {
		return err
	}
	defer socket.CloseNow() //nolint:errcheck // It is closed either way.
	socket.SetReadLimit(maxBodyBytes)

	// The socket outlives the call's context long enough to say why that ended.
	life, hangUp := context.WithCancel(context.WithoutCancel(c.ctx))
	defer hangUp()
	defer context.AfterFunc(c.ctx, func() { time.AfterFunc(farewellPatience, hangUp) })()
	report, err := s.runInTerminal(c, peer{life, socket})
	last, _ := encodeLine(frame{Type: "exit", Report: report}) // A report always encodes.
	if err != nil {
		last, _ = encodeLine(classify(err).Failure)
	}
	if err := (peer{life, socket}).write(websocket.MessageText, last); err != nil {
		return err
	}
	return socket.Close(websocket.StatusNormalClosure, "")
}

// A peer is the client's end of a terminal.
type peer struct {
	life   context.Context
	socket *websocket.Conn
}

func (p peer) write(kind websocket.MessageType, data []byte) error {
	ctx, cancel := context.WithTimeout(p.life, writePatience)
	defer cancel()
	return p.socket.Write(ctx, kind, data)
}

func (p peer) readRequest() (terminalRequest, error) {
	ctx, cancel := context.WithTimeout(p.life, readPatience)
	defer cancel()
	_, first, err := p.socket.Read(ctx)
	if err != nil {
		return terminalRequest{}, err
	}
	return decode[terminalRequest](first)
}

func (s *Server) runInTerminal(c *call, client peer) (*launcher.Report, error) {
	request, err := client.readRequest()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(c.ctx)
	defer cancel(nil)
	cmd, err := s.prepare(ctx, c.grant, request.commandRequest)
	if err != nil {
		return nil, err
	}
	defer cmd.close()
	ours, theirs, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	if err := request.applyTo(ours); err != nil {
		return nil, errors.Join(err, theirs.Close())
	}
	shown := make(chan struct{})
	go func() {
		defer close(shown)
		if err := client.show(ours); err != nil {
			cancel(err)
		}
	}()
	go func() { cancel(client.typeInto(ours)) }()

	cmd.Env = append(slices.Clip(cmd.Env), "TERM=xterm-256color")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, theirs, theirs
	report := cmd.finish()
	_ = theirs.Close() // This ends show, once it has passed on what is left.
	select {
	case <-shown:
	case <-ctx.Done():
	}
	return report, nil
}

// show passes the screen's bytes on until the terminal is closed.
func (p peer) show(terminal *os.File) error {
	buffer := make([]byte, 32<<10)
	for {
		n, err := terminal.Read(buffer)
		if err != nil {
			return nil //nolint:nilerr // A terminal's end is an error on Linux.
		}
		if err := p.write(websocket.MessageBinary, buffer[:n]); err != nil {
			return err
		}
	}
}

// typeInto reads ahead of the command, so that it sees the client leave.
func (p peer) typeInto(terminal *os.File) error {
	typed := make(chan []byte, maxTypedAhead)
	defer close(typed)
	go func() {
		for keys := range typed {
			_, _ = terminal.Write(keys) // A command need not read its input.
		}
	}()
	for {
		kind, message, err := p.socket.Read(p.life)
		if err != nil {
			return errors.New("the client left")
		}
		if kind == websocket.MessageText {
			size, err := decode[windowSize](message)
			if err := cmp.Or(err, size.applyTo(terminal)); err != nil {
				return err
			}
			continue
		}
		select {
		case typed <- message:
		case <-time.After(readPatience):
			return errors.New("the command has stopped reading its input")
		}
	}
}
