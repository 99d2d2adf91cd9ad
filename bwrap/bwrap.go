// Package bwrap confines commands with bubblewrap, for Linux kernels that have
// no Landlock. The seccomp filter, the supervisor and the proxy are the same as
// with Landlock, but the supervisor performs every open.
//
// Inside bubblewrap, the running program is executed once more to start the
// command. That happens while this package is initialised, before main.
package bwrap

import (
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

//nolint:gochecknoinits // It only sets a variable.
func init() { sandbox.NewBwrap = func() sandbox.Backend { return backend{} } }

// Render lists bubblewrap's arguments for a policy, for a person to read. To run
// a command, use package launcher.
func Render(policy *profiles.Policy) (string, error) { return backend{}.Render(policy) }

type backend struct{}

func (backend) Name() string { return "bwrap" }
