package verdict

import (
	"net"
	"net/url"
	"strconv"

	"github.com/jail-sandbox/jail/guard"
	"github.com/jail-sandbox/jail/internal/allowlist"
	"github.com/jail-sandbox/jail/profiles"
)

// An Op is what a file tool does to a path.
type Op uint8

// The operations of the file tools.
const (
	Read Op = iota
	List
	Write
	Delete
)

type text string

func (t text) String() string { return string(t) }

// File judges a file tool's use of a path, which is relative to the workspace.
// No sandbox stands behind a file tool, so every refusal is made here.
func File(policy *profiles.Policy, op Op, name string) Result {
	j := newJudge(policy)
	j.subject = text(name)
	if op == Read || op == List {
		name = policy.Resolve(name)
		if decision := policy.Read(name); !decision.Allowed {
			j.refused(decision, "reads", name, profiles.Grants{Read: []string{name}})
		}
		j.pathRules(profiles.ToolRead, "reads", name, true)
		j.add(Reason{Verdict: Allow, Rule: "read-only", Source: builtIn, Message: "it only reads"})
		return j.Result
	}
	use := guard.Write
	if op == Delete {
		use = guard.Remove
	}
	name = j.resolve(name, use)
	decision := policy.Write(name)
	switch {
	case op == Delete && policy.Pinned(name) && decision.Allowed:
		j.add(Reason{Verdict: Deny, Rule: "pinned path", Source: builtIn, Message: "the sandbox's rules depend on " + name})
	case !decision.Allowed:
		j.refused(decision, "changes", name, profiles.Grants{Write: []string{grantFor(name, decision)}})
	}
	switch {
	case j.pathRules(profiles.ToolEdit, "changes", name, true):
		j.byMode(Allow, "an Edit rule allows it", "")
	case j.asksByDefault():
		j.byMode(Ask, "no Edit rule allows it", pathRule(profiles.ToolEdit, name))
	default:
		j.byMode(Allow, "the path is writable", "")
	}
	return j.Result
}

// refused leaves only protected paths and secret stores to a person.
func (j *judge) refused(decision profiles.Decision, verb, name string, grants profiles.Grants) {
	if decision.Ground != profiles.Unlisted {
		j.closed(decision, verb, name, grants)
		return
	}
	message := "it " + verb + " " + name
	if decision.Fix != "" {
		message += "; allow it with " + decision.Fix
	}
	j.add(Reason{Verdict: Deny, Rule: decision.Rule, Source: decision.Source, Message: message})
}

// Fetch judges a request for a URL.
func Fetch(policy *profiles.Policy, address string) Result {
	j := newJudge(policy)
	j.subject = text(address)
	host, port, ok := endpoint(address)
	entry, err := allowlist.Parse(net.JoinHostPort(host, strconv.Itoa(int(port))))
	if !ok || err != nil || entry.Kind == allowlist.Wildcard {
		j.add(Reason{Verdict: Deny, Rule: "bad URL", Source: builtIn, Message: "write an http:// or https:// URL with one host"})
		return j.Result
	}
	asked, rules := false, policy.Rules()
	for i := range rules {
		if rule := &rules[i]; rule.Verdict != profiles.Allow && rule.Covers(profiles.ToolWebFetch) && rule.MatchesHost(host, port) {
			j.restrict(rule, guard.Yes)
			asked = true
		}
	}
	decision := policy.Connect(host, port)
	reason := Reason{Verdict: Allow, Rule: decision.Rule, Source: decision.Source, Message: "the host is allowed"}
	switch {
	case decision.Allowed:
	case decision.Ground == profiles.Denied:
		reason.Verdict, reason.Message = Deny, "the host is denied"
	default:
		// The allowlist is part of the sandbox, so no mode answers for a person.
		reason.Verdict, reason.Needs, reason.Message = Ask, PersonAlways, "the host is not on the allowlist"
		reason.Grants.Hosts = []string{entry.String()}
		if !asked {
			reason.Suggest = profiles.ToolWebFetch + "(domain:" + entry.String() + ")"
		}
	}
	j.add(reason)
	return j.Result
}

func endpoint(address string) (host string, port uint16, ok bool) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return "", 0, false
	}
	switch {
	case u.Port() != "":
		number, err := strconv.ParseUint(u.Port(), 10, 16)
		return u.Hostname(), uint16(number), err == nil && number != 0
	case u.Scheme == "https":
		return u.Hostname(), 443, true
	}
	return u.Hostname(), 80, true
}
