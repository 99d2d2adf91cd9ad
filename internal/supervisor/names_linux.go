package supervisor

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/protect"
)

// makeName gives the kernel's answer for a name that exists before any refusal
// of ours, as "mkdir -p" needs.
func (s *Supervisor) makeName(c *call, arg pathArg, change protect.Change, create func(*place) error) reply {
	p, err := s.locateArg(c, arg, theName)
	if err != nil {
		return outcome(err)
	}
	defer p.close()
	if err := p.free(); err != nil {
		return outcome(err)
	}
	change.Path = p.path
	return outcome(s.apply(change, func() error { return create(p) }))
}

func (s *Supervisor) mkdir(c *call, arg pathArg, mode uint32) reply {
	return s.makeName(c, arg, protect.Change{Op: protect.Mkdir, IsDir: true}, func(p *place) error {
		masked := s.umasks.modeFor(c, p.fd, mode&permissionBits)
		return masked.fixName(p, unix.Mkdirat(p.fd, p.name, masked.request))
	})
}

func (s *Supervisor) mknod(c *call, arg pathArg, mode uint32) reply {
	change := protect.Change{Op: protect.Special}
	switch mode & unix.S_IFMT {
	case unix.S_IFIFO, unix.S_IFSOCK:
	case 0, unix.S_IFREG:
		change.Op = protect.Create
	case unix.S_IFCHR, unix.S_IFBLK, unix.S_IFDIR:
		return outcome(unix.EPERM)
	default:
		return outcome(unix.EINVAL)
	}
	return s.makeName(c, arg, change, func(p *place) error {
		masked := s.umasks.modeFor(c, p.fd, mode&permissionBits)
		return masked.fixName(p, unix.Mknodat(p.fd, p.name, mode&unix.S_IFMT|masked.request, 0))
	})
}

func (s *Supervisor) symlink(c *call, targetAddress uint64, arg pathArg) reply {
	target, err := c.readString(targetAddress)
	if err != nil {
		return outcome(err)
	}
	if target == "" {
		return outcome(unix.ENOENT)
	}
	return s.makeName(c, arg, protect.Change{Op: protect.Symlink, Target: target}, func(p *place) error {
		return unix.Symlinkat(target, p.fd, p.name)
	})
}

func (s *Supervisor) hardLink(c *call, fromArg, toArg pathArg, flags int) reply {
	if flags&^(unix.AT_SYMLINK_FOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return outcome(unix.EINVAL)
	}
	subjectFlags := flags & unix.AT_EMPTY_PATH
	if flags&unix.AT_SYMLINK_FOLLOW == 0 {
		subjectFlags |= unix.AT_SYMLINK_NOFOLLOW
	}
	from, err := s.locateSubject(c, byPath(fromArg, subjectFlags))
	if err != nil {
		return outcome(err)
	}
	defer from.close()
	if from.anonymous() || s.isForeignSocket(from) {
		return outcome(unix.EXDEV)
	}
	if s.Namespaces {
		s.preferHostMount(from, from.path)
	}
	change := protect.Change{Op: protect.Link, From: from.path, IsDir: from.is(unix.S_IFDIR)}
	if from.stat.Nlink == 0 {
		change = protect.Change{Op: protect.Create} // From O_TMPFILE.
	}
	return s.makeName(c, toArg, change, func(to *place) error {
		s.sockets.renamed(from, to)
		return to.unlessRemoved(unix.Linkat(unix.AT_FDCWD, ownPath(from.fd), to.fd, to.name, unix.AT_SYMLINK_FOLLOW))
	})
}

// unlessRemoved corrects the error for a folder that is gone, and so could be
// found only in the run's own mount.
func (p *place) unlessRemoved(err error) error {
	var folder unix.Stat_t
	if errors.Is(err, unix.EXDEV) && unix.Fstat(p.fd, &folder) == nil && folder.Nlink == 0 {
		return unix.ENOENT
	}
	return err
}

// isDots reports whether the name is one that the kernel will refuse to change.
func (p *place) isDots() bool {
	name := strings.TrimSuffix(p.name, "/")
	return name == "." || name == ".."
}

func (s *Supervisor) unlink(c *call, arg pathArg, flags int) reply {
	if flags&^unix.AT_REMOVEDIR != 0 {
		return outcome(unix.EINVAL)
	}
	p, err := s.locateArg(c, arg, theName)
	if err != nil {
		return outcome(err)
	}
	defer p.close()
	remove := func() error { return unix.Unlinkat(p.fd, p.name, flags) }
	switch {
	case p.isDots():
		return outcome(remove())
	case p.missing != nil:
		return outcome(p.missing)
	}
	return outcome(s.apply(protect.Change{Op: protect.Remove, Path: p.path, IsDir: p.is(unix.S_IFDIR)}, remove))
}

func (s *Supervisor) rename(c *call, fromArg, toArg pathArg, flags uint) reply {
	exchange := flags == unix.RENAME_EXCHANGE
	if flags != 0 && flags != unix.RENAME_NOREPLACE && !exchange {
		return outcome(unix.EINVAL)
	}
	from, err := s.locateArg(c, fromArg, theName)
	if err != nil {
		return outcome(err)
	}
	defer from.close()
	to, err := s.locateArg(c, toArg, theName)
	if err != nil {
		return outcome(err)
	}
	defer to.close()
	move := func() error { return to.unlessRemoved(unix.Renameat2(from.fd, from.name, to.fd, to.name, flags)) }
	switch {
	case !from.isDots() && to.isDots() && flags == unix.RENAME_NOREPLACE:
		return outcome(unix.EEXIST)
	case from.isDots() || to.isDots():
		return outcome(unix.EBUSY)
	case from.missing != nil:
		return outcome(from.missing)
	case exchange:
		return outcome(s.exchange(from, to, move))
	case flags == unix.RENAME_NOREPLACE && to.missing == nil:
		return outcome(unix.EEXIST)
	}
	change, ruling, err := s.ruleOnMove(from, to)
	if err != nil {
		return outcome(err)
	}
	if ruling.Install != nil {
		move = func() error {
			if err := install(to, ruling.Install, creationMode{exact: true, request: from.stat.Mode & 0o777}); err != nil {
				return err
			}
			return unix.Unlinkat(from.fd, from.name, 0)
		}
	}
	return outcome(s.perform(change, move))
}

func (s *Supervisor) ruleOnMove(from, to *place) (protect.Change, protect.Ruling, error) {
	change := protect.Change{Op: protect.Rename, From: from.path, Path: to.path, IsDir: from.is(unix.S_IFDIR)}
	if s.isForeignSocket(from) {
		return change, protect.Ruling{}, unix.EACCES
	}
	s.sockets.renamed(from, to)
	ruling, err := s.rule(change)
	return change, ruling, err
}

func (s *Supervisor) exchange(a, b *place, swap func() error) error {
	if b.missing != nil {
		return b.missing
	}
	forth, forthRuling, err := s.ruleOnMove(a, b)
	if err != nil {
		return err
	}
	back, backRuling, err := s.ruleOnMove(b, a)
	if err != nil {
		return err
	}
	if forthRuling.Install != nil || backRuling.Install != nil {
		return s.refuseUnjudged(b.path)
	}
	return s.perform(forth, func() error { return s.perform(back, swap) })
}
