package spawn

import (
	"fmt"
	"syscall"

	"github.com/jail-sandbox/jail/internal/keeper"
)

// Purposes of the steps whose failure callers tell apart.
const (
	PurposeFilter = "load the seccomp filter"
	PurposeExec   = "execute the command"
)

const purposeDescriptors = "pass descriptors to the command"

// A StepError is a system call of the set-up that failed.
type StepError struct {
	Purpose string
	Errno   syscall.Errno
}

func (e *StepError) Error() string { return fmt.Sprintf("%s: %v", e.Purpose, e.Errno) }

func (e *StepError) Unwrap() error { return e.Errno }

func (l *Link) failure(event keeper.Message) *StepError {
	failure := &StepError{l.purposeOf(event.B), syscall.Errno(event.A)}
	if failure.Purpose == purposeDescriptors && failure.Errno == syscall.EBADF {
		failure.Errno = syscall.EMFILE // The number lay above the limit.
	}
	return failure
}

func (l *Link) purposeOf(step int32) string {
	switch step {
	case keeper.TaskNamespaces:
		return "create namespaces"
	case keeper.TaskDescriptors:
		return purposeDescriptors
	case keeper.TaskProcess:
		return "start a process"
	case keeper.TaskProgram:
		return "load the sandbox's plan"
	}
	return l.steps[step].purpose
}
