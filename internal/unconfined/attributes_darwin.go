package unconfined

import (
	"errors"
	"syscall"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

func attributes(detach bool) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: detach} }

func setRlimits(_ int, limits []sandbox.Rlimit) error {
	if len(limits) > 0 {
		return errors.ErrUnsupported
	}
	return nil
}
