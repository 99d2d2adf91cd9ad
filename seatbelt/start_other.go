//go:build !darwin

package seatbelt

import (
	"errors"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

func startHere(*sandbox.Spec) (sandbox.Process, error) {
	return nil, &sandbox.UnavailableError{
		Protection: "Seatbelt",
		Cause:      errors.New("this is not macOS"),
		Fix:        "use --backend auto",
	}
}
