package spawn

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ErrKeeperGone means that the keeper ended without a word.
var ErrKeeperGone = errors.New("the sandbox's first process was killed")

// A Link is the parent's connection to the keeper. When it closes, even by the
// parent's death, the run ends.
type Link struct {
	// mu keeps Close from freeing a descriptor number that is in use.
	mu      sync.RWMutex
	control int
	// factory carries requests that wait for an answer, one at a time.
	factory   int
	factoryMu sync.Mutex
}

// Ends are the keeper's descriptors of a [Link].
type Ends struct{ Control, Factory int }

// Close closes the parent's copies, once the keeper has its own.
func (e Ends) Close() {
	_ = unix.Close(e.Control)
	_ = unix.Close(e.Factory)
}

// NewLink makes both sides of a link.
func NewLink() (*Link, Ends, error) {
	const kind = unix.SOCK_SEQPACKET | unix.SOCK_CLOEXEC
	control, err := unix.Socketpair(unix.AF_UNIX, kind, 0)
	if err != nil {
		return nil, Ends{}, os.NewSyscallError("socketpair", err)
	}
	factory, err := unix.Socketpair(unix.AF_UNIX, kind, 0)
	if err != nil {
		Ends{control[0], control[1]}.Close()
		return nil, Ends{}, os.NewSyscallError("socketpair", err)
	}
	link, ends := &Link{control: control[0], factory: factory[0]}, Ends{control[1], factory[1]}
	// The kernel then says who the keeper is, across pid namespaces.
	if err := unix.SetsockoptInt(link.control, unix.SOL_SOCKET, unix.SO_PASSCRED, 1); err != nil {
		link.Close()
		ends.Close()
		return nil, Ends{}, os.NewSyscallError("setsockopt", err)
	}
	return link, ends, nil
}

// Keeper identifies the keeper's process.
type Keeper struct {
	// PID is its pid for the parent, and InnerPID for the run.
	PID, InnerPID int
}

// IDsMapped releases a keeper held by [Plan.AwaitIDMaps].
func (l *Link) IDsMapped() error { return l.send(&l.factory, message{}) }

// Ready waits until the keeper's set-up is done.
func (l *Link) Ready() (Keeper, error) {
	event, err := l.receive(&l.control)
	return Keeper{event.sender, int(event.a)}, err
}

// Start tells the keeper to run the command as soon as it is ready.
func (l *Link) Start() {
	// If the keeper has failed, its next event says why.
	_ = l.send(&l.control, message{kind: requestStart})
}

// Started waits for the exec. It returns the seccomp listener, or -1.
func (l *Link) Started() (int, error) {
	event, err := l.receive(&l.control)
	return event.fd, err
}

// A Change is a stop or the end of the command.
type Change struct {
	Status syscall.WaitStatus
	// OthersRemain says that the command left processes behind.
	OthersRemain bool
}

// Next waits for the command's next change.
func (l *Link) Next() (Change, error) {
	event, err := l.receive(&l.control)
	return Change{syscall.WaitStatus(event.a), event.b != 0}, err
}

// Drained waits, after the command's end, for the rest of the run to end too.
func (l *Link) Drained(milliseconds int) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(l.control), Events: unix.POLLIN}}, milliseconds)
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}

// Signal sends a signal to the command.
func (l *Link) Signal(signal syscall.Signal) error {
	return l.send(&l.control, message{kind: requestSignal, a: int32(signal)})
}

// Relay is like Signal, unless the signal went to the whole process group.
func (l *Link) Relay(signal syscall.Signal) error {
	return l.send(&l.control, message{kind: requestRelay, a: int32(signal)})
}

// Socket makes a socket in the run's network namespace.
func (l *Link) Socket(family, kind, protocol int) (int, error) {
	l.factoryMu.Lock()
	defer l.factoryMu.Unlock()
	if err := l.send(&l.factory, message{kind: requestSocket, a: int32(family), b: int32(kind), c: int32(protocol)}); err != nil {
		return -1, err
	}
	event, err := l.receive(&l.factory)
	switch {
	case err != nil:
		return -1, err
	case event.a != 0:
		return -1, syscall.Errno(event.a)
	case event.fd < 0:
		return -1, unix.EMFILE
	}
	return event.fd, nil
}

// HangUp makes the keeper, or the reaper, end the run.
func (l *Link) HangUp() {
	l.mu.RLock()
	defer l.mu.RUnlock()
	_ = unix.Shutdown(l.control, unix.SHUT_WR)
}

// Close releases the link, once the keeper has ended or been told to.
func (l *Link) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	Ends{l.control, l.factory}.Close()
	l.control, l.factory = -1, -1
}

func (m *message) bytes() []byte { return (*[messageSize]byte)(unsafe.Pointer(m))[:] }

func (l *Link) send(socket *int, m message) error {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if err := unix.Send(*socket, m.bytes(), unix.MSG_NOSIGNAL); err != nil {
		return os.ErrProcessDone
	}
	return nil
}

type received struct {
	message
	fd, sender int
}

func (l *Link) receive(socket *int) (received, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	event := received{fd: -1}
	ancillary := make([]byte, unix.CmsgSpace(4)+unix.CmsgSpace(unix.SizeofUcred))
	for {
		n, ancillarySize, _, _, err := unix.Recvmsg(*socket, event.bytes(), ancillary, unix.MSG_CMSG_CLOEXEC)
		switch {
		// A keeper that left a request unread causes one reset, ahead of its last words.
		case errors.Is(err, unix.EINTR), errors.Is(err, unix.ECONNRESET):
			continue
		case err != nil:
			return event, fmt.Errorf("%w: %w", ErrKeeperGone, err)
		case n == 0:
			return event, ErrKeeperGone
		case event.kind == eventFailed:
			return event, &StepError{string(event.purpose[:event.purposeLength]), syscall.Errno(event.a)}
		}
		return event, event.readAncillary(ancillary[:ancillarySize])
	}
}

func (r *received) readAncillary(data []byte) error {
	parts, err := unix.ParseSocketControlMessage(data)
	for i := range parts {
		if fds, err := unix.ParseUnixRights(&parts[i]); err == nil {
			r.fd = fds[0]
		} else if credentials, err := unix.ParseUnixCredentials(&parts[i]); err == nil {
			r.sender = int(credentials.Pid)
		}
	}
	return err
}
