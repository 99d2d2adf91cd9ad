// Package landlock confines commands on Linux with Landlock, seccomp and a
// supervisor. It adds user, mount, pid, network and IPC namespaces where the
// machine gives them, and holds the same policy where it does not.
package landlock

import (
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

//nolint:gochecknoinits // It only sets a variable.
func init() {
	sandbox.NewLandlock = func(options sandbox.Options) sandbox.Backend { return backend{options} }
}

// Render lists the mounts and the rules that a policy comes to on this machine,
// for a person to read. To run a command, use package launcher.
func Render(policy *profiles.Policy) (string, error) { return backend{}.Render(policy) }

type backend struct{ sandbox.Options }

func (backend) Name() string { return "landlock" }
