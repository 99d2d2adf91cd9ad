// Package bwrap confines commands with bubblewrap, for Linux kernels that have
// no Landlock. The seccomp filter, the supervisor and the proxy are the same as
// with Landlock, but the supervisor performs every open.
//
// Inside bubblewrap, the running program is executed once more to start the
// command. That happens while this package is initialised, before main.
package bwrap

import "github.com/jail-sandbox/jail/internal/sandbox"

// New returns the back end.
func New() sandbox.Backend { return backend{} }

type backend struct{}

func (backend) Name() string { return "bwrap" }
