// Package seatbelt confines commands on macOS, through sandbox-exec.
//
// Its profiles are tested by evaluating them, and have not been run on a Mac.
// Seatbelt has no supervisor, so it differs from the Linux back ends in ways
// that docs/backends.md lists.
package seatbelt

import (
	"errors"

	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

//nolint:gochecknoinits // It only sets a variable.
func init() { sandbox.NewSeatbelt = func() sandbox.Backend { return backend{} } }

type backend struct{}

func (backend) Name() string { return "seatbelt" }

func (backend) Start(spec *sandbox.Spec) (sandbox.Process, error) { return startHere(spec) }

func (backend) Render(policy *profiles.Policy) (string, error) { return Render(policy) }

// Render returns a policy's profile, after a comment for each of its parameters.
// It works on any system. To run a command, use package launcher.
func Render(policy *profiles.Policy) (string, error) {
	// A run's proxy gets its port when the run starts.
	p, err := compile(policy, 0)
	if err != nil {
		return "", err
	}
	return p.String(), nil
}

func unsupported(protection, fix string) error {
	return &sandbox.UnavailableError{Protection: protection, Cause: errors.New("Seatbelt has no means for it"), Fix: fix} //nolint:staticcheck // a name
}
