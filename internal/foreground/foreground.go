// Package foreground makes this process stand in for one command towards its
// caller: signals go through to the command, and when the command stops or is
// killed, so is this process.
package foreground

import (
	"context"
	"sync"
	"syscall"
	"time"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

// InterruptedError is the cause of a cancellation by a signal that came while there
// was no command to take it.
type InterruptedError struct{ Signal syscall.Signal }

func (e InterruptedError) Error() string { return "ended by a signal: " + e.Signal.String() }

// A StandIn owns this process's signals.
type StandIn struct {
	cancel   context.CancelCauseFunc
	catching chan struct{}

	// mu is held while the command starts, so a signal waits for it.
	mu       sync.Mutex
	command  sandbox.Process
	finished chan struct{}
	jobs     jobControl
}

type contextKey struct{}

// Begin catches signals for the rest of the process's life. A command launched
// with the returned context shares our terminal and process group, and gets
// those signals. With no command running, one that would have ended this
// process cancels the context with [InterruptedError].
func Begin(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	s := &StandIn{cancel: cancel, catching: make(chan struct{})}
	// Each caught signal costs a round trip between threads, so this overlaps
	// with the rest of start-up.
	go s.catch()
	return context.WithValue(ctx, contextKey{}, s)
}

// From returns the context's stand-in, or nil.
func From(ctx context.Context) *StandIn {
	s, _ := ctx.Value(contextKey{}).(*StandIn)
	return s
}

// Start calls start, and stands in for its process until [StandIn.End]. If
// this process is stopped when a non-zero timeout runs out, it is woken.
func (s *StandIn) Start(timeout time.Duration, start func() (sandbox.Process, error)) (sandbox.Process, error) {
	<-s.catching
	s.mu.Lock()
	defer s.mu.Unlock()
	command, err := start()
	if err != nil {
		return nil, err
	}
	s.command, s.finished = command, make(chan struct{})
	s.follow(timeout)
	return command, nil
}

// End is called once nothing of the run is left. It takes the terminal back if
// the command left it elsewhere.
func (s *StandIn) End() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.finished)
	s.command = nil
	s.jobs.end()
}
