package main

import (
	"os"
	"os/exec"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// A handicap answers one system call in place of the kernel.
type handicap struct {
	call   uint32
	answer uint32
	flags  uintptr
}

const refused = unix.SECCOMP_RET_ERRNO

var handicaps = map[string]handicap{
	"landlock": {call: unix.SYS_LANDLOCK_CREATE_RULESET, answer: refused | uint32(unix.ENOSYS)},
	"seccomp":  {call: unix.SYS_SECCOMP, answer: refused | uint32(unix.ENOSYS)},
	// As under AppArmor, where a user namespace can be made but has no power.
	"mounts": {call: unix.SYS_MOUNT, answer: refused | uint32(unix.EPERM)},
	// A process can have one listener. This one waits for a call that nobody makes.
	"listener": {call: unix.SYS_VHANGUP, answer: unix.SECCOMP_RET_USER_NOTIF, flags: unix.SECCOMP_FILTER_FLAG_NEW_LISTENER},
}

// without runs a command as on a machine that lacks a feature.
func without(args []string) error {
	h := handicaps[args[0]]
	program, err := bpf.Assemble([]bpf.Instruction{
		bpf.LoadAbsolute{Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: h.call, SkipFalse: 1},
		bpf.RetConstant{Val: h.answer},
		bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW},
	})
	if err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, h.flags, uintptr(unsafe.Pointer(&filter))); errno != 0 {
		return errno
	}
	// A child, because a listener counts only while its descriptor is open.
	command := exec.Command(args[1], args[2:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := command.Run(); command.ProcessState == nil {
		return err
	}
	os.Exit(command.ProcessState.ExitCode())
	return nil
}
