package bwrap

import (
	"fmt"
	"os"
	"os/signal"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/keeper"
)

// helperArgument makes the program act as pid 1 inside bubblewrap.
const helperArgument = "--jail-bwrap-helper"

var helperName = [16]byte{'s', 'a', 'n', 'd', 'b', 'o', 'x', '-', 'h', 'e', 'l', 'p', 'e', 'r'}

// The helper's descriptors.
const (
	selfFD = iota + 3
	controlFD
	factoryFD
)

//nolint:gochecknoinits // A program that uses the library has no other place for this.
func init() {
	if len(os.Args) != 2 || os.Args[1] != helperArgument || os.Getpid() != 1 {
		return
	}
	if err := help(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// help forks the keeper and waits for it.
func help() error {
	// No filter holds this process, so the command must not be able to trace it.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	// Or ps would name it after its descriptor.
	_ = unix.Prctl(unix.PR_SET_NAME, uintptr(unsafe.Pointer(&helperName)), 0, 0, 0)
	// The runtime unblocks the signals that would end it. They are the command's.
	for _, fatal := range [...]os.Signal{
		unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGABRT,
		unix.SIGILL, unix.SIGTRAP, unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGSTKFLT, unix.SIGSYS,
	} {
		if !signal.Ignored(fatal) {
			signal.Notify(make(chan os.Signal, 1), fatal)
		}
	}
	sockets := keeper.Sockets{Control: controlFD, Factory: factoryFD}
	pid, err := keeper.Fork(keeper.GivenNamespaces, sockets)
	if err != nil {
		return os.NewSyscallError("fork", err)
	}
	sockets.Close()
	keeper.Child{PID: pid}.Reap()
	return nil
}
