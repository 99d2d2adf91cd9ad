//go:build !linux

package bwrap

import (
	"errors"

	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

var errNotLinux = &sandbox.UnavailableError{Protection: "bubblewrap", Cause: errors.New("only Linux has it"), Fix: "use --backend auto"}

func (backend) Start(*sandbox.Spec) (sandbox.Process, error) { return nil, errNotLinux }

func (backend) Render(*profiles.Policy) (string, error) { return "", errNotLinux }
