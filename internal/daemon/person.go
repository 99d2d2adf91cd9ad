package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/jail-sandbox/jail/internal/approval"
)

// CodeNobody is the [Failure] of a question that no console is there to show.
const CodeNobody = "nobody"

// A Reply is a person's answer to a question.
type Reply struct {
	Answer *approval.Answer `json:"answer"`
}

// Presence says whether a console is attached.
type Presence struct {
	Attended bool `json:"attended"`
}

// A Person is reached on the terminal, else through the console of the daemon
// in this data directory. It costs nothing until there is a question.
type Person string

// Approve implements [approval.Approver].
func (dataDir Person) Approve(ctx context.Context, request approval.Request) (approval.Answer, error) {
	if terminal, ok := approval.Terminal(); ok {
		return terminal.Approve(ctx, request)
	}
	question, err := json.Marshal(request)
	if err != nil {
		return approval.Deny, err
	}
	reply, err := callOnce[Reply](ctx, string(dataDir), http.MethodPost, "/v1/prompts", question)
	if failure, ok := errors.AsType[*Failure](err); ok && failure.Code == CodeNobody || errors.Is(err, ErrNotRunning) {
		return approval.Deny, approval.ErrNobody
	}
	if err != nil || reply.Answer == nil {
		return approval.Deny, err
	}
	return *reply.Answer, nil
}

// Reachable reports whether a question would be shown to anyone just now.
func (dataDir Person) Reachable() bool {
	if _, ok := approval.Terminal(); ok {
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), greetingPatience)
	defer cancel()
	presence, err := callOnce[Presence](ctx, string(dataDir), http.MethodGet, "/v1/console", nil)
	return err == nil && presence.Attended
}
