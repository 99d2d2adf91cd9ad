package launcher

import (
	"errors"

	"github.com/jail-sandbox/jail/internal/program"
)

// The reasons, for [errors.Is], that a command did not start or was cut short.
var (
	// ErrRefused says that the gate refused, or that nobody approved.
	ErrRefused = errors.New("refused")
	// ErrNotFound says that there is no such command.
	ErrNotFound = errors.New("command not found")
	// ErrNotExecutable says that the file exists but can't be executed.
	ErrNotExecutable = errors.New("cannot be executed")
	// ErrUnavailable says that a protection can't be applied here.
	ErrUnavailable = errors.New("no sandbox available")
	// ErrTimeout says that a timeout ended the command.
	ErrTimeout = errors.New("timed out")
)

// The exit codes that are jail's and not the command's.
const (
	codeTimeout  = 124
	codeFailure  = 125
	codeRefused  = 126
	codeNotFound = 127
	codeSignal   = 128
)

// A reasonError is one of the reasons above, in its own words.
type reasonError struct {
	reason  error
	message string
}

func (e *reasonError) Error() string { return e.message }

func (e *reasonError) Unwrap() error { return e.reason }

// withReason gives a program's failure to start its public reason.
func withReason(err error) error {
	failure, ok := errors.AsType[*program.Error](err)
	switch {
	case !ok:
		return err
	case failure.Missing:
		return &reasonError{ErrNotFound, failure.Error()}
	default:
		return &reasonError{ErrNotExecutable, failure.Error()}
	}
}

func exitCodeOf(startErr error) int {
	switch {
	case errors.Is(startErr, ErrNotFound):
		return codeNotFound
	case errors.Is(startErr, ErrRefused), errors.Is(startErr, ErrNotExecutable):
		return codeRefused
	default:
		return codeFailure
	}
}
