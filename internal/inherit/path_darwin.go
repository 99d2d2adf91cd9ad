package inherit

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	descriptorDir = "/dev/fd"
	pathOnly      = unix.O_EVTONLY
)

func pathOf(fd int, _ *unix.Stat_t) (string, error) {
	var path [unix.PathMax]byte
	if _, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), unix.F_GETPATH, uintptr(unsafe.Pointer(&path))); errno != 0 {
		return "", errno
	}
	return unix.ByteSliceToString(path[:]), nil
}
