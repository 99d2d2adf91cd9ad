package runtimes

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/verdict"
)

// A reply has the fields of every dialect. Codex runs the original command if it
// meets one that it doesn't expect, so each runtime gets only its own.
type reply struct {
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Specific struct {
		Event        string          `json:"hookEventName"`
		Decision     verdict.Verdict `json:"permissionDecision,omitempty"`
		Reason       string          `json:"permissionDecisionReason,omitempty"`
		UpdatedInput arguments       `json:"updatedInput,omitempty"`
		GeminiInput  arguments       `json:"tool_input,omitempty"`
		Output       json.RawMessage `json:"updatedToolOutput,omitempty"`
		Context      string          `json:"additionalContext,omitempty"`
	} `json:"hookSpecificOutput"`
}

func (c *call) send(out io.Writer, r reply) error {
	r.Specific.Event = c.Name
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

func (c *call) answer(out io.Writer, ruled ruling) error {
	if ruled == (ruling{verdict: verdict.Allow}) {
		return nil
	}
	var r reply
	if strings.Contains(ruled.reason, "with --allow") {
		ruled.reason += "\nthese tools take no flags: ask the user to add the matching setting to " + display.Escape(c.policy.UserSettingsFile())
	}
	if ruled.verdict != verdict.Allow {
		r.Specific.Decision, r.Specific.Reason = ruled.verdict, "jail: "+strings.ReplaceAll(ruled.reason, "\n", "\njail: ")
	}
	if ruled.command != "" {
		// Any string encodes.
		c.Input["command"], _ = json.Marshal(ruled.command)
		r.Specific.UpdatedInput = c.Input
	}
	switch specific := &r.Specific; c.runtime {
	case Gemini:
		r.Decision, r.Reason, specific.GeminiInput = string(specific.Decision), specific.Reason, specific.UpdatedInput
		specific.Decision, specific.Reason, specific.UpdatedInput = "", "", nil
	case Codex:
		if ruled.command != "" {
			specific.Decision = verdict.Allow
		}
	default:
		specific.Context = ruled.context
	}
	return c.send(out, r)
}

// replaceResult has the model see screened in the place of a tool's result.
func (c *call) replaceResult(r *reply, screened json.RawMessage) {
	if c.runtime == Claude || c.runtime == OpenCode {
		r.Specific.Output = screened
		return
	}
	// These two can only withhold a result, and show the reason instead.
	r.Decision, r.Reason = "block", string(screened)
	_ = json.Unmarshal(screened, &r.Reason) // Anything but a string stays JSON.
	if c.runtime == Gemini {
		r.Decision = string(verdict.Deny)
	}
}
