package launcher

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

// timeoutGrace lets a command that timed out remove its lock files.
const timeoutGrace = time.Second

// abort ends the command, now or as soon as it has started, and makes reason
// the run's error.
func (r *run) abort(reason error) {
	r.cutShort.CompareAndSwap(nil, &reason)
	go func() {
		if <-r.started; r.process != nil {
			r.kill()
		}
	}()
}

func (r *run) kill() {
	select {
	case <-r.ended:
	default:
		r.process.Kill()
	}
}

// timeout is the shorter of the command's and the policy's, or 0 for none.
func (r *run) timeout() time.Duration {
	limit := time.Duration(r.policy.Settings().Sandbox.Limits.Timeout)
	if r.Timeout > 0 && (limit == 0 || r.Timeout < limit) {
		return r.Timeout
	}
	return limit
}

func (r *run) timeOut() {
	fix := "give it a longer timeout"
	if r.timeout() == time.Duration(r.policy.Settings().Sandbox.Limits.Timeout) {
		fix = "raise the limit with --timeout"
	}
	var reason error = &reasonError{ErrTimeout, fmt.Sprintf("the command timed out and was ended after %v; %s", r.timeout(), fix)}
	r.cutShort.CompareAndSwap(nil, &reason)
	for _, pid := range r.process.Members() {
		if member, err := os.FindProcess(pid); err == nil {
			// If these fail the process is gone, or the kill follows.
			_, _, _ = member.Signal(syscall.SIGTERM), member.Signal(signalContinue), member.Release()
		}
	}
	select {
	case <-r.ended:
	case <-time.After(timeoutGrace):
		r.kill()
	}
}

// await waits for the command, and ends it when the context or the time does.
func (r *run) await() (sandbox.Exit, error) {
	defer close(r.ended)
	defer context.AfterFunc(r.ctx, func() { r.abort(context.Cause(r.ctx)) })()
	if limit := r.timeout(); limit > 0 {
		defer time.AfterFunc(limit, r.timeOut).Stop()
	}
	r.enforcer.Watch(r.process)
	return r.process.Wait()
}
