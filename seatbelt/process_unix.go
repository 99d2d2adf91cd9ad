//go:build unix

package seatbelt

import (
	"context"
	"errors"
	"net"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

type process struct {
	pid      int
	reaped   atomic.Bool
	family   *family
	detached bool
	stops    chan syscall.Signal

	done chan struct{}
	exit sandbox.Exit
	err  error
}

// watch follows a started command, and calls finish when nothing of it is left.
func watch(child *os.Process, sys system, detached bool, finish func()) *process {
	p := &process{
		pid:      child.Pid,
		family:   newFamily(child.Pid, detached, sys.processes),
		detached: detached,
		stops:    make(chan syscall.Signal, 1),
		done:     make(chan struct{}),
	}
	_ = child.Release() // its Wait does not report stops
	go p.track()
	go func() {
		defer close(p.done)
		p.exit.Status, p.err = p.reap()
		p.exit.Leftovers = p.family.kill()
		finish()
	}()
	return p
}

func (p *process) reap() (syscall.WaitStatus, error) {
	defer p.reaped.Store(true)
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(p.pid, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil || status.Exited() || status.Signaled():
			return status, err
		default:
			select {
			// Not StopSignal: on macOS it takes SIGSTOP for "continued".
			case p.stops <- syscall.Signal(status >> 8 & 0xff):
			default:
			}
		}
	}
}

// track notes descendants while their parents live. macOS has no subreaper.
func (p *process) track() {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			p.family.living()
		case <-p.done:
			return
		}
	}
}

func (p *process) Mechanisms() sandbox.Mechanisms { return sandbox.Mechanisms{} }

func (p *process) Signal(signal syscall.Signal) error {
	if p.reaped.Load() {
		return os.ErrProcessDone
	}
	return syscall.Kill(p.pid, signal)
}

// Relay can't learn who sent a signal. It takes the terminal's signals to have
// come from the terminal whenever the run is in its foreground.
func (p *process) Relay(signal syscall.Signal) error {
	fromKeys := signal == syscall.SIGINT || signal == syscall.SIGQUIT || signal == syscall.SIGTSTP || signal == syscall.SIGWINCH
	if fromKeys && !p.detached && inForeground() {
		return nil
	}
	return p.Signal(signal)
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}

func (p *process) Stops() <-chan syscall.Signal { return p.stops }

func (p *process) Members() []int {
	var pids []int
	for _, member := range p.family.living() {
		pids = append(pids, member.pid)
	}
	return pids
}

func (p *process) Dial(ctx context.Context, port uint16) (net.Conn, error) {
	var dialer net.Dialer
	return dialer.DialContext(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
}

func (p *process) Kill() {
	p.family.kill()
	_ = p.Signal(syscall.SIGKILL)
}

func (p *process) Wait() (sandbox.Exit, error) {
	<-p.done
	return p.exit, p.err
}
