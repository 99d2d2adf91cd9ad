//go:build unix

package harness

import (
	"io"
	"os"
	"strings"

	"github.com/creack/pty"
)

// A Terminal is a started command on a pseudo-terminal of 24 by 80.
type Terminal struct {
	*Cmd
	// Master is the keyboard's and the screen's end.
	Master *os.File

	drained  chan struct{}
	consumed int
}

// StartTerminal starts the command with a new controlling terminal, which is
// also each standard stream that is still unset.
func (c *Cmd) StartTerminal() *Terminal {
	c.t.Helper()
	master, tty, err := pty.Open()
	if err != nil {
		c.t.Fatalf("opening a terminal: %v", err)
	}
	defer tty.Close()
	c.t.Cleanup(func() { _ = master.Close() })
	if owner := c.SysProcAttr.Credential; owner != nil {
		if err := tty.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
			c.t.Fatal(err)
		}
	}
	c.SysProcAttr.Setctty = true
	if c.Stderr == nil {
		c.Stderr, c.SysProcAttr.Ctty = tty, 2
	}
	if c.Stdout == nil {
		c.Stdout, c.SysProcAttr.Ctty = tty, 1
	}
	if c.Stdin == nil {
		c.Stdin, c.SysProcAttr.Ctty = tty, 0
	}
	terminal := &Terminal{Cmd: c, Master: master, drained: make(chan struct{})}
	terminal.Resize(24, 80)
	c.Start()
	go func() {
		_, _ = io.Copy(&c.stdout, master)
		close(terminal.drained)
	}()
	return terminal
}

// Type sends keys: "\x03" is Ctrl-C, "\x1a" is Ctrl-Z.
func (t *Terminal) Type(keys string) {
	t.t.Helper()
	if _, err := t.Master.WriteString(keys); err != nil {
		t.t.Fatalf("typing %q: %v", keys, err)
	}
}

// Resize changes the window's size.
func (t *Terminal) Resize(rows, columns uint16) {
	t.t.Helper()
	if err := pty.Setsize(t.Master, &pty.Winsize{Rows: rows, Cols: columns}); err != nil {
		t.t.Fatalf("resizing the terminal: %v", err)
	}
}

// Expect waits for text to appear after whatever the last Expect matched.
func (t *Terminal) Expect(text string) {
	t.t.Helper()
	find := func() int { return strings.Index(t.Screen()[t.consumed:], text) }
	poll(func() bool { return t.closed() || find() >= 0 })
	at := find()
	if at < 0 {
		t.t.Fatalf("%q never showed %q; the screen:\n%s", t.Args, text, t.Screen())
	}
	t.consumed += at + len(text)
}

// Screen is all that the terminal has shown.
func (t *Terminal) Screen() string { return t.stdout.String() }

// Wait waits for the command. The result's Stdout is the screen.
func (t *Terminal) Wait() Result {
	t.t.Helper()
	t.Cmd.Wait()
	poll(t.closed)
	return t.Cmd.Wait()
}

func (t *Terminal) closed() bool {
	select {
	case <-t.drained:
		return true
	default:
		return false
	}
}
