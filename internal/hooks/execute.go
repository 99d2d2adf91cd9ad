package hooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"
)

const (
	defaultTimeout = time.Minute
	maxOutputBytes = 1 << 20
	// outputGrace is how long a hook's leftover children may hold its pipes.
	outputGrace = time.Second
)

var errTooMuchOutput = errors.New("it printed more than 1 MiB")

type ending struct {
	status         int
	stdout, stderr []byte
}

func (h Hook) execute(ctx context.Context, call Call, input []byte) (ending, error) {
	timeout := h.Timeout
	if timeout <= 0 {
		timeout = defaultTimeout
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not finish in %v", timeout))
	defer cancel()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	name, args := h.Command, h.Args
	if args == nil {
		name, args = shell(), []string{"-c", h.Command}
	}
	stdout, stderr := &boundedBuffer{abort: abort}, &boundedBuffer{abort: abort}
	cmd := exec.CommandContext(ctx, name, args...)               //nolint:gosec // hooks come from trusted settings only
	cmd.Dir, cmd.Env = call.Dir, append([]string{}, call.Env...) // A nil Env would inherit ours.
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), stdout, stderr
	cmd.WaitDelay = outputGrace
	isolate(cmd)

	err := cmd.Run()
	if ctx.Err() != nil {
		return ending{}, context.Cause(ctx)
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil // It has exited, and left something running on purpose.
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !exit.Exited()) {
		return ending{}, err
	}
	return ending{cmd.ProcessState.ExitCode(), stdout.data, stderr.data}, nil
}

// shell prefers fixed paths, since PATH may lead into the workspace.
func shell() string {
	for _, path := range []string{"/bin/bash", "/usr/bin/bash", "/bin/sh"} {
		if _, err := exec.LookPath(path); err == nil {
			return path
		}
	}
	return "sh"
}

type boundedBuffer struct {
	data  []byte
	abort context.CancelCauseFunc
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > maxOutputBytes {
		b.abort(errTooMuchOutput)
		return 0, errTooMuchOutput
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
