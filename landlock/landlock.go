// Package landlock confines commands on Linux with Landlock, seccomp and a
// supervisor. It adds user, mount, pid, network and IPC namespaces where the
// machine gives them, and holds the same policy where it does not.
package landlock

import "github.com/jail-sandbox/jail/internal/sandbox"

// Options make the back end do with less than the machine has.
type Options struct {
	// NoNamespaces behaves as in a container that refuses them.
	NoNamespaces bool
	// MaxABI, if not 0, is the newest version of Landlock to use.
	MaxABI int
}

// New returns the back end.
func New(options Options) sandbox.Backend { return backend{options} }

type backend struct{ Options }

func (backend) Name() string { return "landlock" }
