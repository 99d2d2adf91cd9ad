package launcher

import (
	"context"
	"slices"

	"github.com/jail-sandbox/jail/internal/approval"
	"github.com/jail-sandbox/jail/internal/gate"
)

// A Question asks whether an action may go ahead. Its text comes from the agent
// and is not escaped.
type Question struct {
	// Kind is [KindCommand], or [KindConnect] for a running command's connection.
	Kind Kind
	// Unsandboxed says that the command would run with no sandbox at all.
	Unsandboxed bool
	// Subject is the command, or the host and port.
	Subject string
	// Dir is the folder in which a command would start.
	Dir string
	// Concerns holds the parts that need approval.
	Concerns []Concern
	// Widest is the widest answer on offer. A wider one counts as this.
	Widest Answer
}

// A Concern is one part of an action, and why it needs approval.
type Concern struct{ Part, Why string }

// An Answer says how far an approval reaches.
type Answer uint8

// The answers. AllowAlways adds a rule to the user's settings file.
const (
	Deny Answer = iota
	AllowOnce
	AllowSession
	AllowAlways
)

var answers = [...]approval.Answer{Deny: approval.Deny, AllowOnce: approval.Once, AllowSession: approval.Session, AllowAlways: approval.Always}

func approverOf(approve func(context.Context, Question) (Answer, error)) approval.Approver {
	return approval.Func(func(ctx context.Context, request approval.Request) (approval.Answer, error) {
		question := Question{
			Kind: KindCommand, Unsandboxed: gate.Tool(request.Tool) == gate.Unsandboxed,
			Subject: request.Subject, Dir: request.Dir, Widest: Answer(slices.Index(answers[:], request.Widest)),
		}
		if gate.Tool(request.Tool) == gate.Connect {
			question.Kind = KindConnect
		}
		for _, part := range request.Parts {
			question.Concerns = append(question.Concerns, Concern{Part: part.Text, Why: part.Why})
		}
		answer, err := approve(ctx, question)
		if answer > AllowAlways {
			answer = Deny
		}
		return answers[answer], err
	})
}
