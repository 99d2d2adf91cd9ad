package supervisor

import (
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/proctree"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/subtree"
)

var (
	controllingTerminal = unix.Mkdev(5, 0)
	terminalMultiplexer = unix.Mkdev(5, 2)
)

// terminalNumber returns N for the device /dev/pts/N.
func terminalNumber(device uint64) (uint64, bool) {
	const major = 136
	return uint64(unix.Minor(device)), unix.Major(device) == major
}

func (s *Supervisor) openDevice(c *call, p *place, how opening) reply {
	_, isTerminal := terminalNumber(p.stat.Rdev)
	switch {
	case s.wasInherited(p, how.access()), isTerminal && s.ownsTerminal(c, p):
		return how.give(s.openFound(p, how))
	case isTerminal:
		s.report(sandbox.KindWrite, p.path, "other terminals are out of reach", "")
		return outcome(unix.EACCES)
	}
	if err := s.permitDevice(p, how); err != nil {
		return outcome(err)
	}
	switch {
	case s.kernelGuardsWrite(how):
		return proceed
	case p.stat.Rdev == controllingTerminal:
		return how.give(s.openControllingTerminal(c, p, how))
	}
	return how.give(s.openFound(p, how))
}

func (s *Supervisor) permitDevice(p *place, how opening) error {
	switch {
	case p.is(unix.S_IFCHR) && p.stat.Rdev == terminalMultiplexer:
		return nil
	case !subtree.Within(p.path, "/dev") || subtree.Within(p.path, "/dev/shm"):
		s.report(sandbox.KindWrite, p.path, "devices work only from /dev", "")
		return unix.EACCES
	case !how.modifies():
		return s.permitRead(p.path)
	}
	if d := s.spec.Policy.Write(p.path); !d.Allowed {
		s.report(sandbox.KindWrite, p.path, d.Rule, d.Fix)
		return unix.EACCES
	}
	return nil
}

// openControllingTerminal opens the caller's /dev/tty, which may not be ours.
func (s *Supervisor) openControllingTerminal(c *call, p *place, how opening) (int, error) {
	caller, ok := proctree.Lookup(c.tid())
	if !ok || caller.Terminal == 0 {
		return -1, unix.ENXIO
	}
	if ours, _ := unix.Getsid(0); caller.Session == ours {
		return s.openFound(p, how)
	}
	number, _ := terminalNumber(caller.Terminal)
	own, err := s.locate(c, unix.AT_FDCWD, "/dev/pts/"+strconv.FormatUint(number, 10), theLink)
	if err != nil {
		return -1, err
	}
	defer own.close()
	if own.missing != nil || !s.ownsTerminal(c, own) {
		return -1, unix.ENXIO
	}
	return s.openFound(own, how)
}

// ownsTerminal reports whether the run was started on a pseudo-terminal, or
// holds its master side.
func (s *Supervisor) ownsTerminal(c *call, p *place) bool {
	number, ok := terminalNumber(p.stat.Rdev)
	if !ok || !p.is(unix.S_IFCHR) {
		return false
	}
	if s.wasInherited(p, unix.O_WRONLY) || holdsMaster(c.tid(), number) {
		return true
	}
	for _, member := range proctree.Below(s.keeper.PID) {
		if holdsMaster(member.PID, number) {
			return true
		}
	}
	return false
}

func holdsMaster(pid int, terminal uint64) bool {
	for _, fd := range proctree.Numbers("/proc/" + strconv.Itoa(pid) + "/fdinfo") {
		info, _ := proctree.ReadDescriptor(pid, fd)
		if index, ok := info.Number("tty-index", 10); ok && index == terminal {
			return true
		}
	}
	return false
}
