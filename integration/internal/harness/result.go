//go:build unix

package harness

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

// A Result is how a command ended. Its Want methods end the test on a mismatch.
type Result struct {
	Stdout, Stderr string
	// Exit is the status as a shell reports it: 128+N after signal N.
	Exit int
	// Signal is the signal that killed the process, or 0.
	Signal syscall.Signal

	t    testing.TB
	args []string
}

func (r Result) String() string {
	return fmt.Sprintf("%q\nexit: %d\nstdout: %s\nstderr: %s", r.args, r.Exit, r.Stdout, r.Stderr)
}

func (r Result) want(ok bool, what string) Result {
	r.t.Helper()
	if !ok {
		r.t.Fatalf("want %s from %v", what, r)
	}
	return r
}

// WantExit checks the exit status.
func (r Result) WantExit(status int) Result {
	r.t.Helper()
	return r.want(r.Exit == status, fmt.Sprint("exit ", status))
}

// WantFailure checks that the command ran and failed, so jail's own statuses
// (124 to 127) don't count.
func (r Result) WantFailure() Result {
	r.t.Helper()
	return r.want(r.Exit != 0 && (r.Exit < 124 || r.Exit > 127), "the command's own failure")
}

// WantStdout checks that stdout contains each text.
func (r Result) WantStdout(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		r.want(strings.Contains(r.Stdout, text), fmt.Sprintf("%q on stdout", text))
	}
	return r
}

// WantExactStdout checks all of stdout.
func (r Result) WantExactStdout(text string) Result {
	r.t.Helper()
	return r.want(r.Stdout == text, fmt.Sprintf("exactly %q on stdout", text))
}

// WantStderr checks that stderr contains each text.
func (r Result) WantStderr(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		r.want(strings.Contains(r.Stderr, text), fmt.Sprintf("%q on stderr", text))
	}
	return r
}

// WantQuiet checks that stderr is empty.
func (r Result) WantQuiet() Result {
	r.t.Helper()
	return r.want(r.Stderr == "", "nothing on stderr")
}

// WantNoOutput checks that neither stream contains text.
func (r Result) WantNoOutput(text string) Result {
	r.t.Helper()
	return r.want(!strings.Contains(r.Stdout+r.Stderr, text), fmt.Sprintf("no %q", text))
}
