package gate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/jail-sandbox/jail/guard"
	"github.com/jail-sandbox/jail/internal/allowlist"
	"github.com/jail-sandbox/jail/internal/govpolicy"
	"github.com/jail-sandbox/jail/internal/session"
	"github.com/jail-sandbox/jail/internal/verdict"
	"github.com/jail-sandbox/jail/profiles"
)

const builtIn = "built-in"

// A rulebook is the part of a decision that has no state and no side effect.
type rulebook struct {
	policy         *profiles.Policy
	files          *govpolicy.Set
	agent, session string
	trust          float64
}

func newRulebook(policy *profiles.Policy, agent string, trust *float64) (*rulebook, error) {
	r := &rulebook{policy: policy, agent: cmp.Or(agent, DefaultAgent)}
	if err := session.CheckAgent(r.agent); err != nil {
		return nil, err
	}
	var sources []govpolicy.Source
	for _, file := range policy.PolicyFiles() {
		sources = append(sources, govpolicy.Source(file))
	}
	var err error
	if r.files, err = govpolicy.Load(sources, isField); err != nil {
		return nil, err
	}
	var warning string
	if r.trust, warning, err = trustOf(policy, r.files.Thresholds, r.agent, trust); warning != "" {
		r.files.Warnings = append(r.files.Warnings, warning)
	}
	return r, err
}

func (r *rulebook) identity() string { return identityOf(r.agent, r.session) }

func (r *rulebook) isAutonomous() bool {
	return r.policy.Mode() == profiles.ModeAuto || r.policy.Mode() == profiles.ModeBypass
}

// A Checker gives verdicts and does nothing else: it runs no hook, asks no
// one, and neither reads nor changes a session. It is safe for concurrent use.
type Checker struct{ rules *rulebook }

// NewChecker reads the policy files, and works out the agent's ring. Only
// Policy, Session, Agent, Trust and Warn are used.
func NewChecker(config Config) (*Checker, error) {
	rules, err := newRulebook(config.Policy, config.Agent, config.Trust)
	if err != nil {
		return nil, err
	}
	rules.session = config.Session
	if config.Warn != nil {
		for _, warning := range rules.files.Warnings {
			config.Warn(warning)
		}
	}
	return &Checker{rules}, nil
}

// Check gives the verdict that [Gate.Decide] starts from.
func (c *Checker) Check(action Action) verdict.Result {
	return c.rules.judge(c.rules.complete(action), c.rules.trust).Result
}

// Check is [Checker.Check] for one action. A bad policy file or score is a deny.
func Check(policy *profiles.Policy, agent string, trust *float64, action Action) verdict.Result {
	checker, err := NewChecker(Config{Policy: policy, Agent: agent, Trust: trust})
	if err != nil {
		return refusal(action, "settings", err.Error())
	}
	return checker.Check(action)
}

// A judgement is a verdict in the making.
type judgement struct {
	verdict.Result
	mode     profiles.Mode
	analysis *guard.Analysis
	// rates and remarks are the rulings of policy files that depend on, or
	// only matter to, a real call.
	rates, remarks []govpolicy.Ruling
}

// add weighs one more reason, which can only make the verdict stricter.
func (j *judgement) add(reason verdict.Reason) {
	reason = verdict.InMode(j.mode, reason)
	if stricter := verdict.Stricter(j.Verdict, reason.Verdict); stricter != j.Verdict {
		j.Verdict, j.Reasons = stricter, nil
	}
	if reason.Verdict == j.Verdict {
		j.Reasons = append(j.Reasons, reason)
	}
}

func denial(action Action, rule, message string) verdict.Reason {
	return verdict.Reason{Verdict: verdict.Deny, Rule: rule, Source: builtIn, Command: action.subject(), Message: message}
}

func refusal(action Action, rule, message string) verdict.Result {
	return verdict.Result{Verdict: verdict.Deny, Reasons: []verdict.Reason{denial(action, rule, message)}}
}

// complete fills in defaults, so that every step sees the same action.
func (r *rulebook) complete(action Action) Action {
	switch {
	case action.isCommand():
		action.Dir = cmp.Or(action.Dir, r.policy.Workspace())
	case action.Tool == HTTPRequest:
		action.Method = strings.ToUpper(cmp.Or(action.Method, "GET"))
	}
	return action
}

func (r *rulebook) judge(action Action, trust float64) judgement {
	j := judgement{mode: r.policy.Mode()}
	j.Result, j.analysis = r.byRules(action)
	j.Verdict = verdict.Stricter(j.Verdict, j.Verdict)
	if action.Tool == Connect {
		r.judgeConnection(&j, action)
	}
	ring := ringOf(trust, r.files.Thresholds)
	if !ring.permits(action.Tool) {
		j.add(denial(action, "ring 3", fmt.Sprintf("%s has trust %v, which is in ring 3: it may only read and list files; from %v it may do more",
			r.agent, trust, r.files.Thresholds.Ring2)))
	}
	if !r.files.Empty() {
		r.applyFiles(&j, action, trust, ring)
	}
	if action.Tool == Unsandboxed {
		r.judgeUnsandboxed(&j, action)
	}
	return j
}

func (r *rulebook) byRules(action Action) (verdict.Result, *guard.Analysis) {
	switch action.Tool {
	case ShellRun, Unsandboxed:
		analysis, err := r.analyse(action)
		if err != nil {
			return refusal(action, "syntax", "the script cannot be judged: "+err.Error()), nil
		}
		return verdict.Shell(r.policy, analysis), analysis
	case ReadFile:
		return verdict.File(r.policy, verdict.Read, action.Path), nil
	case ListFiles:
		return verdict.File(r.policy, verdict.List, action.Path), nil
	case WriteFile:
		return verdict.File(r.policy, verdict.Write, action.Path), nil
	case DeleteFile:
		return verdict.File(r.policy, verdict.Delete, action.Path), nil
	case HTTPRequest:
		return verdict.Fetch(r.policy, action.URL), nil
	case Connect, SendMessage:
		return verdict.Result{Verdict: verdict.Allow}, nil
	}
	return refusal(action, "unknown tool", fmt.Sprintf("there is no tool %q", action.Tool)), nil
}

func (r *rulebook) analyse(action Action) (*guard.Analysis, error) {
	context := guard.Context{Dir: action.Dir, Home: r.policy.Home(), Args: action.Args}
	if len(action.Argv) > 0 {
		return guard.Argv(action.Argv, context)
	}
	return guard.Script(action.Script, context)
}

// judgeConnection leaves an unlisted host to a person in every mode, because
// the allowlist is part of the sandbox.
func (r *rulebook) judgeConnection(j *judgement, action Action) {
	decision, target := r.policy.Connect(action.Host, action.Port), action.subject()
	reason := verdict.Reason{Rule: decision.Rule, Source: decision.Source, Command: target}
	// The command chooses the name, and must not get "*" onto the allowlist.
	entry, err := allowlist.Parse(target)
	switch {
	case err != nil || entry.Kind == allowlist.Wildcard || action.Port == 0:
		reason = denial(action, "bad host", "this is not one host and port")
	case decision.Allowed:
		reason.Verdict, reason.Message = verdict.Allow, "the host is allowed"
	case decision.Ground == profiles.Denied:
		reason.Verdict, reason.Message = verdict.Deny, "the host is denied"
	default:
		reason.Verdict, reason.Message, reason.Needs = verdict.Ask, "the host is not on the allowlist", verdict.PersonAlways
		reason.Suggest, reason.Grants.Hosts = entry.String(), []string{entry.String()}
	}
	j.add(reason)
}

func (r *rulebook) judgeUnsandboxed(j *judgement, action Action) {
	const rule = "sandbox.allowUnsandboxedCommands"
	if !*r.policy.Settings().Sandbox.AllowUnsandboxedCommands {
		j.add(denial(action, rule, "settings forbid commands outside the sandbox"))
		return
	}
	message := "it would run with NO SANDBOX, with all of your access"
	if action.Why != "" {
		message += " (" + action.Why + ")"
	}
	j.add(verdict.Reason{
		Verdict: verdict.Ask, Needs: verdict.PersonAlways, Rule: rule, Source: builtIn, Command: action.subject(), Message: message,
	})
}
