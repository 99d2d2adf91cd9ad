package supervisor

import (
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/proctree"
)

// sockets is what we know of the command's sockets.
type sockets struct {
	// mu guards kept, which calls on other threads release from.
	mu sync.Mutex
	// kept holds our copies of sockets that are yet to connect or listen, where
	// the kernel won't lend us the command's.
	kept      map[fileID]int
	sweepAt   int
	unixNames unixNames
}

// canBorrow reports whether pidfd_getfd works. Docker's default profile refuses it.
var canBorrow = sync.OnceValue(func() bool {
	self, err := unix.PidfdOpen(os.Getpid(), 0)
	if err != nil {
		return false
	}
	defer closeFD(self)
	duplicate, err := unix.PidfdGetfd(self, self, 0)
	closeFD(duplicate)
	return err == nil
})

// A lender is the thread that we last borrowed from.
type lender struct{ tid, pidfd int }

func (l *lender) forget() {
	if l.tid != 0 {
		closeFD(l.pidfd)
	}
	*l = lender{}
}

// borrow returns our own descriptor for one of the caller's open files.
func (s *Supervisor) borrow(c *call, fd int) (int, error) {
	if s.lender.tid == c.tid() {
		// ESRCH means that the number has passed to a new thread.
		if ours, err := unix.PidfdGetfd(s.lender.pidfd, fd, 0); !errors.Is(err, unix.ESRCH) {
			return ours, err
		}
	}
	s.lender.forget()
	const pidfdThread = unix.O_EXCL
	caller, err := unix.PidfdOpen(c.tid(), pidfdThread)
	if err == nil {
		s.lender = lender{c.tid(), caller}
	} else if errors.Is(err, unix.EINVAL) {
		// Before Linux 6.9, only a whole process has a pidfd.
		status, _ := proctree.ReadStatus(c.tid())
		pid, _ := status.Number("Tgid", 10)
		caller, err = unix.PidfdOpen(int(pid), 0)
		defer closeFD(caller)
	}
	if err != nil {
		return -1, err
	}
	if !c.stillWaiting() {
		s.lender.forget()
		return -1, unix.ESRCH
	}
	return unix.PidfdGetfd(caller, fd, 0)
}

// A borrowedSocket is our descriptor for one of the command's sockets.
type borrowedSocket struct {
	fd           int
	id           fileID
	family, kind int
}

func (b borrowedSocket) close() { closeFD(b.fd) }

func (b borrowedSocket) blocks() bool {
	flags, _ := unix.FcntlInt(uintptr(b.fd), unix.F_GETFL, 0)
	return flags&unix.O_NONBLOCK == 0
}

func (s *Supervisor) borrowSocket(c *call, fd int) (b borrowedSocket, err error) {
	if canBorrow() {
		b.fd, err = s.borrow(c, fd)
	} else {
		b.fd, err = s.keptSocket(c, fd)
	}
	if err != nil {
		return b, err
	}
	if b.family, err = unix.GetsockoptInt(b.fd, unix.SOL_SOCKET, unix.SO_DOMAIN); err != nil {
		b.close()
		return b, err
	}
	b.kind, _ = unix.GetsockoptInt(b.fd, unix.SOL_SOCKET, unix.SO_TYPE)
	b.id, _ = identifyFD(b.fd)
	return b, nil
}

func (s *Supervisor) wasInheritedSocket(b borrowedSocket) bool {
	for _, file := range s.inherited {
		if file.id == b.id {
			return true
		}
	}
	return false
}

func duplicate(fd int) (int, error) { return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0) }

func (k *sockets) close() {
	for _, fd := range k.kept {
		closeFD(fd)
	}
	k.unixNames.close()
}
