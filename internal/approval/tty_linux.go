package approval

import "golang.org/x/sys/unix"

const (
	getTermios = unix.TCGETS
	setTermios = unix.TCSETS
)

func (t *tty) discardInput() error { return unix.IoctlSetInt(t.fd, unix.TCFLSH, unix.TCIFLUSH) }

func (t *tty) restartOutput() error { return unix.IoctlSetInt(t.fd, unix.TCXONC, unix.TCOON) }
