package backends

import (
	"fmt"

	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
	"github.com/jail-sandbox/jail/seatbelt"
)

func named(name string, _ bool, _ int) (sandbox.Backend, error) {
	if name == "seatbelt" {
		return seatbelt.New(), nil
	}
	return nil, fmt.Errorf("this build has no %s back end", name)
}

// Enclosing returns the policy of the jail that this process is inside, if any.
func Enclosing() (profiles.Summary, bool) { return profiles.Summary{}, false }
