package limits

import (
	"errors"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

func makeCgroups(Limits) []*cgroup { return nil }

func backstops(limits Limits) ([]sandbox.Rlimit, error) {
	if limits == (Limits{}) {
		return nil, nil
	}
	return nil, &sandbox.UnavailableError{
		Protection: "memory and process limits",
		Cause:      errors.ErrUnsupported,
		Fix:        "leave out --max-memory and --max-procs on Windows",
	}
}

func firstExceeded(Limits, []int) Resource { return "" }
