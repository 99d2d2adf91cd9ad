package headstart

import (
	"syscall"
	"unsafe"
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
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, next, hugePage, syscall.MADV_HUGEPAGE)
}

// growStack grows the stack once, while it is shallow. Each later growth would
// read the tables of every function on it, which are not yet in memory.
//
//go:noinline
func growStack(index int) byte {
	var frame [24 << 10]byte
	return frame[index]
}
