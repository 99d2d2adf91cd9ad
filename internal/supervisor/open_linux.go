package supervisor

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/protect"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/subtree"
)

// An opening is the flags and mode of an open.
type opening struct {
	flags int
	mode  uint32
}

const (
	tmpfileBit = unix.O_TMPFILE &^ unix.O_DIRECTORY
	// knownFlags leaves out what open ignores and openat2 rejects.
	knownFlags = unix.O_ACCMODE | unix.O_CREAT | unix.O_EXCL | unix.O_NOCTTY | unix.O_TRUNC | unix.O_APPEND |
		unix.O_NONBLOCK | unix.O_SYNC | unix.O_ASYNC | unix.O_DIRECT | unix.O_DIRECTORY | unix.O_NOFOLLOW |
		unix.O_NOATIME | unix.O_CLOEXEC | unix.O_PATH | unix.O_TMPFILE
	permissionBits = 0o7777
	executeBits    = 0o111
)

func openHow(flags, mode uint64) opening {
	return opening{int(flags & knownFlags), uint32(mode & permissionBits)}
}

func (o opening) has(flags int) bool { return o.flags&flags == flags }
func (o opening) access() int        { return o.flags & unix.O_ACCMODE }
func (o opening) reads() bool        { return o.access() != unix.O_WRONLY }
func (o opening) modifies() bool     { return o.access() != unix.O_RDONLY || o.has(unix.O_TRUNC) }

func (o opening) lookup() lookup {
	switch {
	case o.has(unix.O_CREAT | unix.O_EXCL), o.has(unix.O_CREAT | unix.O_NOFOLLOW):
		return theName
	case o.has(unix.O_CREAT):
		return theFile
	case o.has(unix.O_NOFOLLOW):
		return theLink
	}
	return theTarget
}

func (o opening) give(fd int, err error) reply { return giveFile(fd, err, o.has(unix.O_CLOEXEC)) }

func (s *Supervisor) open(c *call, arg pathArg, how opening) reply {
	if how.has(unix.O_PATH) {
		return proceed
	}
	text, err := c.readString(arg.address)
	if err != nil {
		return s.failOpen(how, err)
	}
	if text == "/dev/null" && s.kernelGuardsWrite(how) {
		return proceed
	}
	p, err := s.locate(c, arg.dirFD, text, how.lookup())
	if err != nil {
		return s.failOpen(how, err)
	}
	defer p.close()
	return s.openPlace(c, p, how)
}

// onlyTraced reports whether an open was sent here just to be explained.
func (s *Supervisor) onlyTraced(how opening) bool {
	return !s.HoldsReads && !how.modifies() && !how.has(unix.O_CREAT)
}

func (s *Supervisor) failOpen(how opening, err error) reply {
	if s.onlyTraced(how) {
		return proceed
	}
	return outcome(err)
}

// kernelGuardsWrite reports whether the open needs Landlock's right to write,
// which the command has only on harmless devices.
func (s *Supervisor) kernelGuardsWrite(how opening) bool {
	return s.LandlockABI > 0 && (how.access() == unix.O_WRONLY || how.access() == unix.O_RDWR)
}

func (s *Supervisor) openPlace(c *call, p *place, how opening) reply {
	if s.onlyTraced(how) {
		if s.spec.TraceReads && p.missing == nil && !p.anonymous() && !p.is(unix.S_IFDIR) {
			_ = s.permitRead(p.path) // Landlock gives the answer.
		}
		return proceed
	}
	switch {
	case how.has(unix.O_CREAT | unix.O_DIRECTORY):
		return outcome(unix.EINVAL)
	case how.has(unix.O_CREAT) && strings.HasSuffix(p.name, "/"):
		return outcome(unix.EISDIR)
	case how.has(unix.O_CREAT) && p.free() == nil:
		return s.create(c, p, how)
	case p.found() != nil:
		return outcome(p.found())
	case how.has(unix.O_CREAT | unix.O_EXCL):
		return outcome(unix.EEXIST)
	case how.has(unix.O_DIRECTORY) && !p.is(unix.S_IFDIR):
		return outcome(unix.ENOTDIR)
	case p.is(unix.S_IFLNK):
		return outcome(unix.ELOOP)
	case how.has(tmpfileBit):
		return s.createUnnamed(c, p, how)
	case p.is(unix.S_IFDIR):
		return s.openFolder(p, how)
	case p.is(unix.S_IFCHR) || p.is(unix.S_IFBLK):
		return s.openDevice(c, p, how)
	}
	return s.openExisting(c, p, how)
}

func (s *Supervisor) create(c *call, p *place, how opening) reply {
	change := protect.Change{Op: protect.Create, Path: p.path}
	ruling, err := s.rule(change)
	if err == nil && how.reads() {
		err = s.permitRead(p.path)
	}
	if err != nil {
		return outcome(err)
	}
	mode := s.umasks.modeFor(c, p.fd, how.mode)
	if ruling.Stage {
		return s.stage(c, p, how, change, mode)
	}
	fd := -1
	err = s.perform(change, func() (err error) {
		fd, err = openExactly(p.fd, p.name, how.flags|unix.O_EXCL, mode.request)
		return mode.fixFile(fd, err)
	})
	if errors.Is(err, unix.EEXIST) && !how.has(unix.O_EXCL) {
		// Something outside the run got there first.
		p.inspect()
		return s.openPlace(c, p, how)
	}
	r := how.give(fd, err)
	r.executable = how.mode&executeBits != 0
	return r
}

func (s *Supervisor) createUnnamed(c *call, dir *place, how opening) reply {
	if d := s.spec.Policy.Write(dir.path + "/#unnamed"); !d.Allowed {
		s.report(sandbox.KindWrite, dir.path, d.Rule, s.spec.Policy.Write(dir.path).Fix)
		return outcome(unix.EACCES)
	}
	if err := dir.hold(); err != nil {
		return outcome(err)
	}
	mode := s.umasks.modeFor(c, dir.fd, how.mode)
	fd, err := openExactly(dir.fd, ".", how.flags, mode.request)
	return how.give(fd, mode.fixFile(fd, err))
}

func (s *Supervisor) openFolder(p *place, how opening) reply {
	if how.modifies() || how.has(unix.O_CREAT) {
		return outcome(unix.EISDIR)
	}
	if err := s.permitListing(p); err != nil {
		return outcome(err)
	}
	// A folder is a starting point for other paths, so it must be the run's own view of it.
	if p.name != "" && s.Namespaces {
		return how.give(openExactly(s.view.runRoot, "."+p.path, how.flags, 0))
	}
	return how.give(s.openFound(p, how))
}

func (s *Supervisor) permitListing(p *place) error {
	if subtree.Within(p.path, "/dev") {
		return nil // The names of devices are no secret.
	}
	return s.permitRead(p.path)
}

func (s *Supervisor) openFound(p *place, how opening) (int, error) {
	if p.name == "" {
		return s.view.reopen(p.fd, how.flags)
	}
	return openExactly(p.fd, p.name, how.flags&^unix.O_CREAT|unix.O_NOCTTY, 0)
}

func (s *Supervisor) openExisting(c *call, p *place, how opening) reply {
	given := p.anonymous() || p.name == "" && s.wasInherited(p, how.access()) && (how.access() != unix.O_RDONLY || !how.modifies())
	if !given && how.reads() {
		if err := s.permitRead(p.path); err != nil {
			return outcome(err)
		}
	}
	if !given && (how.reads() || subtree.Within(p.path, "/proc")) && isProcfs(p.fd) {
		if !s.mayOpenProc(p, how.modifies()) {
			return outcome(s.refuseProc(p, how))
		}
		given = true
	}
	if given || !how.modifies() {
		return s.openJudged(c, p, how)
	}

	change := protect.Change{Op: protect.Modify, Path: p.path, Links: p.links()}
	ruling, err := s.rule(change)
	switch {
	case err != nil:
		return outcome(err)
	case ruling.Stage:
		return s.stage(c, p, how, change, creationMode{exact: true, request: p.stat.Mode & permissionBits})
	}
	var r reply
	if err := s.perform(change, func() error {
		r = s.openJudged(c, p, how)
		return r.err
	}); err != nil {
		return outcome(err)
	}
	return r
}

func (s *Supervisor) refuseProc(p *place, how opening) error {
	const rule = "kernel settings and outside processes are out of reach"
	if how.modifies() {
		s.report(sandbox.KindWrite, p.path, rule, "")
	} else if s.spec.TraceReads {
		s.report(sandbox.KindRead, p.path, rule, "")
	}
	return unix.EACCES
}

func (s *Supervisor) openJudged(c *call, p *place, how opening) reply {
	if p.is(unix.S_IFIFO) && !p.anonymous() && !how.has(unix.O_NONBLOCK) && how.access() != unix.O_RDWR {
		return s.openFIFO(c, p, how)
	}
	r := how.give(s.openFound(p, how))
	r.executable = how.modifies() && p.stat.Mode&executeBits != 0
	return r
}

func (s *Supervisor) truncate(c *call) reply {
	length := int64(c.args[1])
	if length < 0 {
		return outcome(unix.EINVAL)
	}
	p, err := s.locateArg(c, c.path(0), theTarget)
	if err != nil {
		return outcome(err)
	}
	defer p.close()
	if err := p.hold(); err != nil {
		return outcome(err)
	}
	truncate := func() error { return unix.Truncate(ownPath(p.fd), length) }
	if p.anonymous() || !p.is(unix.S_IFREG) {
		return outcome(truncate()) // The kernel truncates only regular files.
	}
	return outcome(s.apply(protect.Change{Op: protect.Modify, Path: p.path, Links: p.links()}, truncate))
}
