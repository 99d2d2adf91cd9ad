package keeper

import (
	"syscall"
	"unsafe"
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
		do(syscall.SYS_RT_SIGACTION, signal, 0, action, signalSetSize)
		if c.action.handler != signalIgnored || signal == uintptr(syscall.SIGCHLD) {
			c.action.handler, c.action.flags = 0, 0
			do(syscall.SYS_RT_SIGACTION, signal, action, 0, signalSetSize)
		}
	}
}

// watchForExits uses a descriptor, since every signal stays blocked throughout.
//
//go:nosplit
//go:norace
func (c *child) watchForExits() {
	c.signals = 1 << (syscall.SIGCHLD - 1)
	if _, errno := call(syscall.SYS_SIGNALFD4, ^uintptr(0), uintptr(unsafe.Pointer(&c.signals)), signalSetSize, 0); errno != 0 {
		c.fail(TaskDescriptors, errno)
	}
	for fd := range c.polls {
		c.polls[fd] = pollFD{Fd: int32(fd), Events: pollIn}
	}
}

// await returns a socket that has a request, or false for news of a child.
//
//go:nosplit
//go:norace
func (c *child) await() (uintptr, bool) {
	for {
		// Each answer of a poll is used before the next poll, so that none starves.
		for fd := range uintptr(len(c.polls)) {
			if c.polls[fd].Revents == 0 {
				continue
			}
			if c.polls[fd].Revents = 0; fd == exitsFD {
				do(syscall.SYS_READ, exitsFD, uintptr(unsafe.Pointer(&c.signalInfo)), uintptr(len(c.signalInfo)), 0)
			}
			return fd, fd != exitsFD
		}
		do(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&c.polls)), uintptr(len(c.polls)), 0, 0)
	}
}

// obey carries out a request that needs no program.
//
//go:nosplit
//go:norace
func (c *child) obey(socket uintptr) {
	argument := uintptr(c.message.A)
	switch c.message.Kind {
	case RequestSignal:
		c.signalCommand(argument)
	case RequestRelay:
		if !c.reachedCommand(argument) {
			c.signalCommand(argument)
		}
	case RequestSocket:
		fd, errno := call(syscall.SYS_SOCKET, argument, uintptr(c.message.B)|syscall.SOCK_CLOEXEC, uintptr(c.message.C), 0)
		c.send(socket, EventSocket, int32(errno), 0, int32(fd))
		do(syscall.SYS_CLOSE, fd, 0, 0, 0)
	default:
	}
}

// splitOffCommand returns true in the command's process. In the keeper it
// returns once the command has been executed, or has failed to be.
//
//go:nosplit
//go:norace
func (c *child) splitOffCommand() bool {
	pid, errno := call(syscall.SYS_CLONE, syscall.CLONE_VFORK|uintptr(syscall.SIGCHLD), 0, 0, 0)
	if errno != 0 {
		c.fail(TaskProcess, errno)
	}
	if pid == 0 {
		return true
	}
	c.command = pid
	// A pipe's other end must see the command close it.
	do(sysCloseRange, ProgramFD, ^uintptr(0), 0, 0)
	c.send(ControlFD, EventStarted, 0, 0, -1)
	return false
}

//go:nosplit
//go:norace
func (c *child) signalCommand(signal uintptr) {
	if c.command != 0 && !c.commandEnded {
		do(syscall.SYS_KILL, c.command, signal, 0, 0)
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
	_, errno := call(syscall.SYS_RT_SIGTIMEDWAIT, uintptr(unsafe.Pointer(&c.signals)), 0, uintptr(unsafe.Pointer(&c.noWait)), signalSetSize)
	ours, _ := call(syscall.SYS_GETPGID, 0, 0, 0, 0)
	theirs, _ := call(syscall.SYS_GETPGID, c.command, 0, 0, 0)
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
		pid, errno := call(syscall.SYS_WAIT4, ^uintptr(0), uintptr(unsafe.Pointer(&c.status)), syscall.WNOHANG|syscall.WUNTRACED|syscall.WALL, 0)
		const stopped = 0x7f
		switch {
		case errno != 0:
			if justEnded {
				c.send(c.control, EventExited, int32(status), 0, -1)
			}
			exit()
		case pid == 0:
			if justEnded {
				c.send(c.control, EventExited, int32(status), 1, -1)
			}
			return
		case pid != c.command || c.commandEnded:
		case c.status&0xff == stopped:
			c.send(c.control, EventStopped, int32(c.status), 0, -1)
		default:
			status, justEnded, c.commandEnded = c.status, true, true
		}
	}
}
