//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

var processActions = map[string]action{
	"attempt":   attempt,
	"daemonize": daemonize,
	"linger":    linger,
	"type":      func([]string) error { return typeIntoTerminal(0) },
	// The kernel ignores the upper half of the request, and a filter must too.
	"type-disguised": func([]string) error { return typeIntoTerminal(1 << 32) },
	"renice":         func(args []string) error { return unix.Setpriority(unix.PRIO_PROCESS, number(args[0]), 19) },
}

// attempt runs a script where the guard can't read it, so that only the
// sandbox stands in its way.
func attempt([]string) error {
	bash, err := exec.LookPath("bash")
	if err != nil {
		return err
	}
	fmt.Println("the attempt begins")
	return unix.Exec(bash, []string{"bash", os.Getenv("ATTEMPT")}, os.Environ())
}

// daemonize leaves behind a process in a new session, which holds a file's lock.
func daemonize(args []string) error {
	file, err := os.Open(args[0])
	if err != nil {
		return err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX); err != nil {
		return err
	}
	daemon := exec.Command("probe", "linger", args[0])
	daemon.Stdin = file
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return daemon.Start()
}

// linger lasts as long as a file does.
func linger(args []string) error {
	for unix.Access(args[0], unix.F_OK) == nil {
		time.Sleep(100 * time.Millisecond)
	}
	return nil
}

func typeIntoTerminal(disguise uint64) error {
	key := byte('x')
	request := uintptr(disguise | unix.TIOCSTI)
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, 0, request, uintptr(unsafe.Pointer(&key))); errno != 0 {
		return lacking("TIOCSTI", errno, unix.EIO)
	}
	return nil
}
