package keeper

import (
	"runtime"
	"syscall"
	"unsafe"
)

// Mode says where a keeper lives.
type Mode uint8

// The modes.
const (
	// OwnNamespaces makes user, pid, mount, network and IPC namespaces.
	OwnNamespaces Mode = iota
	// UnderReaper stays in the caller's namespaces.
	UnderReaper
	// GivenNamespaces is for a caller that is pid 1 of a run's namespace.
	GivenNamespaces
)

// child is all the memory that the forked processes use, but for the program.
type child struct {
	mode             Mode
	control, factory uintptr
	program          uintptr
	command          uintptr
	commandEnded     bool

	message Message
	iovec   syscall.Iovec
	packet  syscall.Msghdr
	rights  struct {
		syscall.Cmsghdr
		fds [MaxDescriptors]int32
	}
	polls      [3]pollFD
	status     syscall.WaitStatus
	signals    signalSet
	action     signalAction
	signalInfo [128]byte
	noWait     syscall.Timespec
	entries    [4096]byte
}

// Fork starts a keeper on two sockets, and returns its pid or that of the reaper
// above it. The calling thread must be locked, and outlive the run.
func Fork(mode Mode, theirs Sockets) (int, error) {
	c := &child{mode: mode, control: uintptr(theirs.Control), factory: uintptr(theirs.Factory)}
	c.iovec.Base = (*byte)(unsafe.Pointer(&c.message))
	c.iovec.SetLen(int(MessageSize))
	c.packet.Iov = &c.iovec
	c.packet.Iovlen = 1
	c.packet.Control = (*byte)(unsafe.Pointer(&c.rights))
	pid, errno := c.fork()
	runtime.KeepAlive(c)
	if errno != 0 {
		return 0, errno
	}
	return int(pid), nil
}

// fork returns only in the parent. Its own stack check, made before the clone,
// leaves a fixed room for the nosplit functions below it. The keeper's loop is
// here so that their chains stay short, even without the optimiser.
//
//go:norace
//go:noinline
func (c *child) fork() (uintptr, syscall.Errno) {
	flags := uintptr(syscall.SIGCHLD)
	if c.mode == OwnNamespaces {
		flags |= syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID
	}
	c.signals = ^signalSet(0)
	mask := uintptr(unsafe.Pointer(&c.signals))
	do(syscall.SYS_RT_SIGPROCMASK, setSignalMask, mask, mask, signalSetSize)
	pid, errno := call(syscall.SYS_CLONE, flags, 0, 0, 0)
	if errno != 0 || pid != 0 {
		do(syscall.SYS_RT_SIGPROCMASK, setSignalMask, mask, 0, signalSetSize)
		return pid, errno
	}
	c.settle()
	if c.mode == UnderReaper && c.splitOffReaper() {
		c.sweep()
	}
	c.watchForExits()
	for {
		socket, isRequest := c.await()
		switch {
		case !isRequest:
			c.collect()
		case !c.receive(socket):
			if c.mode == UnderReaper {
				c.sweep() // The reaper may be dead too.
			}
			exit()
		case c.packet.Flags&syscall.MSG_CTRUNC != 0:
			c.fail(TaskDescriptors, syscall.EMFILE)
		case c.message.Kind == RequestSetUp:
			c.load(uintptr(c.message.A))
			c.run(0, c.header().Keeper)
			self, _ := call(syscall.SYS_GETPID, 0, 0, 0, 0)
			c.send(ControlFD, EventReady, int32(self), 0, -1)
		case c.message.Kind == RequestStart:
			c.run(c.header().Keeper, c.header().Command)
			if c.splitOffCommand() {
				c.run(c.header().Command, c.header().End)
				exit()
			}
		default:
			c.obey(socket)
		}
	}
}

// settle does what needs no program, while jail is still writing it.
//
//go:nosplit
//go:norace
func (c *child) settle() {
	if c.factory == ControlFD {
		c.factory, _ = call(syscall.SYS_DUP, c.factory, 0, 0, 0)
	}
	do(syscall.SYS_DUP3, c.control, ControlFD, 0, 0)
	do(syscall.SYS_DUP3, c.factory, FactoryFD, 0, 0)
	c.control = ControlFD
	if _, errno := call(sysCloseRange, exitsFD, ^uintptr(0), 0, 0); errno != 0 {
		c.fail(TaskDescriptors, errno)
	}
	c.resetSignalHandlers()
	if c.mode == OwnNamespaces {
		do(syscall.SYS_PRCTL, syscall.PR_SET_PDEATHSIG, uintptr(syscall.SIGKILL), 0, 0)
		// These are the slow ones, which the parent need not wait for.
		if _, errno := call(syscall.SYS_UNSHARE, syscall.CLONE_NEWNS|syscall.CLONE_NEWNET|syscall.CLONE_NEWIPC, 0, 0, 0); errno != 0 {
			c.fail(TaskNamespaces, errno)
		}
	}
}

//go:nosplit
//go:norace
func (c *child) fail(what int32, errno syscall.Errno) {
	c.send(c.control, EventFailed, int32(errno), what, -1)
	exit()
}

// send passes fd along unless it is negative.
//
//go:nosplit
//go:norace
func (c *child) send(socket uintptr, kind Kind, a, b, fd int32) {
	c.message = Message{Kind: kind, A: a, B: b}
	c.rights.Level, c.rights.Type, c.rights.Len = syscall.SOL_SOCKET, syscall.SCM_RIGHTS, syscall.SizeofCmsghdr+4
	c.rights.fds[0], c.packet.Controllen = fd, 0
	if fd >= 0 {
		c.packet.Controllen = c.rights.Len
	}
	do(syscall.SYS_SENDMSG, socket, uintptr(unsafe.Pointer(&c.packet)), syscall.MSG_NOSIGNAL, 0)
}

// receive reports false if jail has hung up.
//
//go:nosplit
//go:norace
func (c *child) receive(socket uintptr) bool {
	c.packet.Controllen = syscall.SizeofCmsghdr + 4*MaxDescriptors
	n, _ := call(syscall.SYS_RECVMSG, socket, uintptr(unsafe.Pointer(&c.packet)), 0, 0)
	return n == MessageSize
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
		do(syscall.SYS_EXIT_GROUP, 0, 0, 0, 0)
	}
}
