package unconfined

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

func attributes(detach bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: detach, Pdeathsig: syscall.SIGKILL}
}

// setRlimits acts just after the start. The limits are only a backstop to the
// watchdog, and an enclosing jail may refuse the call.
func setRlimits(pid int, limits []sandbox.Rlimit) error {
	for _, limit := range limits {
		err := unix.Prlimit(pid, limit.Resource, &unix.Rlimit{Cur: limit.Max, Max: limit.Max}, nil)
		if err != nil && !errors.Is(err, unix.ESRCH) && !errors.Is(err, unix.EPERM) {
			return err
		}
	}
	return nil
}
