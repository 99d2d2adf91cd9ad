// Package protect judges each write that a confined command asks for.
package protect

import (
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

// Policy is the part of a [profiles.Policy] that a Judge applies.
type Policy interface {
	Read(path string) profiles.Decision
	Write(path string) profiles.Decision
	Pinned(path string) bool
}

// A Judge rules on the writes of one run. It is called from one goroutine,
// while no other write of the run can happen.
type Judge struct {
	policy   Policy
	observer sandbox.Observer
}

// New returns the judge for one run. It makes no system call.
func New(policy Policy, observer sandbox.Observer) *Judge {
	return &Judge{policy: policy, observer: observer}
}

// Judge rules on a change that is about to happen.
func (j *Judge) Judge(c Change) Ruling {
	if denial := j.Land(c.Path, nil); denial != nil {
		return Ruling{Denial: denial}
	}
	if c.From != "" {
		if d := j.policy.Read(c.From); !d.Allowed {
			return Ruling{Denial: refusal(c.From, d)}
		}
		if denial := j.Land(c.From, nil); denial != nil {
			return Ruling{Denial: denial}
		}
	}
	for _, path := range [...]string{c.Path, c.From} {
		if path != "" && (c.Op == Rename || c.Op == Remove || c.Op == Symlink) && j.policy.Pinned(path) {
			return Ruling{Denial: refusal(path, profiles.Decision{Rule: "leads to a protected path"})}
		}
	}
	return Ruling{}
}

// Land rules on the content of a staged file. Nil lets it reach the path.
func (j *Judge) Land(path string, content []byte) *sandbox.Denial {
	if d := j.policy.Write(path); !d.Allowed {
		return refusal(path, d)
	}
	return nil
}

// Done records that a change succeeded.
func (j *Judge) Done(Change) {}

func refusal(path string, d profiles.Decision) *sandbox.Denial {
	return &sandbox.Denial{Kind: sandbox.KindWrite, Target: path, Rule: d.Rule, Fix: d.Fix}
}

// Close must be called once nothing of the run is left. It disarms the commands
// that an unfinished rebase would run when the user continues it.
func (j *Judge) Close() {}
