package gate

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jail-sandbox/jail/internal/govpolicy"
	"github.com/jail-sandbox/jail/internal/hostname"
	"github.com/jail-sandbox/jail/internal/session"
	"github.com/jail-sandbox/jail/internal/verdict"
)

// isField reports whether any action has a field for a condition to test.
func isField(name string) bool {
	switch name {
	case "tool_name", "agent_did", "agent", "session", "ring", "trust", "mode", "workspace",
		"command", "program", "dir", "unsandboxed", "path", "url", "method", "host", "port", "to":
		return true
	}
	return false
}

// views gives the fields of an action: once for each program in a script, so
// that a rule about one holds whatever else the script runs.
func (r *rulebook) views(action Action, commands [][]string, trust float64, ring Ring) []govpolicy.Fields {
	fields := govpolicy.Fields{
		"tool_name": string(action.Tool), "agent_did": r.identity(), "agent": r.agent, "session": r.session,
		"ring": strconv.Itoa(int(ring)), "trust": formatScore(trust), "mode": string(r.policy.Mode()), "workspace": r.policy.Workspace(),
	}
	switch action.Tool {
	case ShellRun, Unsandboxed:
		// Leaving the sandbox must not be a way around the rules for commands.
		fields["tool_name"], fields["command"], fields["dir"] = string(ShellRun), action.subject(), action.Dir
		fields["unsandboxed"] = "False"
		if action.Tool == Unsandboxed {
			fields["unsandboxed"] = "True"
		}
	case HTTPRequest:
		fields["url"], fields["method"] = action.URL, action.Method
		if parsed, err := url.Parse(action.URL); err == nil {
			fields["host"], fields["port"] = canonicalHost(parsed.Hostname()), portOf(parsed)
		}
	case Connect:
		fields["host"], fields["port"] = canonicalHost(action.Host), strconv.Itoa(int(action.Port))
	case SendMessage:
		fields["to"] = action.To
	default:
		fields["path"] = r.policy.Resolve(action.Path)
	}
	var views []govpolicy.Fields
	seen := map[string]bool{}
	for _, argv := range commands {
		if len(argv) > 0 && !seen[filepath.Base(argv[0])] {
			view := maps.Clone(fields)
			view["program"] = filepath.Base(argv[0])
			views, seen[view["program"]] = append(views, view), true
		}
	}
	if len(views) == 0 {
		return []govpolicy.Fields{fields}
	}
	return views
}

func canonicalHost(host string) string {
	if canonical, err := hostname.Normalize(host); err == nil {
		return canonical
	}
	return host
}

func portOf(target *url.URL) string {
	if port, err := strconv.Atoi(target.Port()); err == nil {
		return strconv.Itoa(port)
	}
	if target.Scheme == "http" {
		return "80"
	}
	return "443"
}

func (r *rulebook) applyFiles(j *judgement, action Action, trust float64, ring Ring) {
	var rulings []govpolicy.Ruling
	for _, view := range r.views(action, j.Commands, trust, ring) {
		for _, ruling := range r.files.Evaluate(view) {
			same := func(other govpolicy.Ruling) bool {
				return other.Source == ruling.Source && other.Rule == ruling.Rule && other.Effect == ruling.Effect && other.Rate == ruling.Rate
			}
			if !slices.ContainsFunc(rulings, same) {
				rulings = append(rulings, ruling)
			}
		}
	}
	for _, ruling := range rulings {
		reason := verdict.Reason{Rule: ruling.Rule, Source: ruling.Source, Command: action.subject()}
		switch ruling.Effect {
		case govpolicy.Warn, govpolicy.Log:
			j.remarks = append(j.remarks, ruling)
		case govpolicy.RateLimit:
			// An unsandboxed command was counted when it tried for a sandbox.
			if action.Tool != Unsandboxed {
				j.rates = append(j.rates, ruling)
			}
		case govpolicy.RequireApproval:
			reason.Verdict, reason.Needs = verdict.Ask, verdict.Person
			reason.Message = cmp.Or(ruling.Description, "a policy requires approval")
			if len(ruling.Approvers) > 0 {
				reason.Message += " (approvers: " + strings.Join(ruling.Approvers, ", ") + ")"
			}
			j.add(reason)
		default:
			reason.Verdict, reason.Message = verdict.Deny, cmp.Or(ruling.Description, "a policy denies it")
			j.add(reason)
		}
	}
}

func rateKey(ruling govpolicy.Ruling, tool Tool) string {
	return digestOf(ruling.Source, ruling.Rule, ruling.Rate.Text, string(tool))
}

// checkRates refuses a call for which a rate limit has no room.
func (j *judgement) checkRates(action Action, agent *session.Agent, now time.Time) {
	for _, ruling := range j.rates {
		if wait := agent.RateWait(rateKey(ruling, action.Tool), ruling.Rate.Calls, now); wait > 0 {
			j.add(verdict.Reason{
				Verdict: verdict.Deny, Rule: ruling.Rule, Source: ruling.Source, Command: action.subject(),
				Message: fmt.Sprintf("the rate limit of %s is reached; try again in %v", ruling.Rate.Text, roundUp(wait)),
			})
		}
	}
}

func roundUp(wait time.Duration) time.Duration { return (wait + time.Second - 1).Truncate(time.Second) }
