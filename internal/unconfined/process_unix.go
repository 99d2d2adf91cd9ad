//go:build unix

package unconfined

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jail-sandbox/jail/internal/foreground"
	"github.com/jail-sandbox/jail/internal/proctree"
	"github.com/jail-sandbox/jail/internal/sandbox"
)

// killRounds bounds the chase of a tree that forks, or that we may not signal.
const killRounds = 50

type process struct {
	child    *os.Process
	pid      int
	detached bool
	// marker is an environment entry by which orphans are recognised.
	marker string
	reaped atomic.Bool
	stops  chan syscall.Signal
	done   chan struct{}
	exit   sandbox.Exit
	err    error
}

func start(spec *sandbox.Spec) (sandbox.Process, error) {
	p := &process{
		detached: spec.Detach,
		marker:   "JAIL_RUN_" + rand.Text() + "=1",
		stops:    make(chan syscall.Signal, 1),
		done:     make(chan struct{}),
	}
	started := make(chan error)
	go func() {
		// The parent-death signal follows the thread that forked.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := p.spawn(spec)
		started <- err
		if err == nil {
			p.reap()
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (p *process) spawn(spec *sandbox.Spec) (err error) {
	p.child, err = startProgram(spec, append(slices.Clip(spec.Env), p.marker), attributes(spec.Detach))
	if err != nil {
		return err
	}
	p.pid = p.child.Pid
	if err := setRlimits(p.pid, spec.Rlimits); err != nil {
		p.Kill()
		p.reap()
		return fmt.Errorf("cannot set resource limits: %w", err)
	}
	return nil
}

func (p *process) reap() {
	defer close(p.done)
	for {
		_, err := syscall.Wait4(p.pid, &p.exit.Status, syscall.WUNTRACED, nil)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if p.err = err; err != nil || p.exit.Status.Exited() || p.exit.Status.Signaled() {
			break
		}
		select {
		case p.stops <- stopSignal(p.exit.Status):
		default:
		}
	}
	p.reaped.Store(true)
	for _, leftover := range p.tree() {
		p.exit.Leftovers = append(p.exit.Leftovers, leftover.Name)
	}
	if len(p.exit.Leftovers) > 0 {
		p.Kill()
	}
}

// stopSignal reads the bits itself, since Go on macOS takes SIGSTOP for a
// continuation.
func stopSignal(status syscall.WaitStatus) syscall.Signal { return syscall.Signal(status >> 8 & 0xff) }

func (p *process) tree() []proctree.Entry {
	return proctree.Descendants(proctree.Table(), func(entry proctree.Entry) bool {
		return entry.PID == p.pid && !p.reaped.Load() ||
			entry.Group == p.pid && p.detached ||
			proctree.HasVariable(entry.PID, p.marker)
	})
}

func (p *process) Members() []int {
	var pids []int
	for _, entry := range p.tree() {
		pids = append(pids, entry.PID)
	}
	return pids
}

func (p *process) Kill() {
	for range killRounds {
		members := p.Members()
		if len(members) == 0 {
			break
		}
		for _, pid := range members {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended by itself.
		}
		time.Sleep(time.Millisecond)
	}
	_ = p.Signal(syscall.SIGKILL) // In case the process table is hidden.
}

func (p *process) Signal(signal syscall.Signal) error {
	if p.reaped.Load() {
		return os.ErrProcessDone
	}
	return p.child.Signal(signal)
}

// Relay can't see who sent a signal, so it takes those that a terminal
// generates to have come from the terminal while we are in its foreground.
func (p *process) Relay(signal syscall.Signal) error {
	switch signal {
	case syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTSTP, syscall.SIGWINCH:
		if !p.detached && foreground.OwnsTerminal() {
			return nil
		}
	}
	return p.Signal(signal)
}

func (p *process) Stops() <-chan syscall.Signal { return p.stops }

func (p *process) Wait() (sandbox.Exit, error) {
	<-p.done
	return p.exit, p.err
}
