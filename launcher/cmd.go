package launcher

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/jail-sandbox/jail/internal/gate"
)

// A Cmd is one command, in a session of its own with no controlling terminal.
// Set its fields before it starts. It can't be reused.
type Cmd struct {
	// Dir is where the command starts. If empty, it is the workspace.
	Dir string
	// Env is the environment before scrubbing. If nil, it is this process's.
	Env []string
	// Stdin, Stdout and Stderr are as in os/exec: nil is the null device, and
	// one writer given for both outputs gets one write at a time.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// ExtraFiles[i] becomes descriptor 3+i. The policy does not apply to what
	// is already open, so pass only what the command may have.
	ExtraFiles []*os.File

	// Timeout ends the command this long after it has started, with
	// [ErrTimeout]. It can only shorten the policy's.
	Timeout time.Duration
	// TraceReads reports refused reads and system calls too, at some cost.
	TraceReads bool
	// Snapshot records changes to the workspace for "jail diff" and "jail undo".
	Snapshot bool

	sandbox *Sandbox
	ctx     context.Context
	action  gate.Action
	run     *run
}

// Command prepares a program, which is looked up on the PATH of the command's
// own environment. When ctx ends, so does the command with all that it started.
func (s *Sandbox) Command(ctx context.Context, name string, args ...string) *Cmd {
	return &Cmd{sandbox: s, ctx: ctx, action: gate.Action{Tool: gate.ShellRun, Argv: append([]string{name}, args...)}}
}

// Script prepares a script for bash, or for sh where there is none. As with
// bash -c, args become $0, $1 and so on.
func (s *Sandbox) Script(ctx context.Context, script string, args ...string) *Cmd {
	return &Cmd{sandbox: s, ctx: ctx, action: gate.Action{Tool: gate.ShellRun, Script: script, Args: args}}
}

var (
	errNotStarted = errors.New("the command has not been started")
	errStarted    = errors.New("the command has already been started")
)

// Start takes the command through the gate, which may wait for an approval, and
// starts it. If it fails, [Cmd.Wait] still gives a report.
func (c *Cmd) Start() error {
	if c.run != nil {
		return errStarted
	}
	c.run = newRun(c)
	return c.run.start()
}

// Wait waits until nothing of the run is left and its output has been written.
// The report is never nil. Wait may be called more than once.
func (c *Cmd) Wait() (*Report, error) {
	if c.run == nil {
		return &Report{ExitCode: codeFailure}, errNotStarted
	}
	<-c.run.done
	return &c.run.report, c.run.err
}

// Run starts the command and waits for it.
func (c *Cmd) Run() (*Report, error) {
	if err := c.Start(); errors.Is(err, errStarted) {
		return &Report{ExitCode: codeFailure}, err
	}
	return c.Wait()
}

// Output runs the command and returns its standard output.
func (c *Cmd) Output() ([]byte, *Report, error) {
	if c.Stdout != nil {
		return nil, &Report{ExitCode: codeFailure}, errors.New("the command's Stdout is already set")
	}
	var output bytes.Buffer
	c.Stdout = &output
	report, err := c.Run()
	return output.Bytes(), report, err
}

// Signal sends a signal to a started command.
func (c *Cmd) Signal(signal syscall.Signal) error {
	if c.run == nil || c.run.process == nil {
		return errNotStarted
	}
	select {
	case <-c.run.ended:
		return os.ErrProcessDone
	default:
		return c.run.process.Signal(signal)
	}
}
