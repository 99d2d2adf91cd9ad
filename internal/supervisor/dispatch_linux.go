package supervisor

import (
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

func (s *Supervisor) dispatch(c *call) reply {
	if c.arch != nativeArch {
		return s.refuse("32-bit system calls", unix.ENOSYS, "use a 64-bit build of the program")
	}
	if err := s.view.open(c, s.Namespaces); err != nil {
		return outcome(err)
	}
	if r, ok := s.dispatchLegacy(c); ok {
		return r
	}
	for _, group := range [...]func(*Supervisor, *call) (reply, bool){
		(*Supervisor).dispatchFiles, (*Supervisor).dispatchMetadata, (*Supervisor).dispatchSockets,
		(*Supervisor).dispatchProcesses, (*Supervisor).dispatchIPC,
	} {
		if r, ok := group(s, c); ok {
			return r
		}
	}
	return s.refuseCall(c)
}

func (s *Supervisor) dispatchFiles(c *call) (reply, bool) {
	switch c.number {
	case unix.SYS_OPENAT:
		return s.open(c, c.at(0), openHow(c.args[2], c.args[3])), true
	case unix.SYS_OPENAT2:
		return s.openat2(c), true
	case unix.SYS_CLOSE:
		return s.closeStaged(c), true
	case unix.SYS_TRUNCATE:
		return s.truncate(c), true
	case unix.SYS_MKDIRAT:
		return s.mkdir(c, c.at(0), uint32(c.args[2])), true
	case unix.SYS_MKNODAT:
		return s.mknod(c, c.at(0), uint32(c.args[2])), true
	case unix.SYS_SYMLINKAT:
		return s.symlink(c, c.args[0], c.at(1)), true
	case unix.SYS_LINKAT:
		return s.hardLink(c, c.at(0), c.at(2), c.int(4)), true
	case unix.SYS_RENAMEAT:
		return s.rename(c, c.at(0), c.at(2), 0), true
	case unix.SYS_RENAMEAT2:
		return s.rename(c, c.at(0), c.at(2), uint(uint32(c.args[4]))), true
	case unix.SYS_UNLINKAT:
		return s.unlink(c, c.at(0), c.int(2)), true
	case unix.SYS_UMASK:
		s.umasks.changing(uint32(c.args[0]))
		return proceed, true
	}
	return reply{}, false
}

// refuseCall answers a call that the filter sent only to be explained.
func (s *Supervisor) refuseCall(c *call) reply {
	switch c.number {
	case unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER:
		return s.refuseQuietly("io_uring", unix.ENOSYS)
	case unix.SYS_CLONE, unix.SYS_UNSHARE, unix.SYS_SETNS:
		return s.refuse("creating namespaces", unix.EPERM, "turn off the program's own sandbox, as with Chromium's --no-sandbox")
	case unix.SYS_IOCTL:
		return s.refuseQuietly("taking over the terminal", unix.EPERM)
	case unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_OPEN_TREE, unix.SYS_FSOPEN, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT:
		return s.refuseQuietly("changing mounts or the root", unix.EPERM)
	case unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY:
		return s.refuseQuietly("kernel keyrings", unix.EPERM)
	case unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN:
		return s.refuseQuietly("BPF and performance counters", unix.EPERM)
	}
	return s.refuseQuietly("system call "+strconv.Itoa(int(c.number)), unix.EPERM)
}

// refuse is for what a program can seldom do without.
func (s *Supervisor) refuse(what string, errno unix.Errno, fix string) reply {
	s.report(sandbox.KindSyscall, what, "never allowed in the sandbox", fix)
	return outcome(errno)
}

// refuseQuietly is for what programs probe for, and explains it only on request.
func (s *Supervisor) refuseQuietly(what string, errno unix.Errno) reply {
	if s.spec.TraceReads {
		return s.refuse(what, errno, "")
	}
	return outcome(errno)
}
