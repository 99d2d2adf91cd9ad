package approval

import (
	"context"
	"os"
	"sync"

	"golang.org/x/term"
)

// maxAttempts bounds both mistyped answers and a command's guesses.
const maxAttempts = 3

// turn lets one question at a time onto the terminal.
var turn = sync.OnceValue(func() chan struct{} { return make(chan struct{}, 1) })

// Terminal returns the approver that asks on the terminal, if stdin and stderr
// are one and this process is in its foreground.
func Terminal() (Approver, bool) {
	stdin, stderr := descriptorOf(os.Stdin), descriptorOf(os.Stderr)
	if !term.IsTerminal(stdin) || !term.IsTerminal(stderr) || !inForeground(stdin) || !inForeground(stderr) {
		return nil, false
	}
	return Func(func(ctx context.Context, request Request) (Answer, error) {
		select {
		case turn() <- struct{}{}:
			defer func() { <-turn() }()
			return askOnTerminal(ctx, request)
		case <-ctx.Done():
			return Deny, ctx.Err()
		}
	}), true
}

// descriptorOf avoids File.Fd, which may change the file's blocking mode.
func descriptorOf(file *os.File) int {
	descriptor := -1
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { descriptor = int(fd) }) //nolint:gosec // a descriptor fits
	}
	return descriptor
}
