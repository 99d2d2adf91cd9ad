package approval

import (
	"errors"

	"golang.org/x/sys/unix"
)

// The values of p_stat in <sys/proc.h>.
const (
	processStopped = 4
	processZombie  = 5
)

// isHeld reports whether pid is stopped or gone, and adds it to still.
func isHeld(pid int, still stillness) bool {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return errors.Is(unix.Kill(pid, 0), unix.ESRCH)
	}
	still[pid] = 0
	return info.Proc.P_stat == processStopped || info.Proc.P_stat == processZombie
}
