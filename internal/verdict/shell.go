package verdict

import (
	"github.com/jail-sandbox/jail/guard"
	"github.com/jail-sandbox/jail/profiles"
)

// Shell judges a script or a command line.
func Shell(_ *profiles.Policy, analysis *guard.Analysis) Result {
	return Result{Verdict: Allow, Commands: analysis.Argvs()}
}

// Excluded reports whether the whole action may run outside the sandbox.
func Excluded(*profiles.Policy, *guard.Analysis) bool { return false }

// An Op is what a file tool does to a path.
type Op uint8

// The operations of the file tools.
const (
	Read Op = iota
	List
	Write
	Delete
)

// File judges a file tool's use of path.
func File(*profiles.Policy, Op, string) Result { return Result{Verdict: Ask} }

// Fetch judges a request for a URL.
func Fetch(*profiles.Policy, string) Result { return Result{Verdict: Ask} }
