package main

import (
	"os/exec"
	"unsafe"

	"golang.org/x/sys/unix"
)

// syscall32 enters the kernel as a 32-bit program does.
func syscall32(number, first, second uint32) int32

// chmod32 makes the call in a child, which a kernel with no 32-bit entry kills.
func chmod32(args []string) error {
	if len(args) == 1 {
		child := exec.Command("probe", "chmod-32-bit", args[0], "now")
		err := child.Run()
		if err != nil && child.ProcessState.ExitCode() != 1 {
			return lackError("32-bit system calls")
		}
		return err
	}
	low, err := unix.Mmap(-1, 0, unix.PathMax, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_32BIT)
	if err != nil {
		return err
	}
	copy(low, args[0])
	const chmod = 15
	if result := syscall32(chmod, uint32(uintptr(unsafe.Pointer(&low[0]))), 0o777); result < 0 {
		return unix.Errno(-result)
	}
	return nil
}
