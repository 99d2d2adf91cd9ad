package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

const (
	statusBlock  = 2
	maxTextBytes = 10_000
)

type output struct {
	Continue   *bool  `json:"continue"`
	StopReason string `json:"stopReason"`
	Decision   string `json:"decision"`
	Reason     string `json:"reason"`
	// These two are read only so that they do not count as nonsense.
	SuppressOutput bool   `json:"suppressOutput"`
	SystemMessage  string `json:"systemMessage"`

	Specific struct {
		Event             Event           `json:"hookEventName"`
		Decision          string          `json:"permissionDecision"`
		Reason            string          `json:"permissionDecisionReason"`
		AdditionalContext string          `json:"additionalContext"`
		UpdatedInput      json.RawMessage `json:"updatedInput"`
		UpdatedOutput     json.RawMessage `json:"updatedToolOutput"`
	} `json:"hookSpecificOutput"`
}

func interpret(ended ending, input Input) (Opinion, error) {
	complaint := clip(string(ended.stderr))
	if ended.status == statusBlock {
		return Opinion{Decision: Deny, Reason: cmp.Or(complaint, "the hook exited with status 2")}, nil
	}
	opinion, err := parse(ended.stdout, input)
	if ended.status != 0 && opinion.Decision != Deny {
		return Opinion{}, errors.New(strings.TrimSuffix(fmt.Sprintf("it exited with status %d: %s", ended.status, complaint), ": "))
	}
	return opinion, err
}

func parse(stdout []byte, input Input) (Opinion, error) {
	stdout = bytes.TrimSpace(bytes.TrimPrefix(stdout, []byte("\ufeff")))
	// After a call there is nothing left to permit, and formatters chatter.
	if len(stdout) == 0 || input.Event != PreToolUse && stdout[0] != '{' {
		return Opinion{}, nil
	}
	var out output
	if err := json.Unmarshal(stdout, &out); err != nil || stdout[0] != '{' {
		return Opinion{}, fmt.Errorf("it printed %.80q, which is not one JSON object in the hook format", stdout)
	}
	specific := out.Specific
	opinion := Opinion{
		Reason:  clip(cmp.Or(specific.Reason, out.Reason, out.StopReason)),
		Context: clip(specific.AdditionalContext),
	}
	if specific.Decision == "deny" || out.Decision == "block" || out.Decision == "deny" || out.Continue != nil && !*out.Continue {
		opinion.Decision = Deny
		return opinion, nil
	}
	if err := checkActionable(stdout, out, input); err != nil {
		return Opinion{}, err
	}
	for _, word := range []string{out.Decision, specific.Decision} {
		switch word {
		case "":
		case "allow", "approve":
			opinion.Decision = cmp.Or(opinion.Decision, Allow)
		case "ask", "defer":
			opinion.Decision = Ask
		default:
			return Opinion{}, fmt.Errorf("its decision is %.40q; use allow, ask or deny", word)
		}
	}
	return opinion, nil
}

// checkActionable refuses output whose author expects something that would not
// happen: a misplaced key may hold a deny, and an allow that comes with a
// rewrite is for the rewritten call.
func checkActionable(stdout []byte, out output, input Input) error {
	strict := json.NewDecoder(bytes.NewReader(stdout))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&output{}); err != nil {
		return fmt.Errorf("its output has an %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	specific := out.Specific
	if specific.Event != "" && specific.Event != input.Event {
		return fmt.Errorf("it answered %.40q, not %s", specific.Event, input.Event)
	}
	if isSet(specific.UpdatedInput) {
		var updated ToolInput
		if json.Unmarshal(specific.UpdatedInput, &updated) != nil || updated != input.ToolInput {
			return errors.New("it rewrote the call with updatedInput, and jail runs a call only as given")
		}
	}
	if isSet(specific.UpdatedOutput) {
		return errors.New("it set updatedToolOutput, and jail does not rewrite output")
	}
	return nil
}

func isSet(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

func clip(text string) string {
	if text = strings.TrimSpace(text); len(text) > maxTextBytes {
		return strings.ToValidUTF8(text[:maxTextBytes], "") + "..."
	}
	return text
}
