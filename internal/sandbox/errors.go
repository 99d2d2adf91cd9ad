package sandbox

import (
	"fmt"
	"syscall"
)

// UnavailableError says that this machine cannot apply a protection.
type UnavailableError struct {
	// Protection is what could not be applied.
	Protection string
	Cause      error
	Fix        string
}

func (e *UnavailableError) Error() string {
	return fmt.Sprintf("cannot apply %s: %v; %s", e.Protection, e.Cause, e.Fix)
}

func (e *UnavailableError) Unwrap() error { return e.Cause }

// ExecError says that the sandbox was ready but the program would not start.
type ExecError struct {
	Path  string
	Errno syscall.Errno
}

func (e *ExecError) Error() string { return fmt.Sprintf("%s: %v", e.Path, e.Errno) }

func (e *ExecError) Unwrap() error { return e.Errno }
