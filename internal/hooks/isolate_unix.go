//go:build unix

package hooks

import (
	"os/exec"
	"syscall"
)

// isolate keeps a hook off the terminal, and has a timeout end its children too.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
