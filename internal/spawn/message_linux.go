package spawn

import (
	"fmt"
	"syscall"
	"unsafe"
)

// A message passes between the parent and the keeper.
type message struct {
	kind    messageKind
	a, b, c int32
	// purpose is that of a failed step. It travels as text because the parent
	// may not be the process that wrote the script.
	purposeLength int32
	purpose       [240]byte
}

const messageSize = unsafe.Sizeof(message{})

type messageKind int32

const (
	// To the keeper.
	requestStart  messageKind = iota + 1
	requestSignal             // a: signal
	requestRelay              // a: signal
	requestSocket             // a: family, b: type, c: protocol

	// From the keeper.
	eventReady   // a: the keeper's pid as the run sees it
	eventStarted // carries the seccomp listener
	eventFailed  // a: errno
	eventStopped // a: wait status
	eventExited  // a: wait status, b: whether other processes remain
	eventSocket  // a: errno, or carries the socket
)

// Purposes of the steps whose failure callers tell apart.
const (
	PurposeNamespaces = "create namespaces"
	PurposeFilter     = "load the seccomp filter"
	PurposeExec       = "execute the command"
)

// A StepError is a system call of the set-up that failed.
type StepError struct {
	Purpose string
	Errno   syscall.Errno
}

func (e *StepError) Error() string { return fmt.Sprintf("%s: %v", e.Purpose, e.Errno) }

func (e *StepError) Unwrap() error { return e.Errno }
