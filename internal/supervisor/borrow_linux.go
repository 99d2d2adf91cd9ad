package supervisor

import (
	"errors"
	"os"
	"strconv"
	"sync"
	"unsafe"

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

func (s *Supervisor) keptSocket(c *call, fd int) (int, error) {
	var stat unix.Stat_t
	if fd < 0 || unix.Fstatat(s.view.hostProc, c.descriptorPath(fd), &stat, 0) != nil {
		return -1, unix.EBADF
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return -1, unix.ENOTSOCK
	}
	s.sockets.mu.Lock()
	defer s.sockets.mu.Unlock()
	kept, ok := s.sockets.kept[idOf(&stat)]
	if !ok {
		return -1, unix.EISCONN // That is when we let go of one.
	}
	return duplicate(kept)
}

func duplicate(fd int) (int, error) { return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0) }

func (s *Supervisor) keepSocket(fd int) {
	const fewest = 64
	k := &s.sockets
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.kept) >= k.sweepAt+fewest {
		s.sweepSockets()
		k.sweepAt = 2 * len(k.kept)
	}
	id, _ := identifyFD(fd)
	if kept, err := duplicate(fd); err == nil {
		if k.kept == nil {
			k.kept = map[fileID]int{}
		}
		k.kept[id] = kept
	}
}

// releaseBoundSockets frees the addresses that only our copies still hold, as
// after a program has bound port 0 to find a free one.
func (s *Supervisor) releaseBoundSockets(c *call) {
	s.sockets.mu.Lock()
	defer s.sockets.mu.Unlock()
	if len(s.sockets.kept) == 0 {
		return
	}
	binding, _ := s.identifyTheirs(c, c.int(0))
	for id, fd := range s.sockets.kept {
		if id != binding && isBound(fd) {
			s.sweepSockets()
			return
		}
	}
}

func isBound(fd int) bool {
	address, _ := unix.Getsockname(fd)
	switch a := address.(type) {
	case *unix.SockaddrInet4:
		return a.Port != 0
	case *unix.SockaddrInet6:
		return a.Port != 0
	case *unix.SockaddrUnix:
		return len(a.Name) > 1
	}
	return false
}

// sweepSockets closes our copies of the sockets that the run has closed.
func (s *Supervisor) sweepSockets() {
	open := map[fileID]bool{}
	for _, member := range proctree.Below(s.keeper.PID) {
		dir := "/proc/" + strconv.Itoa(member.PID) + "/fd/"
		for _, fd := range proctree.Numbers(dir) {
			var stat unix.Stat_t
			if unix.Stat(dir+strconv.Itoa(fd), &stat) == nil {
				open[idOf(&stat)] = true
			}
		}
	}
	for id, fd := range s.sockets.kept {
		if !open[id] {
			closeFD(fd)
			delete(s.sockets.kept, id)
		}
	}
}

// release lets the command's close be the socket's end.
func (k *sockets) release(id fileID) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if fd, ok := k.kept[id]; ok {
		closeFD(fd)
		delete(k.kept, id)
	}
}

func (k *sockets) close() {
	for _, fd := range k.kept {
		closeFD(fd)
	}
	k.unixNames.close()
}

// apply passes our copy of an address to bind or connect.
func (a sockaddr) apply(trap uintptr, fd int) error {
	if _, _, errno := unix.Syscall(trap, uintptr(fd), uintptr(unsafe.Pointer(&a[0])), uintptr(len(a))); errno != 0 {
		return errno
	}
	return nil
}
