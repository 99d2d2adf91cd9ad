package unconfined

import (
	"syscall"

	"os"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

// A process on Windows is the command alone; its children are not followed.
type process struct{ child *os.Process }

func start(spec *sandbox.Spec) (sandbox.Process, error) {
	child, err := startProgram(spec, spec.Env, nil)
	if err != nil {
		return nil, err
	}
	return &process{child}, nil
}

func (p *process) Signal(signal syscall.Signal) error { return p.child.Signal(signal) }

// Relay has nothing to do: the console sends its events to every process.
func (*process) Relay(syscall.Signal) error { return nil }

func (*process) Stops() <-chan syscall.Signal { return nil }

func (p *process) Members() []int { return []int{p.child.Pid} }

func (p *process) Kill() { _ = p.child.Kill() }

func (p *process) Wait() (sandbox.Exit, error) {
	state, err := p.child.Wait()
	if err != nil {
		return sandbox.Exit{}, err
	}
	return sandbox.Exit{Status: syscall.WaitStatus{ExitCode: uint32(state.ExitCode())}}, nil
}
