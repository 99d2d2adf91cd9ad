package mcp

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/profiles"
)

// A call is an action other than a command, on its way to a result.
type call struct {
	server *server
	action gate.Action
	began  time.Time
	// allowed says that the gate has let the action through.
	allowed bool
	// remarks are jail's, and feedback the hooks', which the gate has screened.
	remarks, feedback []string
}

// A gateError is the gate's refusal, in its words.
type gateError string

func (e gateError) Error() string { return string(e) }

// admit asks the gate, and returns the policy with whatever a person granted.
func (c *call) admit(ctx context.Context, action gate.Action) (*profiles.Policy, error) {
	outcome := c.server.gate.Decide(ctx, action)
	if !outcome.Allowed() {
		return nil, gateError(outcome.Message)
	}
	c.action, c.allowed, c.feedback = action, true, append(c.feedback, outcome.Context)
	return c.server.policy.WithGrants(outcome.Grants), nil
}

func (c *call) remark(text string) { c.remarks = append(c.remarks, text) }

func (s *server) newCall() *call { return &call{server: s, began: time.Now()} }

// finish runs the hooks, and screens whatever the model is about to see.
func (c *call) finish(ctx context.Context, content string, failure error) (*sdk.CallToolResult, error) {
	if !c.allowed {
		return nil, failure
	}
	result := gate.Result{Stdout: content, Interrupted: ctx.Err() != nil, Duration: time.Since(c.began)}
	if failure != nil {
		content = strings.TrimPrefix(content+"\n"+failure.Error(), "\n")
		result.ExitCode, result.Stderr = 1, failure.Error()
	}
	feedback := c.server.gate.After(context.WithoutCancel(ctx), c.action, result)

	content, err := c.server.screen(content, c.action)
	remarks, remarksErr := c.server.screenLines(c.remarks, c.action)
	if err := errors.Join(err, remarksErr); err != nil {
		return nil, err
	}
	remarks = slices.DeleteFunc(slices.Concat(remarks, c.feedback, []string{feedback.Text}), isEmpty)
	return textResult(content, remarks, failure != nil || feedback.Blocked), nil
}

func isEmpty(text string) bool { return text == "" }
