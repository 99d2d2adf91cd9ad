package keeper

import (
	"syscall"
	"unsafe"
)

// reaperName keeps the reaper out of a "pkill jail", whose victims it clears.
var reaperName = [16]byte{'s', 'a', 'n', 'd', 'b', 'o', 'x', '-', 'r', 'e', 'a', 'p', 'e', 'r'}

var procPath = [...]byte{'/', 'p', 'r', 'o', 'c', 0}

// splitOffReaper returns false in a new child, the keeper. This process stays
// behind in place of a pid namespace, and returns true when it is time to sweep.
// It takes a session of its own, to survive a SIGKILL to the caller's group.
//
//go:nosplit
//go:norace
func (c *child) splitOffReaper() bool {
	if _, errno := call(syscall.SYS_PRCTL, setChildSubreaper, 1, 0, 0); errno != 0 {
		c.fail(TaskProcess, errno)
	}
	if _, errno := call(syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 0, 0, 0); errno != 0 {
		c.fail(TaskProcess, errno)
	}
	keeper, errno := call(syscall.SYS_CLONE, syscall.CLONE_PIDFD|uintptr(syscall.SIGCHLD), 0, uintptr(unsafe.Pointer(&c.polls[1].Fd)), 0)
	if errno != 0 {
		c.fail(TaskProcess, errno)
	}
	if keeper == 0 {
		return false
	}
	do(syscall.SYS_SETSID, 0, 0, 0, 0)
	do(syscall.SYS_PRCTL, syscall.PR_SET_NAME, uintptr(unsafe.Pointer(&reaperName)), 0, 0)
	do(syscall.SYS_CLOSE, FactoryFD, 0, 0, 0)

	c.polls[0].Fd, c.polls[0].Events, c.polls[1].Events = int32(c.control), pollHungUp, pollIn
	for c.polls[0].Revents|c.polls[1].Revents == 0 {
		do(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&c.polls)), 2, 0, 0)
	}
	do(syscall.SYS_KILL, keeper, uintptr(syscall.SIGKILL), 0, 0)
	do(syscall.SYS_WAIT4, keeper, 0, syscall.WALL, 0)
	return true
}

// sweep kills children until none is left. Each death hands over the next
// generation.
//
//go:nosplit
//go:norace
func (c *child) sweep() {
	const anyChild = ^uintptr(0)
	for {
		pid, errno := call(syscall.SYS_WAIT4, anyChild, 0, syscall.WNOHANG|syscall.WALL, 0)
		if errno != 0 {
			exit()
		}
		if pid == 0 {
			c.killChildren()
			do(syscall.SYS_WAIT4, anyChild, 0, syscall.WALL, 0)
		}
	}
}

// killChildren goes through /proc, as not every kernel lists a process's children.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (c *child) killChildren() {
	const lengthOffset, nameOffset = unsafe.Offsetof(syscall.Dirent{}.Reclen), unsafe.Offsetof(syscall.Dirent{}.Name)
	proc, _ := call(syscall.SYS_OPENAT, 0, uintptr(unsafe.Pointer(&procPath)), syscall.O_DIRECTORY, 0)
	for {
		size, errno := call(syscall.SYS_GETDENTS64, proc, uintptr(unsafe.Pointer(&c.entries[0])), uintptr(len(c.entries)), 0)
		if errno != 0 || size == 0 {
			break
		}
		for at := uintptr(0); at < size; at += uintptr(*(*uint16)(unsafe.Pointer(&c.entries[at+lengthOffset]))) {
			pid := uintptr(0)
			for i := at + nameOffset; c.entries[i] >= '0' && c.entries[i] <= '9'; i++ {
				pid = pid*10 + uintptr(c.entries[i]-'0')
			}
			// Only a child can be waited for, and its pid can't be reused until it is.
			const peek = syscall.WEXITED | syscall.WNOHANG | syscall.WNOWAIT | syscall.WALL
			if _, errno := call(syscall.SYS_WAITID, waitForPID, pid, 0, peek); errno == 0 && pid != 0 {
				do(syscall.SYS_KILL, pid, uintptr(syscall.SIGKILL), 0, 0)
			}
		}
	}
	do(syscall.SYS_CLOSE, proc, 0, 0, 0)
}
