package spawn

import (
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/seccomp"
)

// child is all the memory that the forked processes use.
type child struct {
	descriptors, setup, becomeKeeper, becomeCommand, release Script

	namespaces uintptr
	hasReaper  bool
	supervised bool

	control, factory, listener uintptr
	command                    uintptr
	commandEnded               bool

	request, event message
	iovec          unix.Iovec
	header         unix.Msghdr
	rights         struct {
		unix.Cmsghdr
		fd int32
	}
	polls      [3]unix.PollFd
	status     syscall.WaitStatus
	signals    signalSet
	action     signalAction
	signalInfo [128]byte
	noWait     unix.Timespec

	procPath []byte
	entries  []byte
}

// Fork starts the keeper, or the reaper above it, and returns its pid. The
// calling thread must be locked, have its signals blocked, and outlive the run;
// see [OnOwnThread].
func Fork(plan *Plan, ends Ends) (int, error) {
	c := &child{
		setup:      plan.Setup,
		namespaces: plan.Namespaces,
		hasReaper:  plan.Reaper,
		supervised: plan.Filter&seccomp.Supervised != 0,
		control:    uintptr(ends.Control),
		factory:    uintptr(plan.fd(factoryOffset)),
		listener:   uintptr(plan.fd(listenerOffset)),
	}
	plan.arrangeDescriptors(&c.descriptors, ends)
	plan.becomeKeeper(&c.becomeKeeper)
	if err := plan.becomeCommand(&c.becomeCommand); err != nil {
		return 0, err
	}
	plan.releaseDescriptors(&c.release)
	c.prepareMessages()
	if plan.Reaper {
		c.procPath, c.entries = []byte("/proc\x00"), make([]byte, 4096)
	}

	pid, errno := c.fork(uintptr(plan.fd(controlOffset)))
	runtime.KeepAlive(c)
	switch {
	case errno == 0:
		return int(pid), nil
	case plan.Namespaces != 0:
		return 0, &StepError{PurposeNamespaces, errno}
	default:
		return 0, &StepError{"start a process", errno}
	}
}

func (c *child) prepareMessages() {
	c.iovec.Base = (*byte)(unsafe.Pointer(&c.event))
	c.iovec.SetLen(int(messageSize))
	c.header.Iov = &c.iovec
	c.header.SetIovlen(1)
	c.header.Control = (*byte)(unsafe.Pointer(&c.rights))
	c.rights.Level, c.rights.Type = unix.SOL_SOCKET, unix.SCM_RIGHTS
	c.rights.SetLen(unix.CmsgLen(4))
}

// fork returns only in the parent. Its own stack check, made before the clone,
// leaves the room that the nosplit functions below it need.
//
//go:norace
//go:noinline
func (c *child) fork(arrangedControl uintptr) (uintptr, syscall.Errno) {
	pid, errno := call(unix.SYS_CLONE, c.namespaces|uintptr(unix.SIGCHLD), 0, 0, 0)
	if errno != 0 || pid != 0 {
		return pid, errno
	}
	c.run(&c.descriptors)
	c.control = arrangedControl
	c.resetSignalHandlers()
	if c.hasReaper {
		c.splitOffReaper()
	}
	c.run(&c.setup)
	c.keep()
	return 0, 0
}

// run ends the process if a step fails.
//
//go:nosplit
//go:norace
func (c *child) run(script *Script) {
	for _, step := range script.steps {
		if errno := step.run(); errno != 0 {
			c.fail(step.purpose, errno)
		}
	}
}

//go:nosplit
//go:norace
func (c *child) fail(purpose string, errno syscall.Errno) {
	c.event.purposeLength = int32(min(len(purpose), len(c.event.purpose)))
	for i := range c.event.purposeLength {
		c.event.purpose[i] = purpose[i]
	}
	c.send(c.control, eventFailed, int32(errno), 0, -1)
	exit()
}

// send passes fd along unless it is negative.
//
//go:nosplit
//go:norace
func (c *child) send(socket uintptr, kind messageKind, a, b, fd int32) {
	c.event.kind, c.event.a, c.event.b = kind, a, b
	c.rights.fd, c.header.Controllen = fd, 0
	if fd >= 0 {
		c.header.Controllen = c.rights.Len
	}
	do(unix.SYS_SENDMSG, socket, uintptr(unsafe.Pointer(&c.header)), unix.MSG_NOSIGNAL, 0)
}

//go:nosplit
//go:norace
func call(trap, a, b, c, d uintptr) (uintptr, syscall.Errno) {
	result, _, errno := syscall.RawSyscall6(trap, a, b, c, d, 0, 0)
	return result, errno
}

// do makes a call whose failure leaves nothing to be done.
//
//go:nosplit
//go:norace
func do(trap, a, b, c, d uintptr) { _, _, _ = syscall.RawSyscall6(trap, a, b, c, d, 0, 0) }

//go:nosplit
//go:norace
func exit() {
	for {
		do(unix.SYS_EXIT_GROUP, 0, 0, 0, 0)
	}
}
