package main

import (
	"errors"
	"os"
	"strconv"

	"github.com/jail-sandbox/jail/internal/display"
)

// exitStatus is an error that ends the program with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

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
	display.Printf(os.Stderr, "%v", err)
	return statusFailure
}
