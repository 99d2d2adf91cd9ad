//go:build linux || darwin

package approval

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	inputPoll    = 50 * time.Millisecond
	maxLineBytes = 32

	keyInterrupt = 0x03
	keyEnd       = 0x04
	keyBackspace = 0x08
	keyKillLine  = 0x15
	keySuspend   = 0x1a
	keyDelete    = 0x7f
)

// A tty is our own opening of the controlling terminal, whose file flags a
// command that shares stdin cannot have changed.
type tty struct {
	fd    int
	saved *unix.Termios
}

func openTTY() (*tty, error) {
	fd, err := unix.Open("/dev/tty", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("%w: cannot open /dev/tty: %w", ErrNobody, err)
	}
	return &tty{fd: fd}, nil
}

func (t *tty) close() {
	if t.saved != nil {
		// Neither the rest of an answer nor our modes may reach the command.
		_ = t.discardInput()
		_ = unix.IoctlSetTermios(t.fd, setTermios, t.saved)
	}
	_ = unix.Close(t.fd)
}

func inForeground(fd int) bool {
	group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	// The kernel fills in 32 bits only.
	return err == nil && int(int32(group)) == unix.Getpgrp() //nolint:gosec // a pid fits
}

// awaitTurn waits until no other jail process has a question on this terminal,
// so that a "y" cannot go to the wrong one.
func (t *tty) awaitTurn(ctx context.Context) error {
	// Locks on /dev/tty would be shared by all terminals, so lock the real one,
	// with the kind of lock that belongs to a process and not to an opening.
	for {
		err := unix.FcntlFlock(uintptr(unix.Stderr), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
		if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES) {
			return nil // Where terminals take no locks, there is no turn to wait for.
		}
		if err := sleep(ctx); err != nil {
			return err
		}
	}
}

func (t *tty) endTurn() {
	_ = unix.FcntlFlock(uintptr(unix.Stderr), unix.F_SETLK, &unix.Flock_t{Type: unix.F_UNLCK})
}

// takeOver turns off echo, line editing and the signal keys, which a command
// may have bound to any key.
func (t *tty) takeOver() error {
	if !inForeground(t.fd) {
		return ErrNobody
	}
	modes, err := unix.IoctlGetTermios(t.fd, getTermios)
	if err != nil {
		return err
	}
	if t.saved == nil {
		t.saved = new(*modes)
	}
	modes.Iflag, modes.Oflag, modes.Lflag = 0, 0, 0
	modes.Cc[unix.VMIN], modes.Cc[unix.VTIME] = 1, 0
	return errors.Join(unix.IoctlSetTermios(t.fd, setTermios, modes), t.restartOutput())
}

func (t *tty) write(ctx context.Context, text string) error {
	for rest := []byte(strings.ReplaceAll(text, "\n", "\r\n")); len(rest) > 0; {
		n, err := unix.Write(t.fd, rest)
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
			n, err = 0, sleep(ctx)
		}
		if err != nil {
			return err
		}
		rest = rest[n:]
	}
	return nil
}

// readLine reads and echoes one line. Ctrl-C, Ctrl-D and Ctrl-Z give an empty
// one. It gives up with errNotPaused as soon as undisturbed says no.
func (t *tty) readLine(ctx context.Context, undisturbed func() bool) (string, error) {
	var line []byte
	for {
		key, err := t.readKey(ctx, undisturbed)
		if err != nil {
			return "", err
		}
		var echo string
		switch key {
		case '\r', '\n':
			return string(line), nil
		case keyInterrupt, keyEnd, keySuspend:
			return "", nil
		case keyKillLine:
			line, echo = nil, strings.Repeat("\b \b", len(line))
		case keyBackspace, keyDelete:
			if len(line) > 0 {
				line, echo = line[:len(line)-1], "\b \b"
			}
		default:
			if key < ' ' || key > '~' {
				key = '?'
			}
			if len(line) < maxLineBytes {
				line, echo = append(line, key), string(rune(key))
			}
		}
		if err := t.write(ctx, echo); err != nil {
			return "", err
		}
	}
}

func (t *tty) readKey(ctx context.Context, undisturbed func() bool) (byte, error) {
	for {
		if !undisturbed() {
			return 0, errNotPaused
		}
		var key [1]byte
		switch n, err := unix.Read(t.fd, key[:]); {
		case n == 1:
			return key[0], nil
		case err == nil:
			return 0, io.EOF
		case !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR):
			return 0, err
		}
		// poll does not work on /dev/tty on macOS, and a person types slowly.
		if err := sleep(ctx); err != nil {
			return 0, err
		}
	}
}

func sleep(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(inputPoll):
		return nil
	}
}
