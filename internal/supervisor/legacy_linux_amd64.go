package supervisor

import (
	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/spawn"
)

const nativeArch = unix.AUDIT_ARCH_X86_64

// dispatchLegacy serves the calls that later architectures have only in their *at form.
func (s *Supervisor) dispatchLegacy(c *call) (reply, bool) {
	switch c.number {
	case unix.SYS_OPEN:
		return s.open(c, c.path(0), openHow(c.args[1], c.args[2])), true
	case unix.SYS_CREAT:
		return s.open(c, c.path(0), openHow(unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC, c.args[1])), true
	case unix.SYS_MKDIR:
		return s.mkdir(c, c.path(0), uint32(c.args[1])), true
	case unix.SYS_MKNOD:
		return s.mknod(c, c.path(0), uint32(c.args[1])), true
	case unix.SYS_SYMLINK:
		return s.symlink(c, c.args[0], c.path(1)), true
	case unix.SYS_LINK:
		return s.hardLink(c, c.path(0), c.path(1), 0), true
	case unix.SYS_RENAME:
		return s.rename(c, c.path(0), c.path(1), 0), true
	case unix.SYS_UNLINK:
		return s.unlink(c, c.path(0), 0), true
	case unix.SYS_RMDIR:
		return s.unlink(c, c.path(0), unix.AT_REMOVEDIR), true
	case unix.SYS_CHMOD:
		return s.chmod(c, byPath(c.path(0), 0), uint32(c.args[1])), true
	case unix.SYS_CHOWN:
		return s.chown(c, byPath(c.path(0), 0), c.int(1), c.int(2)), true
	case unix.SYS_LCHOWN:
		return s.chown(c, byPath(c.path(0), unix.AT_SYMLINK_NOFOLLOW), c.int(1), c.int(2)), true
	case unix.SYS_UTIME:
		return s.setTimes(c, byPath(c.path(0), 0), c.args[1], readSeconds), true
	case unix.SYS_UTIMES:
		return s.setTimes(c, byPath(c.path(0), 0), c.args[1], readMicroseconds), true
	case unix.SYS_FUTIMESAT:
		return s.setTimes(c, byPathOrDescriptor(c.at(0), 0), c.args[2], readMicroseconds), true
	}
	return reply{}, false
}

func readSeconds(c *call, address uint64) (times [2]unix.Timespec, err error) {
	var given unix.Utimbuf
	err = c.read(address, spawn.BytesOf(&given))
	return [2]unix.Timespec{{Sec: given.Actime}, {Sec: given.Modtime}}, err
}

func readMicroseconds(c *call, address uint64) (times [2]unix.Timespec, err error) {
	var given [2]unix.Timeval
	if err := c.read(address, spawn.BytesOf(&given)); err != nil {
		return times, err
	}
	for i, t := range given {
		if t.Usec < 0 || t.Usec >= 1e6 {
			return times, unix.EINVAL
		}
		times[i] = unix.Timespec{Sec: t.Sec, Nsec: t.Usec * 1000}
	}
	return times, nil
}
