package supervisor

import (
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/proctree"
)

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
