// Package unconfined runs a command with no confinement of its own: inside
// another jail, or where a person or a setting has chosen to go without.
package unconfined

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"syscall"

	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

// Backend is a [sandbox.Backend] whose value is its name in reports.
type Backend string

// The reasons to run without confinement.
const (
	Nested Backend = "nested"
	None   Backend = "none"
)

// Name implements [sandbox.Backend].
func (b Backend) Name() string { return string(b) }

// Render implements [sandbox.Backend].
func (Backend) Render(*profiles.Policy) (string, error) { return "no confinement\n", nil }

// Start implements [sandbox.Backend]. The policy and the network play no part.
func (Backend) Start(spec *sandbox.Spec) (sandbox.Process, error) { return start(spec) }

func startProgram(spec *sandbox.Spec, env []string, sys *syscall.SysProcAttr) (*os.Process, error) {
	// A nil environment would mean our own, unscrubbed.
	env = append([]string{}, env...)
	child, err := os.StartProcess(spec.Path, spec.Args, &os.ProcAttr{Dir: spec.Dir, Env: env, Files: spec.Files, Sys: sys})
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return nil, &sandbox.ExecError{Path: spec.Path, Errno: errno}
	}
	return child, err
}

func (*process) Mechanisms() sandbox.Mechanisms { return sandbox.Mechanisms{} }

func (*process) Dial(ctx context.Context, port uint16) (net.Conn, error) {
	var dialer net.Dialer
	return dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port).String())
}
