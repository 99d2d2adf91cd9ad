package filetool

import (
	"fmt"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const searchOnly = unix.O_EVTONLY

// checkOpened refuses other names for a file than the one that rules go by: the
// file system ignores case, and /dev/fd and /.vol lead anywhere.
func checkOpened(fd int, name string) error {
	var buffer [unix.PathMax]byte
	if _, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), unix.F_GETPATH, uintptr(unsafe.Pointer(&buffer))); errno != 0 {
		return errno
	}
	switch path := unix.ByteSliceToString(buffer[:]); {
	case path == "/dev" || path == "/.vol" || path == "/System/Volumes":
		return errKernelFile
	case name != "." && name != filepath.Base(path):
		return fmt.Errorf("on disk, %q is spelled %q", name, filepath.Base(path))
	}
	return nil
}
