package verdict

import (
	"fmt"

	"github.com/jail-sandbox/jail/profiles"
)

const (
	builtIn = "built-in"
	// mostAllows bounds the reasons given for a yes. Every ask is kept, since an
	// approval covers only what it was shown.
	mostAllows = 32
	mostMade   = 256
)

// A judge gathers the reasons for one verdict.
type judge struct {
	Result
	policy *profiles.Policy
	// subject is the part of the action that is being judged.
	subject fmt.Stringer
	given   map[reasonKey]bool

	// made holds the new folders that the script has made so far.
	made []string
	// listed counts the names that globs have tried.
	listed int
}

type reasonKey struct{ rule, command, message string }

func newJudge(policy *profiles.Policy) *judge {
	return &judge{policy: policy, Result: Result{Verdict: Allow, Reasons: []Reason{}, Commands: [][]string{}}}
}

// InMode returns a reason as a mode leaves it: some turn an ask into a yes or a no.
func InMode(mode profiles.Mode, reason Reason) Reason {
	switch {
	case reason.Verdict != Ask:
	case mode == profiles.ModeDontAsk || mode == profiles.ModePlan:
		reason.Verdict = Deny
		reason.Message += "; " + string(mode) + " mode asks no one"
	case mode == profiles.ModeBypass && reason.Needs != PersonAlways:
		reason.Verdict = Allow
		reason.Message += "; " + string(mode) + " mode allows it"
	}
	return reason
}

func (j *judge) add(reason Reason) {
	reason = InMode(j.policy.Mode(), reason)
	if stricter := Stricter(j.Verdict, reason.Verdict); stricter != j.Verdict {
		j.Verdict, j.Reasons, j.given = stricter, j.Reasons[:0], nil
	}
	if reason.Verdict != j.Verdict || j.Verdict == Allow && len(j.Reasons) >= mostAllows {
		return
	}
	reason.Command = j.subject.String()
	if j.Verdict != Allow {
		key := reasonKey{reason.Rule, reason.Command, reason.Message}
		if j.given[key] {
			return
		}
		if j.given == nil {
			j.given = map[reasonKey]bool{}
		}
		j.given[key] = true
	}
	j.Reasons = append(j.Reasons, reason)
}

func (j *judge) byRule(rule *profiles.Rule, verdict Verdict, message string) {
	j.add(Reason{Verdict: verdict, Rule: rule.Text, Source: rule.Source, Message: message, Needs: Person})
}

func (j *judge) byMode(verdict Verdict, message, suggest string) {
	j.add(Reason{Verdict: verdict, Rule: string(j.policy.Mode()) + " mode", Source: builtIn, Message: message, Suggest: suggest})
}

// asksByDefault reports whether an action that no rule allows needs approval.
func (j *judge) asksByDefault() bool {
	mode := j.policy.Mode()
	return mode != profiles.ModeDefault && mode != profiles.ModePlan && mode != profiles.ModeBypass
}
