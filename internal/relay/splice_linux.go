package relay

import (
	"errors"
	"net"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// splice moves bytes through a pipe. The standard library does too, but keeps
// the pipe while it waits: thousands of idle tunnels would use up the process's
// descriptors and the user's pipe memory. If handled is false, the caller must
// copy the rest.
func splice(dst, src net.Conn, limit int64) (moved int64, handled bool, err error) {
	to, from := rawSocket(dst), rawSocket(src)
	if to == nil || from == nil {
		return 0, false, nil
	}
	t := transfer{left: limit}
	fill, drain := t.fill, t.drain
	for t.left > 0 {
		if err := from.Read(fill); err != nil {
			return moved, true, err
		}
		if t.pipe == nil {
			return moved, false, nil
		}
		filled := t.held
		if filled > 0 {
			if err := to.Write(drain); err != nil {
				t.err = err
			}
		}
		moved += filled - t.held
		t.release()
		if filled == 0 || t.err != nil {
			break
		}
	}
	return moved, true, t.err
}

func rawSocket(conn net.Conn) syscall.RawConn {
	var raw syscall.RawConn
	switch socket := conn.(type) {
	case *net.TCPConn:
		raw, _ = socket.SyscallConn()
	case *net.UnixConn:
		raw, _ = socket.SyscallConn()
	}
	return raw
}

// A transfer has a pipe only while bytes are in it.
type transfer struct {
	pipe *pipe
	held int64
	left int64
	err  error
}

func (t *transfer) fill(socket uintptr) (done bool) {
	if t.pipe = takePipe(); t.pipe == nil {
		return true
	}
	n, err := spliceOnce(int(socket), t.pipe.write, min(t.left, pipeSize))
	if errors.Is(err, unix.EAGAIN) {
		t.release()
		return false
	}
	t.held, t.left, t.err = n, t.left-n, os.NewSyscallError("splice", err)
	return true
}

func (t *transfer) drain(socket uintptr) (done bool) {
	for t.held > 0 && t.err == nil {
		n, err := spliceOnce(t.pipe.read, int(socket), t.held)
		if errors.Is(err, unix.EAGAIN) {
			return false
		}
		t.held, t.err = t.held-n, os.NewSyscallError("splice", err)
	}
	return true
}

func (t *transfer) release() {
	if t.held > 0 || !keepPipe(t.pipe) {
		_ = unix.Close(t.pipe.read)
		_ = unix.Close(t.pipe.write)
	}
	t.pipe = nil
}

func spliceOnce(from, to int, size int64) (int64, error) {
	for {
		n, err := unix.Splice(from, nil, to, nil, int(size), unix.SPLICE_F_NONBLOCK|unix.SPLICE_F_MOVE)
		if !errors.Is(err, unix.EINTR) {
			return max(n, 0), err
		}
	}
}

const (
	pipeSize      = 1 << 20
	maxSparePipes = 8
)

type pipe struct{ read, write int }

var spare struct {
	sync.Mutex
	pipes []*pipe
}

// takePipe returns an empty pipe, or nil if there is none to be had.
func takePipe() *pipe {
	spare.Lock()
	if last := len(spare.pipes) - 1; last >= 0 {
		p := spare.pipes[last]
		spare.pipes = spare.pipes[:last]
		spare.Unlock()
		return p
	}
	spare.Unlock()
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC|unix.O_NONBLOCK) != nil {
		return nil
	}
	// A smaller pipe is only slower.
	_, _ = unix.FcntlInt(uintptr(ends[0]), unix.F_SETPIPE_SZ, pipeSize)
	return &pipe{read: ends[0], write: ends[1]}
}

func keepPipe(p *pipe) bool {
	spare.Lock()
	defer spare.Unlock()
	if len(spare.pipes) == maxSparePipes {
		return false
	}
	spare.pipes = append(spare.pipes, p)
	return true
}
