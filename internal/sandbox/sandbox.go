// Package sandbox is the contract between the launcher and the back ends.
package sandbox

import (
	"context"
	"net"
	"net/netip"
	"os"
	"syscall"

	"github.com/jail-sandbox/jail/profiles"
)

// A Backend turns a policy into one system's confinement.
type Backend interface {
	// Name is the back end's name in flags and reports.
	Name() string
	// Start returns once the command has been executed. If it fails, the
	// command never ran: the error is an *ExecError when only the exec
	// failed, and an *UnavailableError when the machine lacks something.
	Start(*Spec) (Process, error)
	// Render describes the confinement that Start would apply.
	Render(*profiles.Policy) (string, error)
}

// An Anticipator is a back end that can begin work before there is a policy.
type Anticipator interface {
	// Anticipate returns at once. The next Start uses what fits its policy.
	Anticipate()
}

// Spec is one command and everything that its confinement needs.
type Spec struct {
	Policy *profiles.Policy

	// Path is the program's absolute path, and Args starts with its name.
	Path string
	Args []string
	// Env is already scrubbed. The back end adds the proxy variables.
	Env []string
	Dir string
	// Files[n] becomes descriptor n. A nil entry is left closed.
	Files []*os.File

	// Detach starts the command in a session of its own, away from the
	// caller's terminal and process group.
	Detach bool
	// TraceReads reports refused reads and system calls too.
	TraceReads bool
	// ExpectsWrites is a hint that the command is about to change a file.
	ExpectsWrites bool
	// Rlimits are set on the command before it starts.
	Rlimits []Rlimit
	// Adopt, if set, is given the host pid of the run's first process before
	// that process has any child, so that it can be moved into a cgroup.
	Adopt func(pid int) error
	// BeforeChange, if set, is called just before a supervised run creates,
	// alters, moves or removes a path. An error refuses the change.
	BeforeChange func(path string) error
	// BeforeMove, if set, is likewise called before a rename, which changes
	// every path below its two ends as well.
	BeforeMove func(from, to string) error

	Network  Network
	Observer Observer
}

// Rlimit caps one resource, soft and hard alike.
type Rlimit struct {
	Resource int
	Max      uint64
}

// A Process is a running command and all that it has started.
type Process interface {
	// Mechanisms says what holds this run.
	Mechanisms() Mechanisms
	// Signal sends a signal to the command.
	Signal(syscall.Signal) error
	// Relay passes on a signal that jail received, unless it was sent to the
	// whole process group and so has reached the command already.
	Relay(syscall.Signal) error
	// Stops delivers the signal each time job control stops the command.
	Stops() <-chan syscall.Signal
	// Members lists the host pids of the command and its descendants.
	Members() []int
	// Dial connects to a server that the run has on its loopback.
	Dial(ctx context.Context, port uint16) (net.Conn, error)
	// Kill ends the whole tree.
	Kill()
	// Wait returns once the command has ended and nothing of the run is left.
	Wait() (Exit, error)
}

// Mechanisms names the kernel features that a run got.
type Mechanisms struct {
	Namespaces  bool
	Supervised  bool
	LandlockABI int
}

// Exit is how a command ended.
type Exit struct {
	Status syscall.WaitStatus
	// Leftovers names the background processes that had to be ended.
	Leftovers []string
}

// Network is the run's only way out. Its methods are called concurrently.
type Network interface {
	// ServeProxy serves one HTTP or SOCKS5 proxy client, and closes it.
	ServeProxy(net.Conn)
	// Admit judges a connection that the command makes with no proxy. If it
	// may go on, serve carries it and closes it; serve(nil) gives it up. A
	// syscall.Errno in the error's chain is what the command's connect gets.
	Admit(ctx context.Context, to netip.AddrPort) (serve func(net.Conn), err error)
	// AnswerDNS answers one DNS message, or returns nil to drop it.
	AnswerDNS(ctx context.Context, query []byte) []byte
	// Listening announces that the run now has a server on a loopback port.
	Listening(port uint16)
}
