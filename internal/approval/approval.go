// Package approval puts the gate's questions to a person.
package approval

import (
	"context"
	"errors"
	"fmt"
)

// An Approver reaches a person. It may be called concurrently.
type Approver interface {
	// Approve waits for the answer. Any error is a refusal; [ErrNobody] says
	// that the question reached no one.
	Approve(context.Context, Request) (Answer, error)
}

// ErrNobody says that there is no person to ask.
var ErrNobody = errors.New("nobody to ask")

// Func makes a function an [Approver].
type Func func(context.Context, Request) (Answer, error)

// Approve calls f.
func (f Func) Approve(ctx context.Context, request Request) (Answer, error) { return f(ctx, request) }

// An Answer says how far an approval reaches.
type Answer uint8

// The answers, from the narrowest to the widest.
const (
	Deny Answer = iota
	Once
	Session
	Always
)

func (a Answer) String() string {
	switch a {
	case Once:
		return "once"
	case Session:
		return "session"
	case Always:
		return "always"
	default:
		return "deny"
	}
}

// MarshalText implements [encoding.TextMarshaler].
func (a Answer) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (a *Answer) UnmarshalText(text []byte) error {
	for answer := range Always + 1 {
		if answer.String() == string(text) {
			*a = answer
			return nil
		}
	}
	return fmt.Errorf("%.40q is no answer; use deny, once, session or always", text)
}

// A Request is one question. Its strings are untrusted and not escaped.
type Request struct {
	// Agent is the identity of the agent that wants to act.
	Agent string `json:"agent"`
	// Tool names the kind of action.
	Tool string `json:"tool"`
	// Subject is the whole command, path, URL or host.
	Subject string `json:"subject"`
	// Dir is the folder in which a command would start.
	Dir string `json:"dir,omitempty"`
	// Parts holds what needs approval, and why.
	Parts []Part `json:"parts"`
	// Widest is the widest answer on offer. A wider one counts as Widest.
	Widest Answer `json:"widest"`
	// Rules holds what [Always] would add to the user's settings.
	Rules []string `json:"rules,omitempty"`
	// Running says that a sandboxed command caused the question, and is alive.
	Running bool `json:"running"`
	// Outside says that an approval opens a path, or does without the sandbox.
	Outside bool `json:"outside"`
}

// A Part is one piece of an action that needs approval.
type Part struct {
	Text string `json:"text"`
	Why  string `json:"why"`
}
