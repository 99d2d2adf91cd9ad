package main

import (
	"errors"
	"os"
	"strconv"
	"syscall"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/foreground"
)

// exitStatus is an error that ends the program with that status and no message.
type exitStatus int //nolint:errname // reads as what it is at each return

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// signalError ends the program by the signal that ended its command. A shell
// tells that from a status: it leaves a loop only if Ctrl-C killed the child.
type signalError syscall.Signal

func (s signalError) Error() string { return syscall.Signal(s).String() }

// statusFailure says that jail itself could not go on.
const statusFailure = 125

// statusOf reports err, unless it is a plain status, and gives the exit status.
func statusOf(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if signal, ok := errors.AsType[signalError](err); ok {
		foreground.Die(syscall.Signal(signal))
	}
	display.Printf(os.Stderr, "%v", err)
	return statusFailure
}
