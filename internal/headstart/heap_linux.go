package headstart

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	hugePage = 2 << 20
	// ownPages is a size from which Go gives a value fresh pages, and leaves them untouched.
	ownPages = 40 << 10
)

var padding [2][]byte

// useHugePage trades the hundreds of page faults of a start for one, by moving
// the heap's growth on to memory that can be a huge page. Where the kernel has
// none to give, nothing changes.
func useHugePage() {
	padding[0] = make([]byte, ownPages)
	top := uintptr(unsafe.Pointer(&padding[0][0])) + ownPages
	next := (top + hugePage) &^ (hugePage - 1)
	padding[1] = make([]byte, next-top+ownPages)
	_, _, _ = unix.RawSyscall(unix.SYS_MADVISE, next, hugePage, unix.MADV_HUGEPAGE)
}
