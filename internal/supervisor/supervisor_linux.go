package supervisor

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/loopback"
	"github.com/jail-sandbox/jail/internal/protect"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/spawn"
)

// Tier says what the kernel holds by itself, and so what is left to hold here.
type Tier struct {
	Namespaces bool
	// LandlockABI is 0 where there is no Landlock.
	LandlockABI int
	// HoldsReads makes the supervisor perform every open, where no Landlock
	// rule can express what is unreadable.
	HoldsReads bool
	// PrivateDirs are the mounts that show the run something other than the host's files.
	PrivateDirs []string
}

// The Landlock ABIs that brought each right.
const (
	ABIRefer       = 2
	ABITruncate    = 3
	ABITCP         = 4
	ABIDeviceIoctl = 5
	ABIScopes      = 6
	ABIUnixSockets = 9
	ABIUDP         = 10
)

// A Supervisor serves one run.
type Supervisor struct {
	Tier
	spec     *sandbox.Spec
	loopback *loopback.Loopback
	keeper   spawn.Keeper
	listener int
	// stop wakes a poll. A wait for a call can't be woken, and sees stopped after it.
	stop    int
	stopped atomic.Bool

	// ctx ends with the run, and with it every call that is still waiting.
	ctx     context.Context
	cancel  context.CancelFunc
	waiting sync.WaitGroup

	judge       *protect.Judge
	view        view
	inherited   []inheritedFile
	umasks      umasks
	staged      map[fileID]*stagedFile
	sockets     sockets
	lender      lender
	ipc         map[ipcObject]struct{}
	interrupted map[int]lostReply
}

// New takes over the listener. It must be called while spec.Files are open.
func New(spec *sandbox.Spec, tier Tier, judge *protect.Judge, network *loopback.Loopback, keeper spawn.Keeper, listener int) (*Supervisor, error) {
	stop, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		closeFD(listener)
		return nil, os.NewSyscallError("eventfd", err)
	}
	s := &Supervisor{
		Tier: tier, spec: spec, loopback: network, keeper: keeper, listener: listener, stop: stop,
		judge:     judge,
		inherited: identify(spec.Files),
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s, nil
}

// Serve answers calls until Stop. Its thread must have its signals blocked, and
// no capability that the command lacks.
func (s *Supervisor) Serve() {
	// Linux 6.6 and later can switch to this thread and back on one CPU.
	_ = unix.IoctlSetInt(s.listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	polls := []unix.PollFd{{Fd: int32(s.listener), Events: unix.POLLIN}, {Fd: int32(s.stop), Events: unix.POLLIN}}
	c := &call{listener: s.listener}
	for {
		for s.isRecentKernel() && !s.stopped.Load() && c.receive() {
			s.answer(c)
		}
		_, err := unix.Ppoll(polls, nil, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil || polls[1].Revents != 0:
			return
		case polls[0].Revents&unix.POLLIN == 0:
			return // No process is left under the filter.
		case c.receive():
			s.answer(c)
		}
	}
}

// isRecentKernel reports Linux 6.12 or later, where a thread has a pidfd, and
// the wait for a call ends by itself with the run.
func (s *Supervisor) isRecentKernel() bool { return s.LandlockABI >= ABIScopes }

// Stop makes Serve return, at the latest after the next call or the last process.
func (s *Supervisor) Stop() {
	s.stopped.Store(true)
	_, _ = unix.Write(s.stop, []byte{1, 0, 0, 0, 0, 0, 0, 0})
}

// Close releases everything, after Serve has returned and the run has ended.
func (s *Supervisor) Close() {
	s.cancel()
	s.waiting.Wait()
	s.judge.Close()
	s.sockets.close()
	s.view.close()
	s.lender.forget()
	s.removeIPCObjects()
	for _, file := range s.staged {
		file.close()
	}
	for _, lost := range s.interrupted {
		lost.reply.discard()
	}
	closeFD(s.listener)
	closeFD(s.stop)
}

func (s *Supervisor) report(kind sandbox.Kind, target, rule, fix string) {
	s.spec.Observer.Denied(sandbox.Denial{Kind: kind, Target: target, Rule: rule, Fix: fix})
}

func closeFD(fd int) {
	if fd >= 0 {
		_ = unix.Close(fd)
	}
}
