package backends

import (
	"github.com/jail-sandbox/jail/internal/supervisor"
	"github.com/jail-sandbox/jail/profiles"
)

// Enclosing returns the policy of the jail that this process is inside, if any.
func Enclosing() (profiles.Summary, bool) { return supervisor.Enclosing() }
