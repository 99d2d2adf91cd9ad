package runtimes

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/verdict"
	"github.com/jail-sandbox/jail/profiles"
)

// A ruling is the answer about a call. An allow is never passed on as such, so
// that the runtime's own rules and prompts still apply.
type ruling struct {
	verdict verdict.Verdict
	reason  string
	// command, if set, is to run in the place of the call's own.
	command string
	// context is what the user's hooks want the model to see.
	context string
}

func (c *call) before(ctx context.Context) ruling {
	actions, err := c.actions()
	switch {
	case err != nil:
		return c.refuse(err)
	case kindOf(c.Tool) == kindShell:
		return c.judgeCommand(ctx, actions[0])
	}
	result := c.byToolName()
	for _, action := range actions {
		if result.verdict == verdict.Deny {
			break
		}
		if err := c.checkUnconfined(action); err != nil {
			return c.refuse(err)
		}
		next := rulingOf(c.decide(ctx, action))
		result.verdict = verdict.Stricter(result.verdict, next.verdict)
		result.reason, result.context = joinLines(result.reason, next.reason), joinLines(result.context, next.context)
	}
	return result
}

func (c *call) checkUnconfined(action gate.Action) error {
	switch kindOf(c.Tool) {
	case kindSearch:
		return checkSearch(c.policy, action.Path)
	case kindFetch:
		return checkFetch(c.policy, action.URL)
	default:
		return nil
	}
}

// byToolName applies the rules that name a whole tool which the gate doesn't know.
func (c *call) byToolName() ruling {
	known := c.Tool == profiles.ToolRead || c.Tool == profiles.ToolEdit || c.Tool == profiles.ToolWebFetch
	for _, rule := range c.policy.Rules() {
		if known || rule.Verdict == profiles.Allow || rule.Specifier != "" || !coversTool(rule, c.Tool) {
			continue
		}
		if rule.Verdict == profiles.Ask && c.canRelay() && c.policy.Mode() != profiles.ModeDontAsk && c.policy.Mode() != profiles.ModePlan {
			return ruling{verdict: verdict.Ask, reason: display.Escape(fmt.Sprintf("needs approval: %s [%s, %s]", c.Tool, rule.Text, rule.Source))}
		}
		return c.refuse(fmt.Errorf("%s is under the %s rule %s in %s", c.Tool, rule.Verdict, rule.Text, rule.Source))
	}
	return ruling{verdict: verdict.Allow}
}

// coversTool lets mcp__server stand for all of that server's tools.
func coversTool(rule profiles.Rule, tool string) bool {
	return rule.Covers(tool) || profiles.Rule{Tool: rule.Tool + "__*"}.Covers(tool)
}

func (c *call) refuse(why error) ruling {
	// The call is refused whether or not the log takes it.
	_ = c.gate.Record("tool_call_blocked", string(verdict.Deny), audit.Detail{audit.String("tool", c.Tool), audit.String("reason", why.Error())})
	return ruling{verdict: verdict.Deny, reason: "refused: " + display.Escape(why.Error())}
}

// canRelay reports whether the runtime puts a hook's question to a person. Codex
// ignores one, and Gemini CLI waits for ever when it runs unattended.
func (c *call) canRelay() bool {
	return c.runtime == Claude && slices.Contains([]string{"", "default", "acceptEdits", "plan"}, c.Mode)
}

func (c *call) decide(ctx context.Context, action gate.Action) gate.Outcome {
	action.Relayed = c.canRelay()
	outcome := c.gate.Decide(ctx, action)
	if outcome.Verdict == verdict.Ask && !action.Relayed {
		outcome.Verdict = verdict.Deny
	}
	return outcome
}

func rulingOf(outcome gate.Outcome) ruling {
	return ruling{verdict: outcome.Verdict, reason: outcome.Message, context: outcome.Context}
}

// judgeCommand leaves a command that needs no person to the run, which takes it
// through the gate. It settles the others here, where the runtime can ask.
func (c *call) judgeCommand(ctx context.Context, action gate.Action) ruling {
	pass := passFor(c.policy, c.session, action.Script)
	pass.revoke()
	result := ruling{verdict: verdict.Allow}
	if checked := gate.Check(c.policy, c.agent, nil, action); checked.Verdict != verdict.Allow && !c.isForClassifier(checked) {
		outcome := c.decide(ctx, action)
		if result = rulingOf(outcome); result.verdict == verdict.Deny {
			return result
		}
		if err := pass.issue(outcome.Reasons); err != nil {
			return c.refuse(fmt.Errorf("cannot hand the approval to the run: %w", err))
		}
	}
	if c.hasOurShell() {
		return result
	}
	self, err := Program(c.policy)
	if err != nil {
		return c.refuse(err)
	}
	result.command = Quote(self, "hook", string(c.runtime), "run", c.session, action.Script)
	return result
}

func (c *call) isForClassifier(checked verdict.Result) bool {
	return c.policy.Mode() == profiles.ModeAuto && checked.Verdict == verdict.Ask &&
		!slices.ContainsFunc(checked.Reasons, func(reason verdict.Reason) bool { return reason.Needs != verdict.Anyone })
}

// hasOurShell reports whether the runtime will hand the command to jail-bash. A
// project's settings may name another shell, and a bad one is ignored in silence.
func (c *call) hasOurShell() bool {
	switch c.runtime {
	case Claude:
		return c.Tool == "Bash" && (c.isOurShell(os.Getenv("CLAUDE_CODE_SHELL")) || c.isOurShell(os.Getenv("CLAUDE_CODE_SHELL_PREFIX")))
	case OpenCode:
		return c.isOurShell(c.Shell)
	default:
		return false
	}
}

func (c *call) isOurShell(path string) bool {
	return filepath.Base(path) == ShellName && IsSelf(c.policy, path)
}

func joinLines(first, second string) string {
	if first == "" || second == "" {
		return cmp.Or(first, second)
	}
	return first + "\n" + second
}
