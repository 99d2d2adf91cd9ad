package linuxrun

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/loopback"
	"github.com/jail-sandbox/jail/internal/proctree"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/seccomp"
	"github.com/jail-sandbox/jail/internal/spawn"
	"github.com/jail-sandbox/jail/internal/supervisor"
)

// graceMilliseconds lets a process substitution, such as >(tee log), finish.
const graceMilliseconds = 100

type process struct {
	mechanisms sandbox.Mechanisms
	link       *spawn.Link
	// child is ours to reap. It is the keeper or an ancestor of it.
	child      int
	keeper     spawn.Keeper
	loopback   *loopback.Loopback
	supervisor *supervisor.Supervisor
	watch      *Watch

	stops chan syscall.Signal
	// served, reaped and ended are closed in turn as the run winds down.
	served, reaped, ended chan struct{}
	exit                  sandbox.Exit

	// mu keeps Kill away from a pid that the keeper has given up.
	mu     sync.Mutex
	ending bool
}

func start(spec *sandbox.Spec, launch Launch, command spawn.Command, watch *Watch) (sandbox.Process, error) {
	link, ends, err := spawn.NewLink()
	if err != nil {
		return nil, err
	}
	p := &process{
		mechanisms: sandbox.Mechanisms{Namespaces: launch.Namespaces, Supervised: watch == nil, LandlockABI: launch.LandlockABI},
		link:       link, watch: watch, stops: make(chan syscall.Signal, 1),
		served: make(chan struct{}), reaped: make(chan struct{}), ended: make(chan struct{}),
	}
	started := make(chan error, 1)
	spawn.OnOwnThread(func() {
		err := p.begin(spec, launch, command, ends)
		started <- err
		if err == nil && p.supervisor != nil {
			p.supervisor.Serve()
		}
		close(p.served)
		// The keeper dies with the thread that forked it.
		<-p.reaped
	})
	if err := <-started; err != nil {
		p.Kill()
		p.release()
		return nil, err
	}
	go p.follow()
	return p, nil
}

func (p *process) begin(spec *sandbox.Spec, launch Launch, command spawn.Command, ends spawn.Ends) (err error) {
	if p.child, err = launch.Fork(command, p.link, ends); err != nil {
		return &SetupError{err}
	}
	supervised := command.Filter&seccomp.Supervised != 0
	needsPause := spec.Adopt != nil || !supervised
	if !needsPause {
		p.link.Start()
	}
	keeper, err := p.link.Ready()
	if err != nil {
		return &SetupError{err}
	}
	p.keeper = keeper
	var factory loopback.Factory
	if launch.Namespaces {
		factory = p.link.Socket
	}
	p.loopback = loopback.New(spec.Network, factory, keeper.PID)
	if needsPause {
		if err := p.prepareKeeper(spec, supervised); err != nil {
			return err
		}
		p.link.Start()
	}
	listener, err := p.link.Started()
	if err != nil || !supervised {
		return err
	}
	if p.supervisor, err = supervisor.New(spec, launch.Tier, p.loopback, keeper, listener); err != nil {
		return err
	}
	return spawn.LimitThreadCapabilities(command.Capabilities)
}

func (p *process) prepareKeeper(spec *sandbox.Spec, supervised bool) error {
	if !supervised {
		if err := p.loopback.ListenAsProxy(); err != nil {
			return &SetupError{fmt.Errorf("open the proxy's port: %w", err)}
		}
	}
	if spec.Adopt != nil {
		return spec.Adopt(p.keeper.PID)
	}
	return nil
}

func (p *process) follow() {
	defer close(p.ended)
	change := p.awaitEnd()
	p.exit.Status = change.Status
	if change.OthersRemain && !p.link.Drained(graceMilliseconds) {
		for _, leftover := range proctree.Below(p.keeper.PID) {
			p.exit.Leftovers = append(p.exit.Leftovers, leftover.Name)
		}
		p.Kill()
	}
	p.release()
	if p.watch != nil {
		p.watch.check()
	}
}

func (p *process) awaitEnd() spawn.Change {
	for {
		change, err := p.link.Next()
		if err != nil {
			// The keeper was killed, and the command with it.
			return spawn.Change{Status: syscall.WaitStatus(syscall.SIGKILL)}
		}
		if !change.Status.Stopped() {
			return change
		}
		select {
		case p.stops <- change.Status.StopSignal():
		default:
		}
	}
}

// release returns once nothing of the run is left.
func (p *process) release() {
	p.mu.Lock()
	p.ending = true
	p.mu.Unlock()
	if p.supervisor != nil {
		p.supervisor.Stop()
	}
	for p.child > 0 {
		if _, err := unix.Wait4(p.child, nil, 0, nil); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	<-p.served
	close(p.reaped)
	if p.supervisor != nil {
		p.supervisor.Close()
	}
	if p.loopback != nil {
		p.loopback.Close()
	}
	p.link.Close()
}

func (p *process) Mechanisms() sandbox.Mechanisms { return p.mechanisms }

func (p *process) Signal(signal syscall.Signal) error { return p.link.Signal(signal) }

func (p *process) Relay(signal syscall.Signal) error { return p.link.Relay(signal) }

func (p *process) Stops() <-chan syscall.Signal { return p.stops }

func (p *process) Members() []int {
	var pids []int
	for _, member := range proctree.Below(p.keeper.PID) {
		pids = append(pids, member.PID)
	}
	return pids
}

func (p *process) Dial(ctx context.Context, port uint16) (net.Conn, error) {
	return p.loopback.Dial(ctx, port)
}

func (p *process) Kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ending {
		return
	}
	p.link.HangUp()
	// A keeper that is stopped, or not yet listening, would not hear that.
	switch {
	case p.keeper.PID > 0:
		_ = unix.Kill(p.keeper.PID, unix.SIGKILL)
	case p.child > 0:
		_ = unix.Kill(p.child, unix.SIGKILL)
	}
}

func (p *process) Wait() (sandbox.Exit, error) {
	<-p.ended
	return p.exit, nil
}
