package approval

import "golang.org/x/sys/unix"

const (
	getTermios = unix.TIOCGETA
	setTermios = unix.TIOCSETA
)

func (t *tty) discardInput() error {
	return unix.IoctlSetPointerInt(t.fd, unix.TIOCFLUSH, unix.TCIFLUSH)
}

func (t *tty) restartOutput() error { return unix.IoctlSetInt(t.fd, unix.TIOCSTART, 0) }
