package supervisor

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/spawn"
)

// openat2 keeps its flags in memory, so a call that we let proceed may turn
// into any other open. Where Landlock could not stop every such open, the call
// looks absent, and programs fall back to openat.
func (s *Supervisor) openat2(c *call) reply {
	if s.HoldsReads || s.LandlockABI < ABIDeviceIoctl {
		return outcome(unix.ENOSYS)
	}
	var given unix.OpenHow
	if c.args[3] != unix.SizeofOpenHow || c.read(c.args[2], spawn.BytesOf(&given)) != nil {
		return proceed
	}
	how := openHow(given.Flags, given.Mode)
	if how.has(unix.O_PATH) || s.onlyTraced(how) && !s.spec.TraceReads {
		return proceed
	}
	// An empty path has the kernel check the other arguments and do nothing.
	if _, err := unix.Openat2(unix.AT_FDCWD, "", &given); !errors.Is(err, unix.ENOENT) {
		return outcome(err)
	}
	if given.Resolve == 0 {
		return s.open(c, c.at(0), how)
	}
	p, err := s.locateRestricted(c, how, given.Resolve)
	if err != nil {
		return s.failOpen(how, err)
	}
	defer p.close()
	return s.openPlace(c, p, how)
}

// locateRestricted has the kernel say whether the path breaks a RESOLVE_ flag.
func (s *Supervisor) locateRestricted(c *call, how opening, resolve uint64) (*place, error) {
	text, err := c.readString(c.args[1])
	if err != nil {
		return nil, err
	}
	if text == "" {
		return nil, unix.ENOENT
	}
	base, err := s.openTheirs(c, c.int(0))
	if err != nil {
		return nil, err
	}
	defer closeFD(base)
	trial := unix.OpenHow{Flags: pathOnly, Resolve: resolve &^ resolveCached}
	if !how.lookup().follows("") {
		trial.Flags |= unix.O_NOFOLLOW
	}
	fd, err := unix.Openat2(base, text, &trial)
	closeFD(fd)
	if errors.Is(err, unix.EXDEV) || errors.Is(err, unix.ELOOP) {
		return nil, err
	}
	w := walker{Supervisor: s, call: c, root: s.view.runRoot}
	if resolve&unix.RESOLVE_IN_ROOT != 0 {
		w.root = base
	}
	return w.walk(c.int(0), text, how.lookup())
}

const resolveCached = 0x20
