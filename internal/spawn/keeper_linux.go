package spawn

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// signalSet is the kernel's sigset_t.
type signalSet uint64

const (
	signalSetSize = unsafe.Sizeof(signalSet(0))
	lastSignal    = 64
	signalIgnored = 1
)

// signalAction is the kernel's struct sigaction.
type signalAction struct {
	handler, flags, restorer uintptr
	mask                     signalSet
}

// resetSignalHandlers removes the Go runtime's handlers. What the caller of
// jail ignored stays ignored, as under nohup.
//
//go:nosplit
//go:norace
func (c *child) resetSignalHandlers() {
	action := uintptr(unsafe.Pointer(&c.action))
	for signal := uintptr(1); signal <= lastSignal; signal++ {
		do(unix.SYS_RT_SIGACTION, signal, 0, action, signalSetSize)
		if c.action.handler != signalIgnored || signal == uintptr(unix.SIGCHLD) {
			c.action.handler, c.action.flags = 0, 0
			do(unix.SYS_RT_SIGACTION, signal, action, 0, signalSetSize)
		}
	}
}

// keep is the keeper's life. Every signal stays blocked throughout.
//
//go:nosplit
//go:norace
func (c *child) keep() {
	c.signals = 1 << (unix.SIGCHLD - 1)
	children, errno := call(unix.SYS_SIGNALFD4, ^uintptr(0), uintptr(unsafe.Pointer(&c.signals)), signalSetSize, unix.SFD_CLOEXEC)
	if errno != 0 {
		c.fail("watch for exits", errno)
	}
	c.polls[0].Fd, c.polls[1].Fd, c.polls[2].Fd = int32(c.control), int32(c.factory), int32(children)
	c.polls[0].Events, c.polls[1].Events, c.polls[2].Events = unix.POLLIN, unix.POLLIN, unix.POLLIN
	self, _ := call(unix.SYS_GETPID, 0, 0, 0, 0)
	c.send(c.control, eventReady, int32(self), 0, -1)
	for {
		if _, errno := call(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&c.polls)), uintptr(len(c.polls)), 0, 0); errno != 0 {
			continue
		}
		if c.polls[0].Revents != 0 {
			c.obey(c.control)
		}
		if c.polls[1].Revents != 0 {
			c.obey(c.factory)
		}
		if c.polls[2].Revents != 0 {
			do(unix.SYS_READ, children, uintptr(unsafe.Pointer(&c.signalInfo)), uintptr(len(c.signalInfo)), 0)
			c.collect()
		}
	}
}

// obey carries out one request, or ends the run if the parent has hung up.
//
//go:nosplit
//go:norace
func (c *child) obey(socket uintptr) {
	if n, _ := call(unix.SYS_READ, socket, uintptr(unsafe.Pointer(&c.request)), messageSize, 0); n != messageSize {
		exit()
	}
	argument := uintptr(c.request.a)
	switch c.request.kind {
	case requestStart:
		c.startCommand()
	case requestSignal:
		c.signalCommand(argument)
	case requestRelay:
		if !c.reachedCommand(argument) {
			c.signalCommand(argument)
		}
	case requestSocket:
		fd, errno := call(unix.SYS_SOCKET, argument, uintptr(c.request.b)|unix.SOCK_CLOEXEC, uintptr(c.request.c), 0)
		c.send(socket, eventSocket, int32(errno), 0, int32(fd))
		do(unix.SYS_CLOSE, fd, 0, 0, 0)
	default:
	}
}

//go:nosplit
//go:norace
func (c *child) startCommand() {
	c.run(&c.becomeKeeper)
	pid, errno := call(unix.SYS_CLONE, unix.CLONE_VFORK|unix.CLONE_FILES|uintptr(unix.SIGCHLD), 0, 0, 0)
	if errno != 0 {
		c.fail("start a process", errno)
	}
	if pid == 0 {
		c.run(&c.becomeCommand)
	}
	c.command = pid
	listener := int32(-1)
	if c.supervised {
		listener = int32(c.listener)
	}
	c.send(c.control, eventStarted, 0, 0, listener)
	c.run(&c.release)
}

//go:nosplit
//go:norace
func (c *child) signalCommand(signal uintptr) {
	if c.command != 0 && !c.commandEnded {
		do(unix.SYS_KILL, c.command, signal, 0, 0)
	}
}

// reachedCommand reports whether a signal that the parent received went to a
// process group that holds the command. The keeper is the witness: it is in
// the parent's group, so such a signal is pending here too.
//
//go:nosplit
//go:norace
func (c *child) reachedCommand(signal uintptr) bool {
	c.signals = 1 << (signal - 1)
	_, errno := call(unix.SYS_RT_SIGTIMEDWAIT, uintptr(unsafe.Pointer(&c.signals)), 0, uintptr(unsafe.Pointer(&c.noWait)), signalSetSize)
	ours, _ := call(unix.SYS_GETPGID, 0, 0, 0, 0)
	theirs, _ := call(unix.SYS_GETPGID, c.command, 0, 0, 0)
	return errno == 0 && ours == theirs
}

// collect reaps children, reports on the command, and exits with the last.
//
//go:nosplit
//go:norace
func (c *child) collect() {
	if c.command == 0 {
		return
	}
	status := syscall.WaitStatus(0)
	justEnded := false
	for {
		pid, errno := call(unix.SYS_WAIT4, ^uintptr(0), uintptr(unsafe.Pointer(&c.status)), unix.WNOHANG|unix.WUNTRACED|unix.WALL, 0)
		const stopped = 0x7f
		switch {
		case errno != 0:
			if justEnded {
				c.send(c.control, eventExited, int32(status), 0, -1)
			}
			exit()
		case pid == 0:
			if justEnded {
				c.send(c.control, eventExited, int32(status), 1, -1)
			}
			return
		case pid != c.command || c.commandEnded:
		case c.status&0xff == stopped:
			c.send(c.control, eventStopped, int32(c.status), 0, -1)
		default:
			status, justEnded, c.commandEnded = c.status, true, true
		}
	}
}
