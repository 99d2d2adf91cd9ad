// Package verdict weighs an action against a policy's rules, the built-in
// knowledge of commands, and the mode.
package verdict

import "github.com/jail-sandbox/jail/profiles"

// A Verdict says whether an action may go ahead.
type Verdict string

// The verdicts, from the most lenient to the strictest.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

// Stricter returns the stricter of two verdicts. An invalid one counts as Deny.
func Stricter(a, b Verdict) Verdict {
	switch {
	case a == Allow && b == Allow:
		return Allow
	case (a == Allow || a == Ask) && (b == Allow || b == Ask):
		return Ask
	}
	return Deny
}

// Needs says who may answer an ask.
type Needs uint8

const (
	// Anyone covers a person, a hook and auto mode's classifier.
	Anyone Needs = iota
	// Person marks an ask rule, which the classifier may not answer.
	Person
	// PersonAlways marks a protected path or a secret store, which need a
	// person even under bypassPermissions.
	PersonAlways
)

// A Reason is one ground for a verdict.
type Reason struct {
	Verdict Verdict `json:"verdict"`
	// Rule is the rule, the built-in danger or the mode that decided.
	Rule string `json:"rule"`
	// Source is the settings file that holds the rule, "flags" or "built-in".
	Source string `json:"source"`
	// Command is the part of the action that the reason is about.
	Command string `json:"command"`
	Message string `json:"message"`

	Needs Needs `json:"-"`
	// Grants is what an approval must open in the sandbox.
	Grants profiles.Grants `json:"-"`
	// Suggest is the allow rule that would settle this ask for good. It is
	// empty when no allow rule can.
	Suggest string `json:"-"`
}

// A Result is the verdict on one action. It is the strictest of its reasons,
// and holds only the reasons that have that verdict.
type Result struct {
	Verdict Verdict  `json:"verdict"`
	Reasons []Reason `json:"reasons"`
	// Commands holds every simple command found.
	Commands [][]string `json:"commands"`
}
