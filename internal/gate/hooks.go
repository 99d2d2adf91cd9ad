package gate

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/credential"
	"github.com/jail-sandbox/jail/internal/hooks"
	"github.com/jail-sandbox/jail/internal/verdict"
)

// A Result is how an action ended.
type Result struct {
	ExitCode int
	// Stdout and Stderr hold the output, where the caller has captured it.
	Stdout, Stderr string
	Interrupted    bool
	Duration       time.Duration
}

// Feedback is what hooks made of a result.
type Feedback struct {
	// Blocked says that a hook objects. The action cannot be undone.
	Blocked bool
	// Text is for the agent. It has been screened, but not escaped.
	Text string
}

// After runs the PostToolUse hooks, and after a failure the PostToolUseFailure
// hooks too.
func (g *Gate) After(ctx context.Context, action Action, result Result) Feedback {
	action = g.rules.complete(action)
	opinions := g.runHooks(ctx, hooks.PostToolUse, action, &result)
	if result.ExitCode != 0 || result.Interrupted {
		opinions = append(opinions, g.runHooks(ctx, hooks.PostToolUseFailure, action, &result)...)
	}
	var feedback Feedback
	var lines []string
	for _, opinion := range opinions {
		switch opinion.Decision {
		case hooks.Deny:
			feedback.Blocked, lines = true, append(lines, cmp.Or(opinion.Reason, "a hook objects to the result"))
		case hooks.Failed:
			g.warn(hookRule(hooks.PostToolUse, opinion.Hook) + ": " + opinion.Reason)
		default:
		}
		if opinion.Decision == hooks.Deny || opinion.Decision == hooks.Failed {
			detail := append(action.detail(), audit.String("rule", hookRule(hooks.PostToolUse, opinion.Hook)), audit.String("reason", opinion.Reason))
			if err := g.Record(string(hooks.PostToolUse), string(opinion.Decision), detail); err != nil {
				g.warn(err.Error())
			}
		}
		if opinion.Context != "" {
			lines = append(lines, opinion.Context)
		}
	}
	feedback.Text = g.screenText(strings.Join(lines, "\n"), action)
	return feedback
}

func (d *decision) consultHooks(ctx context.Context) {
	// A connection is part of a command that hooks have seen.
	if d.action.Tool == Connect {
		return
	}
	var allowed bool
	var contexts []string
	for _, opinion := range d.runHooks(ctx, hooks.PreToolUse, d.action, nil) {
		if opinion.Context != "" {
			contexts = append(contexts, opinion.Context)
		}
		if opinion.Decision == hooks.NoOpinion || opinion.Decision == hooks.Allow {
			allowed = allowed || opinion.Decision == hooks.Allow
			continue
		}
		reason := verdict.Reason{
			Rule: hookRule(hooks.PreToolUse, opinion.Hook), Source: opinion.Hook.Source, Command: d.action.subject(),
			Message: cmp.Or(d.screenText(opinion.Reason, d.action), "a hook said "+string(opinion.Decision)),
		}
		switch opinion.Decision {
		case hooks.Ask:
			reason.Verdict, reason.Needs = verdict.Ask, verdict.Person
		case hooks.Failed:
			// It might have denied, so not even bypassPermissions answers for it.
			reason.Verdict, reason.Needs = verdict.Ask, verdict.PersonAlways
		default:
			reason.Verdict = verdict.Deny
		}
		d.add(reason)
	}
	d.hookContext = d.screenText(strings.Join(contexts, "\n"), d.action)
	if allowed {
		d.settle("hook", anyoneMayAnswer)
	}
}

func hookRule(event hooks.Event, hook hooks.Hook) string {
	return string(event) + " hook " + quote(cmp.Or(hook.Command, hook.Type))
}

func (g *Gate) runHooks(ctx context.Context, event hooks.Event, action Action, result *Result) []hooks.Opinion {
	policy := g.config.Policy
	var configured []hooks.Hook
	for _, group := range policy.Settings().Hooks[string(event)] {
		for _, hook := range group.Hooks {
			configured = append(configured, hooks.Hook{
				Matcher: group.Matcher, Source: group.Source, Type: hook.Type, Command: hook.Command, Args: hook.Args,
				Timeout:        time.Duration(min(hook.Timeout, time.Hour.Seconds()) * float64(time.Second)),
				BlockOnFailure: hook.OnFailure == "block",
			})
		}
	}
	if len(configured) == 0 {
		return nil
	}
	names := hookNames(action.Tool)
	input := hooks.Input{
		SessionID: g.rules.session, Cwd: cmp.Or(action.Dir, policy.Workspace()), Event: event, PermissionMode: string(policy.Mode()),
		AgentID: g.Identity(), ToolName: names[0], ToolInput: g.hookArguments(action),
	}
	if result != nil {
		input.DurationMS = result.Duration.Milliseconds()
		input.ToolResponse = &hooks.ToolResponse{
			Stdout: result.Stdout, Stderr: result.Stderr, Interrupted: result.Interrupted, ExitCode: result.ExitCode,
		}
		if event == hooks.PostToolUseFailure {
			input.Error = strings.TrimSpace("Exit code " + strconv.Itoa(result.ExitCode) + "\n" + result.Stderr)
		}
	}
	return hooks.Run(ctx, configured, hooks.Call{
		Input: input, Aliases: append(names[1:], string(action.Tool)), Dir: policy.Workspace(), Env: g.hookEnvironment(),
	})
}

// hookNames gives Claude Code's names for a tool, the closest first.
func hookNames(tool Tool) []string {
	switch tool {
	case ShellRun, Unsandboxed:
		return []string{"Bash", string(ShellRun)}
	case ReadFile:
		return []string{"Read"}
	case ListFiles:
		return []string{"LS", "Glob", "Read"}
	case WriteFile:
		return []string{"Write", "Edit"}
	case DeleteFile:
		return []string{"Delete", "Write", "Edit"}
	case SendMessage:
		return []string{"SendMessage"}
	default:
		return []string{"WebFetch"}
	}
}

func (g *Gate) hookArguments(action Action) hooks.ToolInput {
	switch {
	case action.isCommand():
		return hooks.ToolInput{Command: action.subject(), Unsandboxed: action.Tool == Unsandboxed}
	case action.Tool == HTTPRequest:
		return hooks.ToolInput{URL: action.URL, Method: action.Method}
	case action.Tool == SendMessage:
		return hooks.ToolInput{To: action.To, Content: action.Content}
	}
	return hooks.ToolInput{FilePath: g.config.Policy.Resolve(action.Path), Content: action.Content}
}

// hookEnvironment is a command's, less even the credentials kept for commands.
func (g *Gate) hookEnvironment() []string {
	policy := g.config.Policy
	references := []string{policy.Settings().AutoMode.Key}
	for _, secret := range policy.Settings().Secrets {
		references = append(references, secret.From, "env:"+secret.Name)
	}
	env := slices.DeleteFunc(slices.Clone(policy.Environment(g.environ())), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return credential.IsName(name) || credential.IsHandle(name) || credential.IsValue(value) || slices.Contains(references, "env:"+name)
	})
	return append(env, "CLAUDE_PROJECT_DIR="+policy.Workspace())
}
