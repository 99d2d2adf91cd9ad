package supervisor

import (
	"context"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/proctree"
)

// openFIFO waits for the other end on a thread of its own.
func (s *Supervisor) openFIFO(c *call, p *place, how opening) reply {
	if err := p.hold(); err != nil {
		return outcome(err)
	}
	fifo := p.fd
	p.fd = -1
	return s.later(c, pendingSignal, func(ctx context.Context) reply {
		defer closeFD(fifo)
		opened := make(chan reply, 1)
		go func() { opened <- how.give(s.view.reopen(fifo, how.flags)) }()
		select {
		case r := <-opened:
			return r
		case <-ctx.Done():
		}
		// Being both ends for a moment is the one way to end our own wait.
		both, _ := s.view.reopen(fifo, unix.O_RDWR|unix.O_NONBLOCK)
		defer closeFD(both)
		select {
		case r := <-opened:
			r.discard()
		case <-time.After(time.Second): // The FIFO's mode forbids the other end.
		}
		return outcome(context.Cause(ctx))
	})
}

// errRestart is the kernel's ERESTARTSYS, which it turns into a restart or
// EINTR on the way to the handler.
const errRestart = unix.Errno(512)

// pendingSignal interrupts a wait for a caller that has a signal to handle.
// The kernel wakes such a caller only to kill it.
func pendingSignal(c *call) error {
	status, err := proctree.ReadStatus(c.tid())
	if err != nil {
		return err
	}
	blocked, _ := status.Number("SigBlk", 16)
	// A question on the terminal stops the run, and must not fail the call that
	// it is about. SIGSTOP has no handler, and takes effect when the call ends.
	blocked |= 1 << (unix.SIGSTOP - 1)
	forThread, _ := status.Number("SigPnd", 16)
	forProcess, _ := status.Number("ShdPnd", 16)
	threads, _ := status.Number("Threads", 10)
	switch {
	case forThread&^blocked != 0, forProcess&^blocked != 0 && threads == 1:
		return errRestart
	case forProcess&^blocked != 0:
		return unix.EINTR // Another thread may be the one that was chosen.
	}
	return nil
}
