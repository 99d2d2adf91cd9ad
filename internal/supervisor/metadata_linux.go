package supervisor

import (
	"errors"
	"io/fs"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/protect"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/spawn"
)

// Landlock has no say over these calls, so none of them may ever proceed.
func (s *Supervisor) dispatchMetadata(c *call) (reply, bool) {
	switch c.number {
	case unix.SYS_FCHMOD:
		return s.chmod(c, byDescriptor(c.int(0)), uint32(c.args[1])), true
	case unix.SYS_FCHMODAT:
		return s.chmod(c, byPath(c.at(0), 0), uint32(c.args[2])), true
	case unix.SYS_FCHOWN:
		return s.chown(c, byDescriptor(c.int(0)), c.int(1), c.int(2)), true
	case unix.SYS_FCHOWNAT:
		return s.chown(c, byPath(c.at(0), c.int(4)), c.int(2), c.int(3)), true
	case unix.SYS_UTIMENSAT:
		return s.setTimes(c, byPathOrDescriptor(c.at(0), c.int(3)), c.args[2], readNanoseconds), true
	case unix.SYS_SETXATTR:
		return s.setAttribute(c, byPath(c.path(0), 0)), true
	case unix.SYS_LSETXATTR:
		return s.setAttribute(c, byPath(c.path(0), unix.AT_SYMLINK_NOFOLLOW)), true
	case unix.SYS_FSETXATTR:
		return s.setAttribute(c, byDescriptor(c.int(0))), true
	case unix.SYS_REMOVEXATTR:
		return s.removeAttribute(c, byPath(c.path(0), 0)), true
	case unix.SYS_LREMOVEXATTR:
		return s.removeAttribute(c, byPath(c.path(0), unix.AT_SYMLINK_NOFOLLOW)), true
	case unix.SYS_FREMOVEXATTR:
		return s.removeAttribute(c, byDescriptor(c.int(0))), true
	}
	return reply{}, false
}

// A subject is the existing file that a call is about.
type subject struct {
	pathArg
	flags        int
	isDescriptor bool
}

func byPath(arg pathArg, flags int) subject { return subject{pathArg: arg, flags: flags} }

func byDescriptor(fd int) subject { return subject{pathArg: pathArg{dirFD: fd}, isDescriptor: true} }

// byPathOrDescriptor is for the calls that take a null path to mean the descriptor.
func byPathOrDescriptor(arg pathArg, flags int) subject {
	return subject{arg, flags, arg.address == 0 && arg.dirFD != unix.AT_FDCWD}
}

// locateSubject returns the file itself, held open.
func (s *Supervisor) locateSubject(c *call, of subject) (*place, error) {
	if of.flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0 || of.isDescriptor && of.flags != 0 {
		return nil, unix.EINVAL
	}
	if of.isDescriptor {
		return s.locateOpenFile(c, of.dirFD)
	}
	text, err := c.readString(of.address)
	if err != nil {
		return nil, err
	}
	if text == "" && of.flags&unix.AT_EMPTY_PATH != 0 {
		return s.locateDescriptor(c, of.dirFD)
	}
	last := theTarget
	if of.flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		last = theLink
	}
	p, err := s.locate(c, of.dirFD, text, last)
	if err != nil {
		return nil, err
	}
	if err := p.hold(); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// locateOpenFile is for calls that won't take an O_PATH descriptor.
func (s *Supervisor) locateOpenFile(c *call, fd int) (*place, error) {
	if s.isRecentKernel() && canBorrow() {
		return s.borrowOpenFile(c, fd)
	}
	var link unix.Stat_t
	err := unix.Fstatat(s.view.hostProc, c.descriptorPath(fd), &link, unix.AT_SYMLINK_NOFOLLOW)
	if fd < 0 || err != nil || link.Mode&(unix.S_IRUSR|unix.S_IWUSR) == 0 {
		return nil, unix.EBADF
	}
	return s.locateDescriptor(c, fd)
}

// borrowOpenFile spares two walks through /proc.
func (s *Supervisor) borrowOpenFile(c *call, fd int) (*place, error) {
	ours, err := s.borrow(c, fd)
	if err != nil {
		return nil, err
	}
	if flags, _ := unix.FcntlInt(uintptr(ours), unix.F_GETFL, 0); flags&unix.O_PATH != 0 {
		closeFD(ours)
		return nil, unix.EBADF
	}
	return s.placeOf(ours)
}

func (s *Supervisor) changeMetadata(c *call, of subject, change protect.Change, set func(*place) error) reply {
	p, err := s.locateSubject(c, of)
	if err != nil {
		return outcome(err)
	}
	defer p.close()
	perform := func() error {
		err := set(p)
		if errors.Is(err, unix.EROFS) && s.Namespaces {
			s.preferHostMount(p, p.path)
			err = set(p)
		}
		return err
	}
	isDevice := p.is(unix.S_IFCHR) || p.is(unix.S_IFBLK)
	switch {
	case p.anonymous(), isDevice && s.ownsTerminal(c, p):
		return outcome(perform())
	case isDevice && c.number == unix.SYS_UTIMENSAT && s.spec.Policy.Write(p.path).Allowed:
		return outcome(nil) // "touch /dev/null"
	case isDevice:
		s.report(sandbox.KindWrite, p.path, "a device's owner and mode can't be changed", "")
		return outcome(unix.EPERM)
	}
	change.Op, change.Path, change.IsDir, change.Links = protect.Metadata, p.path, p.is(unix.S_IFDIR), p.links()
	return outcome(s.apply(change, perform))
}

func (s *Supervisor) chmod(c *call, of subject, mode uint32) reply {
	return s.changeMetadata(c, of, protect.Change{Chmod: true, Mode: fs.FileMode(mode) & fs.ModePerm}, func(p *place) error {
		return unix.Fchmodat(s.view.ownFDs, strconv.Itoa(p.fd), mode, 0)
	})
}

func (s *Supervisor) chown(c *call, of subject, user, group int) reply {
	return s.changeMetadata(c, of, protect.Change{}, func(p *place) error {
		return unix.Fchownat(p.fd, "", user, group, unix.AT_EMPTY_PATH)
	})
}

type timesReader func(c *call, address uint64) ([2]unix.Timespec, error)

func readNanoseconds(c *call, address uint64) (times [2]unix.Timespec, err error) {
	err = c.read(address, spawn.BytesOf(&times))
	return times, err
}

func (s *Supervisor) setTimes(c *call, of subject, address uint64, read timesReader) reply {
	times := [2]unix.Timespec{{Nsec: unix.UTIME_NOW}, {Nsec: unix.UTIME_NOW}}
	if address != 0 {
		var err error
		if times, err = read(c, address); err != nil {
			return outcome(err)
		}
	}
	if times[0].Nsec == unix.UTIME_OMIT && times[1].Nsec == unix.UTIME_OMIT {
		return outcome(nil)
	}
	return s.changeMetadata(c, of, protect.Change{}, func(p *place) error {
		return unix.UtimesNanoAt(p.fd, "", times[:], unix.AT_EMPTY_PATH)
	})
}

const maxAttributeSize = 64 << 10

func (s *Supervisor) setAttribute(c *call, of subject) reply {
	name, err := c.readString(c.args[1])
	if err != nil {
		return outcome(err)
	}
	if c.args[3] > maxAttributeSize {
		return outcome(unix.E2BIG)
	}
	value := make([]byte, c.args[3])
	if err := c.read(c.args[2], value); err != nil {
		return outcome(err)
	}
	// An access list sets the permission bits too.
	change := protect.Change{Chmod: name == "system.posix_acl_access"}
	return s.changeMetadata(c, of, change, func(p *place) error {
		return unix.Setxattr(ownPath(p.fd), name, value, c.int(4))
	})
}

func (s *Supervisor) removeAttribute(c *call, of subject) reply {
	name, err := c.readString(c.args[1])
	if err != nil {
		return outcome(err)
	}
	return s.changeMetadata(c, of, protect.Change{}, func(p *place) error {
		return unix.Removexattr(ownPath(p.fd), name)
	})
}
