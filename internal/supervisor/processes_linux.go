package supervisor

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/keeper"
	"github.com/jail-sandbox/jail/internal/proctree"
)

// These calls name their target in a register, so they can proceed once judged.
func (s *Supervisor) dispatchProcesses(c *call) (reply, bool) {
	const ioprioWhoProcess = 1
	switch c.number {
	case unix.SYS_PRCTL:
		return s.prctl(c), true
	case unix.SYS_KILL:
		if c.int(0) <= 0 {
			return s.signalGroup(c), true
		}
		return s.onlyForMember(c.int(0)), true
	case unix.SYS_PRLIMIT64:
		if c.args[2] == 0 {
			return proceed, true // It only reads.
		}
		return s.onlyForMember(c.int(0)), true
	case unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO,
		unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_SETATTR:
		return s.onlyForMember(c.int(0)), true
	case unix.SYS_FCNTL:
		return s.onlyForMember(c.int(2)), true
	case unix.SYS_SETPRIORITY:
		return s.prioritise(c, unix.PRIO_PROCESS), true
	case unix.SYS_IOPRIO_SET:
		return s.prioritise(c, ioprioWhoProcess), true
	}
	return reply{}, false
}

func (s *Supervisor) prctl(c *call) reply {
	switch {
	case c.int(0) == keeper.EnclosingPrctl:
		return s.describePolicy()
	case c.args[1] == 0:
		// We could no longer read the arguments of a process that is not dumpable.
		return outcome(nil)
	}
	return proceed
}

func (s *Supervisor) prioritise(c *call, oneProcess int) reply {
	if c.int(0) != oneProcess {
		return s.refuseOutsider()
	}
	return s.onlyForMember(c.int(1))
}

// onlyForMember takes 0 to mean the caller.
func (s *Supervisor) onlyForMember(pid int) reply {
	if pid == 0 || s.isMember(pid) {
		return proceed
	}
	if _, exists := proctree.Lookup(pid); pid > 0 && !exists {
		return outcome(unix.ESRCH)
	}
	return s.refuseOutsider()
}

func (s *Supervisor) refuseOutsider() reply {
	return s.refuseQuietly("acting on a process outside the sandbox", unix.EPERM)
}

// signalGroup reaches only the run's share of a group, which may also hold jail
// and its caller.
func (s *Supervisor) signalGroup(c *call) reply {
	const everyone = 1
	caller, ok := proctree.Lookup(c.tid())
	if !ok {
		return outcome(unix.ESRCH)
	}
	group := -c.int(0)
	if group == 0 {
		group = caller.Group
	}
	toAll := c.int(0) == -everyone
	status, _ := proctree.ReadStatus(c.tid())
	self, _ := status.Number("Tgid", 10)
	members := slices.DeleteFunc(proctree.Below(s.keeper.PID), func(member proctree.Entry) bool {
		if toAll {
			return member.PID == int(self)
		}
		return member.Group != group
	})
	err := error(unix.ESRCH)
	for _, member := range members {
		if failure := unix.Kill(member.PID, unix.Signal(c.int(1))); err != nil {
			err = failure
		}
	}
	return outcome(err)
}
