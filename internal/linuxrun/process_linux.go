package linuxrun

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/keeper"
	"github.com/jail-sandbox/jail/internal/loopback"
	"github.com/jail-sandbox/jail/internal/proctree"
	"github.com/jail-sandbox/jail/internal/protect"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/spawn"
	"github.com/jail-sandbox/jail/internal/supervisor"
)

// graceMilliseconds lets a process substitution, such as >(tee log), finish.
const graceMilliseconds = 100

const sweepMilliseconds = 5000

type process struct {
	mechanisms sandbox.Mechanisms
	link       *spawn.Link
	child      keeper.Child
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
	p := &process{
		mechanisms: sandbox.Mechanisms{Namespaces: launch.Namespaces, Supervised: watch == nil, LandlockABI: launch.LandlockABI},
		watch:      watch, stops: make(chan syscall.Signal, 1),
		served: make(chan struct{}), reaped: make(chan struct{}), ended: make(chan struct{}),
	}
	started, ruled := make(chan error, 1), make(chan error, 1)
	spawn.OnOwnThread(func() {
		err := p.begin(spec, launch, command, ruled)
		started <- err
		if err == nil && p.supervisor != nil {
			p.supervisor.Serve()
		}
		close(p.served)
		// The keeper dies with the thread that forked it.
		<-p.reaped
	})
	if launch.AddRules != nil {
		ruled <- launch.AddRules()
	}
	close(ruled)
	if err := <-started; err != nil {
		if p.link == nil {
			close(p.reaped)
		} else {
			p.Kill()
			p.release()
		}
		return nil, err
	}
	go p.follow()
	return p, nil
}

func (p *process) begin(spec *sandbox.Spec, launch Launch, command spawn.Command, ruled <-chan error) (err error) {
	if p.child, err = launch.Keeper(); err != nil {
		return &SetupError{err}
	}
	p.link = spawn.NewLink(p.child.Sockets)
	supervised := p.mechanisms.Supervised
	needsPause := spec.Adopt != nil || !supervised
	plan := &spawn.Plan{Command: command, Ruleset: -1}
	if launch.Complete != nil {
		if err := launch.Complete(p.child, plan); err != nil {
			return &SetupError{err}
		}
	}
	if err := p.link.SetUp(plan); err != nil {
		return err
	}
	if !needsPause {
		p.link.Start()
	}
	judge := protect.New(spec.Policy, spec.Observer)
	if supervised && spec.ExpectsWrites {
		judge.Anticipate()
	}
	if err := <-ruled; err != nil {
		return err
	}
	if !needsPause {
		p.link.Exec()
	}
	ready, err := p.link.Ready()
	if err != nil {
		return &SetupError{err}
	}
	p.keeper = ready
	var factory loopback.Factory
	if launch.Namespaces {
		factory = p.link.Socket
	}
	p.loopback = loopback.New(spec.Network, factory, ready.PID)
	if needsPause {
		if err := p.prepareKeeper(spec, supervised); err != nil {
			return err
		}
		p.link.Start()
		p.link.Exec()
	}
	listener, err := p.link.Started()
	if err != nil || !supervised {
		return err
	}
	if p.supervisor, err = supervisor.New(spec, launch.Tier, judge, p.loopback, ready, listener); err != nil {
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

// release returns once nothing of the run is left, or nothing can end it.
func (p *process) release() {
	p.mu.Lock()
	p.ending = true
	p.mu.Unlock()
	if p.supervisor != nil {
		p.supervisor.Stop()
	}
	p.child.Reap()
	if !p.mechanisms.Namespaces {
		// If the reaper was killed, the keeper sweeps up.
		p.link.Drained(sweepMilliseconds)
		select {
		case <-p.served:
		case <-time.After(sweepMilliseconds * time.Millisecond):
			// Both were killed, and the supervisor waits for a survivor's next call.
			go p.closeWhenServed()
			return
		}
	}
	p.closeWhenServed()
}

func (p *process) closeWhenServed() {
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
	if p.mechanisms.Namespaces {
		_ = unix.Kill(cmp.Or(p.keeper.PID, p.child.PID), unix.SIGKILL)
	}
}

func (p *process) Wait() (sandbox.Exit, error) {
	<-p.ended
	return p.exit, nil
}
