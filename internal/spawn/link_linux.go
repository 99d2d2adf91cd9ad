package spawn

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/keeper"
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
	steps     []*Step
}

// NewLink takes over the sockets that lead to a keeper.
func NewLink(sockets keeper.Sockets) *Link {
	return &Link{control: sockets.Control, factory: sockets.Factory}
}

// SetUp sends the keeper its plan.
func (l *Link) SetUp(plan *Plan) error {
	var becomeKeeper, becomeCommand Script
	plan.becomeKeeper(&becomeKeeper)
	if err := plan.becomeCommand(&becomeCommand); err != nil {
		return err
	}
	var program []byte
	program, l.steps = encode(plan.Setup, becomeKeeper, becomeCommand)
	file, err := unix.MemfdCreate("jail-program", unix.MFD_CLOEXEC)
	if err != nil {
		return os.NewSyscallError("memfd_create", err)
	}
	defer unix.Close(file)
	if n, err := unix.Write(file, program); n != len(program) {
		return os.NewSyscallError("write the keeper's program", cmp.Or(err, error(unix.ENOSPC)))
	}
	for fds := range slices.Chunk(append([]int{file}, plan.descriptors()...), keeper.MaxDescriptors) {
		err := unix.Sendmsg(l.control, BytesOf(&keeper.Message{Kind: keeper.RequestKeep}), unix.UnixRights(fds...), nil, unix.MSG_NOSIGNAL)
		if err != nil && !errors.Is(err, unix.EPIPE) && !errors.Is(err, unix.ECONNRESET) {
			return os.NewSyscallError(purposeDescriptors, err)
		}
	}
	l.tell(keeper.Message{Kind: keeper.RequestSetUp, A: int32(len(program))})
	return nil
}

// tell needs no error: if the keeper has failed, its next event says why.
func (l *Link) tell(request keeper.Message) { _ = l.send(&l.control, request) }

// Keeper identifies the keeper's process.
type Keeper struct {
	// PID is its pid for the parent, and InnerPID for the run.
	PID, InnerPID int
}

// Ready waits until the keeper's set-up is done.
func (l *Link) Ready() (Keeper, error) {
	event, err := l.receive(&l.control)
	return Keeper{event.sender, int(event.A)}, err
}

// Start tells the keeper to fork the command's process as soon as it is ready.
func (l *Link) Start() { l.tell(keeper.Message{Kind: keeper.RequestStart}) }

// Exec follows Start, and lets that process go on to the exec.
func (l *Link) Exec() { l.tell(keeper.Message{Kind: keeper.RequestExec}) }

// Started waits for the exec. It returns the seccomp listener, or -1.
func (l *Link) Started() (listener int, err error) {
	event, err := l.receive(&l.control)
	if listener = event.fd; err == nil && event.Kind == keeper.EventListener {
		if _, err = l.receive(&l.control); err == nil && listener < 0 {
			err = &StepError{"take the seccomp listener", unix.EMFILE}
		}
	}
	if err != nil && listener >= 0 {
		_ = unix.Close(listener)
	}
	return listener, err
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
	return Change{syscall.WaitStatus(event.A), event.B != 0}, err
}

// Drained waits for the keeper, and all else of the run, to end. A negative
// time is no limit.
func (l *Link) Drained(milliseconds int) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(l.control), Events: unix.POLLRDHUP}}, milliseconds)
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}

// Signal sends a signal to the command.
func (l *Link) Signal(signal syscall.Signal) error {
	return l.send(&l.control, keeper.Message{Kind: keeper.RequestSignal, A: int32(signal)})
}

// Relay is like Signal, unless the signal went to the whole process group.
func (l *Link) Relay(signal syscall.Signal) error {
	return l.send(&l.control, keeper.Message{Kind: keeper.RequestRelay, A: int32(signal)})
}

// Socket makes a socket in the run's network namespace.
func (l *Link) Socket(family, kind, protocol int) (int, error) {
	l.factoryMu.Lock()
	defer l.factoryMu.Unlock()
	if err := l.send(&l.factory, keeper.Message{Kind: keeper.RequestSocket, A: int32(family), B: int32(kind), C: int32(protocol)}); err != nil {
		return -1, err
	}
	event, err := l.receive(&l.factory)
	switch {
	case err != nil:
		return -1, err
	case event.A != 0:
		return -1, syscall.Errno(event.A)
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
	keeper.Sockets{Control: l.control, Factory: l.factory}.Close()
	l.control, l.factory = -1, -1
}

func (l *Link) send(socket *int, m keeper.Message) error {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if err := unix.Send(*socket, BytesOf(&m), unix.MSG_NOSIGNAL); err != nil {
		return os.ErrProcessDone
	}
	return nil
}

type received struct {
	keeper.Message
	fd, sender int
}

func (l *Link) receive(socket *int) (received, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	event := received{fd: -1}
	ancillary := make([]byte, unix.CmsgSpace(4)+unix.CmsgSpace(unix.SizeofUcred))
	for {
		n, ancillarySize, _, _, err := unix.Recvmsg(*socket, BytesOf(&event.Message), ancillary, unix.MSG_CMSG_CLOEXEC)
		switch {
		// A keeper that left a request unread causes one reset, ahead of its last words.
		case errors.Is(err, unix.EINTR), errors.Is(err, unix.ECONNRESET):
			continue
		case err != nil:
			return event, fmt.Errorf("%w: %w", ErrKeeperGone, err)
		case n == 0:
			return event, ErrKeeperGone
		case event.Kind == keeper.EventFailed:
			return event, l.failure(event.Message)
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
