package supervisor

import (
	"context"
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A reply is the outcome of a call.
type reply struct {
	kind replyKind
	err  error
	// value is the result, or our descriptor for replyFile.
	value       int
	closeOnExec bool
	// executable says that the command must not resume while we still have the
	// file open for writing, or its exec would fail with ETXTBSY.
	executable bool
}

type replyKind uint8

const (
	replyResult replyKind = iota
	replyProceed
	replyFile
	replyLater
)

// proceed leaves the call to the kernel. See the package comment for when that is safe.
var proceed = reply{kind: replyProceed}

// outcome is success for a nil error.
func outcome(err error) reply { return reply{err: err} }

func result(value int, err error) reply { return reply{value: value, err: err} }

// giveFile hands over fd, and closes it.
func giveFile(fd int, err error, closeOnExec bool) reply {
	if err != nil {
		return outcome(err)
	}
	return reply{kind: replyFile, value: fd, closeOnExec: closeOnExec}
}

func (r reply) discard() {
	if r.kind == replyFile {
		closeFD(r.value)
	}
}

// A lostReply was ready when a signal took its caller away. Before Linux 5.19
// the call then restarts, and must not be performed twice.
type lostReply struct {
	invocation
	reply reply
}

func (s *Supervisor) answer(c *call) {
	asked := c.invocation
	lost, restarted := s.interrupted[c.tid()]
	r := lost.reply
	if restarted && lost.invocation == asked {
		delete(s.interrupted, c.tid())
	} else {
		r = s.dispatch(c)
	}
	if c.send(r, true) {
		return
	}
	if s.LandlockABI >= ABIRefer || restarted || r.kind == replyProceed {
		r.discard()
		return
	}
	if s.interrupted == nil {
		s.interrupted = map[int]lostReply{}
	}
	s.interrupted[c.tid()] = lostReply{asked, r}
}

// send reports whether r is disposed of. A descriptor can go in the same step
// as the result only from a thread that no signal can interrupt.
func (c *call) send(r reply, signalsBlocked bool) bool {
	switch r.kind {
	case replyLater:
		return true
	case replyProceed:
		return c.respond(0, nil, unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE)
	case replyFile:
		return c.sendFile(r, signalsBlocked && !r.executable)
	default:
		return c.respond(r.value, r.err, 0)
	}
}

func (c *call) sendFile(r reply, oneStep bool) bool {
	if oneStep {
		// Linux 5.13 lacks the flag, and any other failure will come again.
		if _, err := c.addFile(r.value, unix.SECCOMP_ADDFD_FLAG_SEND, 0, r.closeOnExec); err == nil {
			r.discard()
			return true
		}
	}
	theirs, err := c.addFile(r.value, 0, 0, r.closeOnExec)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH) {
		return false
	}
	r.discard()
	c.respond(theirs, err, 0)
	return true
}

func (c *call) addFile(ours int, flags uint32, number int, closeOnExec bool) (int, error) {
	request := struct {
		id                               uint64
		flags, source, number, openFlags uint32
	}{id: c.id, flags: flags, source: uint32(ours), number: uint32(number)}
	if closeOnExec {
		request.openFlags = unix.O_CLOEXEC
	}
	return ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
}

func (c *call) respond(value int, failure error, flags uint32) bool {
	response := struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}{id: c.id, value: int64(value), flags: flags}
	if failure != nil {
		errno, ok := errors.AsType[unix.Errno](failure)
		if !ok {
			errno = unix.EIO
		}
		response.value, response.errno = 0, -int32(errno)
	}
	_, err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response))
	return err == nil
}

// watchInterval is how soon a waiting call notices its caller's death or signal.
const watchInterval = 50 * time.Millisecond

// later finishes a judged call on another thread, because it may block. The
// context ends when the caller or the run does, or when giveUp, if set, returns
// an error, which becomes its cause.
func (s *Supervisor) later(c *call, giveUp func(*call) error, work func(context.Context) reply) reply {
	waiting := &call{notification: c.notification, listener: c.listener}
	ctx, cancel := context.WithCancelCause(s.ctx)
	s.waiting.Go(func() {
		defer cancel(nil)
		if r := work(ctx); !waiting.send(r, false) {
			r.discard()
		}
	})
	s.waiting.Go(func() {
		ticker := time.NewTicker(watchInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			if !waiting.stillWaiting() {
				cancel(unix.ESRCH)
			} else if giveUp != nil {
				if err := giveUp(waiting); err != nil {
					cancel(err)
				}
			}
		}
	})
	return reply{kind: replyLater}
}
