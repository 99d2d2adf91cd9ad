package profiles

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/allowlist"
)

// Verdict is what a [Rule] says about the calls that it matches.
type Verdict string

// The verdicts. Deny beats ask, and ask beats allow.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

// The tools whose rules have a specifier that jail understands.
const (
	ToolBash     = "Bash"
	ToolRead     = "Read"
	ToolEdit     = "Edit"
	ToolWebFetch = "WebFetch"
)

// A Rule is one permission rule in Claude Code's syntax: Tool or Tool(specifier).
type Rule struct {
	Verdict Verdict
	// Text is the rule as written.
	Text string
	// Tool is a tool's name, in which * matches any text.
	Tool string
	// Specifier is what stands in the brackets. It is empty for a rule that
	// covers every use of the tool, Bash(*) included.
	Specifier string
	// Parameter is set for Tool(parameter:value). Specifier is then the value,
	// and is no command, path or domain.
	Parameter string
	// Source is the settings file that holds the rule, or "flags".
	Source string

	paths []*glob
	host  allowlist.Entry
}

// Covers reports whether the rule is about the named tool.
func (r Rule) Covers(tool string) bool {
	if !strings.Contains(r.Tool, "*") {
		return r.Tool == tool
	}
	matched, _ := path.Match(r.Tool, tool)
	return matched
}

// MatchesPath reports whether a Read or Edit rule covers a path that is
// absolute, clean and free of symlinks. A bare rule covers every path.
func (r Rule) MatchesPath(path string) bool {
	return r.isBare() || slices.ContainsFunc(r.paths, func(g *glob) bool { return g.match(path) != "" })
}

// MatchesHost reports whether a WebFetch rule covers a host, in any spelling.
// A bare rule covers every host.
func (r Rule) MatchesHost(host string, port uint16) bool {
	return r.isBare() || r.host.Kind != 0 && r.host.Matches(host, port)
}

func (r Rule) isBare() bool { return r.Specifier == "" && r.Parameter == "" }

func (r Rule) isPathRule() bool {
	return (r.Tool == ToolRead || r.Tool == ToolEdit) && r.Specifier != "" && r.Parameter == ""
}

func parseRule(text string) (Rule, error) {
	rule := Rule{Text: text}
	if strings.HasPrefix(text, ToolBash) {
		// A rule copied from a web page would otherwise never match.
		text = strings.ReplaceAll(text, "\u00a0", " ")
	}
	if err := rule.parse(strings.TrimSpace(text)); err != nil {
		return Rule{}, fmt.Errorf("bad rule %q: %w", text, err)
	}
	return rule, nil
}

func (r *Rule) parse(text string) error {
	tool, rest, bracketed := strings.Cut(text, "(")
	if tool == "" || strings.ContainsFunc(tool, notInToolName) {
		return errors.New("write Tool or Tool(specifier), such as Bash(git push *)")
	}
	for _, known := range [...]string{ToolBash, ToolRead, ToolEdit, ToolWebFetch} {
		if tool != known && strings.EqualFold(tool, known) {
			return fmt.Errorf("the tool is spelt %s", known)
		}
	}
	r.Tool = tool
	if !bracketed {
		return nil
	}
	specifier, closed := strings.CutSuffix(rest, ")")
	if !closed {
		return errors.New("it must end with )")
	}
	if r.Specifier = strings.TrimSpace(specifier); r.Specifier == "" {
		return fmt.Errorf("the brackets are empty; write %s alone to cover every use", tool)
	}
	if name, value, ok := strings.Cut(r.Specifier, ":"); ok && isParameter(tool, name, value) {
		r.Parameter, r.Specifier = name, value
		return nil
	}
	return r.parseSpecifier()
}

func (r *Rule) parseSpecifier() (err error) {
	switch {
	case r.Tool == ToolRead || r.Tool == ToolEdit:
		return checkPath(strings.TrimPrefix(r.Specifier, "!"))
	case r.Specifier == "*":
		r.Specifier = ""
	case r.Tool == ToolWebFetch:
		domain, ok := strings.CutPrefix(r.Specifier, "domain:")
		if !ok {
			return errors.New("write WebFetch(domain:example.com)")
		}
		r.host, err = allowlist.ParseDomainRule(strings.TrimSpace(domain))
	}
	return err
}

func notInToolName(r rune) bool {
	return !isAlphanumeric(r) && !strings.ContainsRune("_-.*:", r)
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func isParameter(tool, name, value string) bool {
	switch tool {
	case ToolBash:
		// Bash(timeout:*) is the prefix rule for the timeout command.
		return name == "run_in_background" || name == "dangerouslyDisableSandbox" ||
			(name == "timeout" || name == "description") && value != "*"
	case ToolRead:
		return name == "offset" || name == "limit" || name == "pages"
	case ToolEdit:
		return name == "replace_all" || name == "old_string" || name == "new_string"
	case ToolWebFetch:
		return name == "prompt"
	}
	return false
}
