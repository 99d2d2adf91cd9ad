package verdict

import (
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/guard"
	"github.com/jail-sandbox/jail/profiles"
)

// Shell judges a script or a command line.
func Shell(policy *profiles.Policy, analysis *guard.Analysis) Result {
	j := newJudge(policy)
	for _, command := range analysis.Commands {
		j.command(command)
	}
	j.Commands = analysis.Argvs()
	return j.Result
}

// Excluded reports whether the whole action may run outside the sandbox. An
// entry with no wildcard names a command with any further arguments.
func Excluded(policy *profiles.Policy, analysis *guard.Analysis) bool {
	specifiers := slices.Clone(policy.Settings().Sandbox.ExcludedCommands)
	for i, entry := range specifiers {
		if inner, ok := strings.CutPrefix(entry, profiles.ToolBash+"("); ok {
			specifiers[i] = strings.TrimSuffix(inner, ")")
		} else if !strings.Contains(entry, "*") {
			specifiers[i] = strings.TrimSpace(entry) + " *"
		}
	}
	return analysis.Only(specifiers...)
}

// specifierOf returns what a rule says about commands.
func specifierOf(rule *profiles.Rule) (specifier string, ok bool) {
	if rule.Parameter != "" || !rule.Covers(profiles.ToolBash) {
		return "", false
	}
	if rule.Specifier == "" {
		return "*", true
	}
	return rule.Specifier, true
}

func (j *judge) command(c *guard.Command) {
	j.subject = c
	var allowedBy *profiles.Rule
	rules := j.policy.Rules()
	for i := range rules {
		rule := &rules[i]
		specifier, ok := specifierOf(rule)
		switch {
		case !ok:
		case rule.Verdict != profiles.Allow:
			j.restrict(rule, c.Match(specifier))
		case allowedBy == nil && (specifier == "*" || c.AllowedBy(specifier)):
			allowedBy = rule
		}
	}
	for _, danger := range c.Dangers {
		j.danger(c, danger)
	}
	editable := j.files(c)
	switch {
	case allowedBy != nil:
		j.byRule(allowedBy, Allow, "an allow rule covers it")
	case c.Effect == guard.ReadsOnly:
		if len(c.Args) > 0 {
			j.add(Reason{Verdict: Allow, Rule: "read-only", Source: builtIn, Message: "it only reads"})
		}
	case c.Effect == guard.WritesFiles && editable:
	case !j.asksByDefault():
		j.byMode(Allow, "no rule speaks of it, and the sandbox contains it", "")
	case c.Effect == guard.WritesFiles && len(c.Files) == 1:
		j.byMode(Ask, "it writes a file that no Edit rule allows", pathRule(profiles.ToolEdit, j.policy.Resolve(c.Files[0].Path)))
	case c.Unknown:
		j.byMode(Ask, "what it runs can't be known beforehand", "")
	default:
		j.byMode(Ask, "no rule allows it, and it is not known to be read-only", suggestion(c))
	}
}

func (j *judge) restrict(rule *profiles.Rule, match guard.Match) {
	switch {
	case match == guard.Maybe:
		j.byRule(rule, Ask, "it is not fully known before it runs, and could match this "+string(rule.Verdict)+" rule")
	case match == guard.Yes && rule.Verdict == profiles.Deny:
		j.byRule(rule, Deny, "a deny rule matches it")
	case match == guard.Yes:
		j.byRule(rule, Ask, "an ask rule matches it")
	}
}

// danger asks, unless an allow rule accepts this very danger.
func (j *judge) danger(c *guard.Command, danger guard.Danger) {
	rules := j.policy.Rules()
	for i := range rules {
		if specifier, ok := specifierOf(&rules[i]); ok && rules[i].Verdict == profiles.Allow && c.AcceptedBy(specifier, danger) {
			return
		}
	}
	reason := Reason{Verdict: Ask, Rule: danger.Name, Source: builtIn, Message: "it " + danger.Why}
	// A rule for "sh" would let any download through.
	if len(c.Args) > 1 && danger.Name != "download-run" {
		reason.Suggest = suggestion(c)
	}
	j.add(reason)
}

// longestSuggestion keeps whole programs out of the settings file.
const longestSuggestion = 300

// suggestion returns the rule that allows this command and no other, or "".
func suggestion(c *guard.Command) string {
	line := c.String()
	if len(line) > longestSuggestion || strings.ContainsAny(line, "*\n…") || !c.AllowedBy(line) {
		return ""
	}
	return profiles.ToolBash + "(" + line + ")"
}
