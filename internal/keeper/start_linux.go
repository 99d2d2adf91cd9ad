package keeper

import (
	"sync/atomic"
	"syscall"
)

// Sockets are one side of the link between jail and a keeper.
type Sockets struct{ Control, Factory int }

// Close closes both.
func (s Sockets) Close() {
	_ = syscall.Close(s.Control)
	_ = syscall.Close(s.Factory)
}

// NewSockets makes both sides of a link.
func NewSockets() (ours, theirs Sockets, err error) {
	const kind = syscall.SOCK_SEQPACKET | syscall.SOCK_CLOEXEC
	control, err := syscall.Socketpair(syscall.AF_UNIX, kind, 0)
	if err != nil {
		return ours, theirs, err
	}
	factory, err := syscall.Socketpair(syscall.AF_UNIX, kind, 0)
	if err != nil {
		Sockets{control[0], control[1]}.Close()
		return ours, theirs, err
	}
	ours, theirs = Sockets{control[0], factory[0]}, Sockets{control[1], factory[1]}
	// The kernel then says who the keeper is, across pid namespaces.
	if err = syscall.SetsockoptInt(ours.Control, syscall.SOL_SOCKET, syscall.SO_PASSCRED, 1); err != nil {
		ours.Close()
		theirs.Close()
	}
	return ours, theirs, err
}

// A Child is a process of ours that is a keeper, or leads to one and ends after it.
type Child struct {
	PID int
	Sockets
}

// Discard ends a keeper that has run nothing.
func (c Child) Discard() {
	c.Close()
	_ = syscall.Kill(c.PID, syscall.SIGCONT) // If it is stopped, it can't see that.
	c.Reap()
}

// Reap waits for the child's end.
func (c Child) Reap() {
	for {
		if _, err := syscall.Wait4(c.PID, nil, 0, nil); err != syscall.EINTR {
			return
		}
	}
}

type reserved struct {
	Child
	mode Mode
}

var spare atomic.Pointer[reserved]

// Start returns a keeper: the spare if it fits, or else a new one, as by [Fork].
func Start(mode Mode) (Child, error) {
	if ready := spare.Swap(nil); ready != nil {
		if ready.mode == mode {
			return ready.Child, nil
		}
		ready.Discard()
	}
	ours, theirs, err := NewSockets()
	if err != nil {
		return Child{}, err
	}
	defer theirs.Close()
	pid, err := Fork(mode, theirs)
	if err != nil {
		ours.Close()
	}
	return Child{pid, ours}, err
}

// Reserve starts a spare keeper from the main thread, and reports whether it could.
func Reserve(mode Mode) bool {
	child, err := Start(mode)
	if err == nil {
		spare.Store(&reserved{child, mode})
	}
	return err == nil
}

// DiscardSpare ends the spare, if no run has taken it.
func DiscardSpare() {
	if ready := spare.Swap(nil); ready != nil {
		ready.Discard()
	}
}
