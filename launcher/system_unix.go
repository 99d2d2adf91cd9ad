//go:build unix

package launcher

import (
	"os"

	"golang.org/x/sys/unix"
)

const signalContinue = unix.SIGCONT

// hasInput reports whether reading a pipe would return at once.
func hasInput(pipe *os.File) (ready bool) {
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) {
			n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			ready = n != 0
		})
	}
	return ready
}
