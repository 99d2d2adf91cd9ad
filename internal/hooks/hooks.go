// Package hooks runs the user's programs before and after a tool call, in
// Claude Code's JSON form.
package hooks

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// An Event is the moment at which a hook runs.
type Event string

// The events.
const (
	PreToolUse         Event = "PreToolUse"
	PostToolUse        Event = "PostToolUse"
	PostToolUseFailure Event = "PostToolUseFailure"
)

// A Hook is one program to run.
type Hook struct {
	// Matcher is a list of tool names or a regular expression. Empty and "*" match all.
	Matcher string
	Type    string
	// Command is a shell script, or with Args the name of a program.
	Command string
	Args    []string
	Timeout time.Duration
	// BlockOnFailure makes a failure a deny instead of an ask.
	BlockOnFailure bool
	Source         string
}

// Input is what a hook reads on stdin.
type Input struct {
	SessionID      string        `json:"session_id"`
	TranscriptPath string        `json:"transcript_path"`
	Cwd            string        `json:"cwd"`
	Event          Event         `json:"hook_event_name"`
	PermissionMode string        `json:"permission_mode"`
	AgentID        string        `json:"agent_id"`
	ToolName       string        `json:"tool_name"`
	ToolInput      ToolInput     `json:"tool_input"`
	ToolResponse   *ToolResponse `json:"tool_response,omitempty"`
	Error          string        `json:"error,omitempty"`
	DurationMS     int64         `json:"duration_ms,omitempty"`
}

// ToolInput holds a call's arguments.
type ToolInput struct {
	Command     string `json:"command,omitempty"`
	Unsandboxed bool   `json:"dangerouslyDisableSandbox,omitempty"`
	FilePath    string `json:"file_path,omitempty"`
	Content     string `json:"content,omitempty"`
	URL         string `json:"url,omitempty"`
	Method      string `json:"method,omitempty"`
	To          string `json:"to,omitempty"`
}

// ToolResponse holds a call's result.
type ToolResponse struct {
	Stdout      string `json:"stdout"`
	Stderr      string `json:"stderr"`
	Interrupted bool   `json:"interrupted"`
	ExitCode    int    `json:"exit_code"`
}

// A Call is one occasion to run hooks.
type Call struct {
	Input Input
	// Aliases holds other names of the tool that a matcher may use.
	Aliases []string
	// Dir is where hooks start, and Env is their whole environment.
	Dir string
	Env []string
}

// A Decision is what a hook made of a call.
type Decision string

// The decisions.
const (
	NoOpinion Decision = ""
	Allow     Decision = "allow"
	Ask       Decision = "ask"
	Deny      Decision = "deny"
	// Failed covers a crash, a hang, and output that cannot be acted on.
	Failed Decision = "failed"
)

// An Opinion is one hook's answer.
type Opinion struct {
	Hook     Hook
	Decision Decision
	Reason   string
	// Context is text that the hook wants the agent to see.
	Context string
}

// Run runs the matching hooks side by side, and gives their opinions in order.
func Run(ctx context.Context, all []Hook, call Call) []Opinion {
	names := append([]string{call.Input.ToolName}, call.Aliases...)
	var opinions []Opinion
	for _, hook := range all {
		if matched, err := hook.matches(names); err != nil {
			opinions = append(opinions, hook.failed(err))
		} else if matched {
			opinions = append(opinions, Opinion{Hook: hook})
		}
	}
	var running sync.WaitGroup
	for i, opinion := range opinions {
		if opinion.Decision == NoOpinion {
			running.Go(func() { opinions[i] = opinion.Hook.consult(ctx, call) })
		}
	}
	running.Wait()
	return opinions
}

func (h Hook) matches(names []string) (bool, error) {
	matcher := strings.TrimSpace(h.Matcher)
	if matcher == "" || matcher == "*" || slices.Contains(names, matcher) {
		return true, nil
	}
	if strings.Trim(strings.ToLower(matcher), "abcdefghijklmnopqrstuvwxyz0123456789_-|, ") == "" {
		listed := strings.FieldsFunc(matcher, func(r rune) bool { return r == '|' || r == ',' || r == ' ' })
		return slices.ContainsFunc(listed, func(name string) bool { return slices.Contains(names, name) }), nil
	}
	pattern, err := regexp.Compile(matcher)
	if err != nil {
		return false, fmt.Errorf("its matcher is not a regular expression: %w", err)
	}
	return slices.ContainsFunc(names, pattern.MatchString), nil
}

func (h Hook) consult(ctx context.Context, call Call) Opinion {
	if h.Type != "" && h.Type != "command" {
		return h.failed(fmt.Errorf("its type is %q, and only \"command\" can be run", h.Type))
	}
	input, err := json.Marshal(call.Input)
	if err != nil {
		return h.failed(err)
	}
	ended, err := h.execute(ctx, call, append(input, '\n'))
	if err != nil {
		return h.failed(err)
	}
	opinion, err := interpret(ended, call.Input)
	if err != nil {
		return h.failed(err)
	}
	opinion.Hook = h
	return opinion
}

func (h Hook) failed(err error) Opinion {
	opinion := Opinion{Hook: h, Decision: Failed, Reason: "the hook failed: " + err.Error()}
	if h.BlockOnFailure {
		opinion.Decision = Deny
	}
	return opinion
}
