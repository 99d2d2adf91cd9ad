// Package govpolicy reads and applies policy files in the schema of the Agent
// Governance Toolkit.
package govpolicy

import (
	"fmt"
	"time"
)

// A Set is the policy files of all layers. It is immutable.
type Set struct {
	Thresholds Thresholds
	Warnings   []string
	files      []*file
}

type file struct {
	path string
	// rules is ordered by priority, then by place in the file.
	rules       []rule
	defaultDeny bool
}

type rule struct {
	name, description string
	condition         condition
	effect            Effect
	priority          int
	approvers         []string
	rate              Rate
}

// An Effect is what a rule does to an action.
type Effect string

// The effects, as a file spells them.
const (
	Allow           Effect = "allow"
	Warn            Effect = "warn"
	Log             Effect = "log"
	Deny            Effect = "deny"
	RequireApproval Effect = "require_approval"
	RateLimit       Effect = "rate_limit"
)

// A Rate admits Calls in any one Window.
type Rate struct {
	Calls  int
	Window time.Duration
	// Text is the limit as the file has it.
	Text string
}

// A Ruling is one file's answer.
type Ruling struct {
	Effect       Effect
	Rule, Source string
	Description  string
	Approvers    []string
	Rate         Rate
}

// Empty reports whether there is no file, and so no need to call Evaluate.
func (s *Set) Empty() bool { return len(s.files) == 0 }

// Evaluate gives the answer of each file that has more to say than "allow".
// Files answer separately, so that no rule in one can lift a rule in another.
func (s *Set) Evaluate(fields Fields) []Ruling {
	var rulings []Ruling
	for _, f := range s.files {
		if ruling := f.evaluate(fields); ruling.Effect != Allow {
			ruling.Source = f.path
			rulings = append(rulings, ruling)
		}
	}
	return rulings
}

func (f *file) evaluate(fields Fields) Ruling {
	for _, r := range f.rules {
		switch holds, err := r.condition.holds(fields); {
		case err != nil:
			return Ruling{Effect: Deny, Rule: r.name, Description: fmt.Sprintf("its condition cannot be evaluated: %v", err)}
		case holds:
			return Ruling{Effect: r.effect, Rule: r.name, Description: r.description, Approvers: r.approvers, Rate: r.rate}
		}
	}
	if f.defaultDeny {
		return Ruling{Effect: Deny, Rule: "default_action", Description: "no rule matches, and default_action is not allow"}
	}
	return Ruling{Effect: Allow}
}
