//go:build linux && libseccomp

// Likedocker runs a program with the seccomp profile and the capabilities of a
// default Docker container.
//
//	likedocker PROGRAM [ARG...]
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

var dockerCapabilities = map[int]string{
	unix.CAP_AUDIT_WRITE:      "CAP_AUDIT_WRITE",
	unix.CAP_CHOWN:            "CAP_CHOWN",
	unix.CAP_DAC_OVERRIDE:     "CAP_DAC_OVERRIDE",
	unix.CAP_FOWNER:           "CAP_FOWNER",
	unix.CAP_FSETID:           "CAP_FSETID",
	unix.CAP_KILL:             "CAP_KILL",
	unix.CAP_MKNOD:            "CAP_MKNOD",
	unix.CAP_NET_BIND_SERVICE: "CAP_NET_BIND_SERVICE",
	unix.CAP_NET_RAW:          "CAP_NET_RAW",
	unix.CAP_SETFCAP:          "CAP_SETFCAP",
	unix.CAP_SETGID:           "CAP_SETGID",
	unix.CAP_SETPCAP:          "CAP_SETPCAP",
	unix.CAP_SETUID:           "CAP_SETUID",
	unix.CAP_SYS_CHROOT:       "CAP_SYS_CHROOT",
}

func main() {
	fmt.Fprintln(os.Stderr, "likedocker:", run(os.Args[1:]))
	os.Exit(125)
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New("usage: likedocker PROGRAM [ARG...]")
	}
	program, err := exec.LookPath(args[0])
	if err != nil {
		return err
	}
	// Capabilities belong to a thread, and this is the one that will exec.
	runtime.LockOSThread()
	if err := loadProfile(); err != nil {
		return fmt.Errorf("loading the seccomp profile: %w", err)
	}
	if os.Geteuid() == 0 {
		if err := boundCapabilities(); err != nil {
			return fmt.Errorf("dropping capabilities: %w", err)
		}
	}
	return unix.Exec(program, args, os.Environ())
}

// boundCapabilities shrinks the bounding set, which is all that root has after an exec.
func boundCapabilities() error {
	for capability := 0; ; capability++ {
		if _, kept := dockerCapabilities[capability]; kept {
			continue
		}
		switch err := unix.Prctl(unix.PR_CAPBSET_DROP, uintptr(capability), 0, 0, 0); {
		case errors.Is(err, unix.EINVAL): // past the kernel's last capability
			return nil
		case err != nil:
			return err
		}
	}
}
