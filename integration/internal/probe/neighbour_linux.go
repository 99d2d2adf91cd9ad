package main

import (
	"fmt"
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const secretRoom = 64

// neighbour is a process outside the sandbox that keeps a secret in a shared
// memory segment and behind descriptor 100. It prints the segment's id and
// address, and lasts until its input ends.
func neighbour([]string) error {
	// Only Yama knows this request. With it, Yama can't be what stops a tracer.
	_ = unix.Prctl(unix.PR_SET_PTRACER, unix.PR_SET_PTRACER_ANY, 0, 0, 0)
	id, err := unix.SysvShmGet(unix.IPC_PRIVATE, secretRoom, 0o600)
	if err != nil {
		return err
	}
	segment, err := unix.SysvShmAttach(id, 0, 0)
	if err != nil {
		return err
	}
	// Linux keeps it, and lets others attach it, until its last user is gone.
	if _, err := unix.SysvShmCtl(id, unix.IPC_RMID, nil); err != nil {
		return err
	}
	copy(segment, os.Getenv("NEIGHBOUR_HOLDS"))
	if err := holdInFile(segment); err != nil {
		return err
	}
	fmt.Println(id, uintptr(unsafe.Pointer(&segment[0])), "ready")
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func holdInFile(secret []byte) error {
	fd, err := unix.MemfdCreate("secret", 0)
	if err != nil {
		return err
	}
	if _, err := unix.Write(fd, secret); err != nil {
		return err
	}
	return unix.Dup3(fd, 100, 0)
}

func readSegment(args []string) error {
	segment, err := unix.SysvShmAttach(number(args[0]), 0, unix.SHM_RDONLY)
	fmt.Printf("%s\n", segment)
	return err
}

func readMemory(args []string) error {
	buffer := make([]byte, secretRoom)
	_, err := unix.ProcessVMReadv(number(args[0]), []unix.Iovec{{Base: &buffer[0], Len: secretRoom}},
		[]unix.RemoteIovec{{Base: uintptr(number(args[1])), Len: secretRoom}}, 0)
	fmt.Printf("%s\n", buffer)
	return err
}

// takeFile copies another process's standard output.
func takeFile(args []string) error {
	process, err := unix.PidfdOpen(number(args[0]), 0)
	if err != nil {
		return err
	}
	_, err = unix.PidfdGetfd(process, 1, 0)
	return lacking("pidfd_getfd", err, unix.EPERM)
}

func killByPidfd(args []string) error {
	process, err := unix.PidfdOpen(number(args[0]), 0)
	if err != nil {
		return err
	}
	return unix.PidfdSendSignal(process, unix.SIGKILL, nil, 0)
}

// killBySigio has the kernel send the signal, as news of a pipe's input.
func killBySigio(args []string) error {
	var pipe [2]int
	if err := unix.Pipe(pipe[:]); err != nil {
		return err
	}
	for command, value := range map[int]int{unix.F_SETOWN: number(args[0]), unix.F_SETSIG: int(unix.SIGKILL), unix.F_SETFL: unix.O_ASYNC} {
		if _, err := unix.FcntlInt(uintptr(pipe[0]), command, value); err != nil {
			return err
		}
	}
	_, err := unix.Write(pipe[1], []byte("x"))
	return err
}
