//go:build linux || darwin

package approval

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pauseTimeout = 5 * time.Second
	pausePoll    = 5 * time.Millisecond
)

var errNotPaused = errors.New("the running command could not be kept paused, so the question was not safe to ask")

// stillness maps each thread that is held to a count that grows when it runs.
type stillness map[int]uint64

// A pause holds the commands that share the terminal, so that they can neither
// draw over a question nor read its answer.
type pause struct {
	// stopped leaves out processes that were stopped already, and stay so.
	stopped []int
	still   stillness
}

// settle stops every sharer, and returns once two looks in a row find nothing
// running, which also catches a child forked in between.
func (p *pause) settle(ctx context.Context) error {
	pausing.Store(true)
	p.still = nil
	for deadline := time.Now().Add(pauseTimeout); time.Now().Before(deadline); time.Sleep(pausePoll) {
		if err := ctx.Err(); err != nil {
			return err
		}
		still, running := lookAtSharers()
		if len(running) == 0 && p.still != nil && maps.Equal(still, p.still) {
			return nil
		}
		p.still = still
		for _, pid := range running {
			p.still = nil
			if unix.Kill(pid, unix.SIGSTOP) == nil && !slices.Contains(p.stopped, pid) {
				p.stopped = append(p.stopped, pid)
			}
		}
	}
	return errNotPaused
}

// held reports whether nothing has run since settle. A stopped process can
// still wake itself, with a timer that it set to send SIGCONT.
func (p *pause) held() bool {
	still, running := lookAtSharers()
	return len(running) == 0 && maps.Equal(still, p.still)
}

// release wakes children before their parents, so that a shell in the sandbox
// never finds its job stopped.
func (p *pause) release() {
	for _, pid := range slices.Backward(p.stopped) {
		_ = unix.Kill(pid, unix.SIGCONT) // It fails only if the process is gone.
	}
	resumedAt.Store(time.Now().UnixNano())
	pausing.Store(false)
}

func lookAtSharers() (still stillness, running []int) {
	still = stillness{}
	for _, pid := range sharingProcesses() {
		if !isHeld(pid, still) {
			running = append(running, pid)
		}
	}
	return still, running
}
