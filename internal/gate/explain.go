package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/credential"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/verdict"
)

const (
	maxExplainedReasons = 10
	maxQuotedRunes      = 200
)

// explain words a refusal for whoever wanted the action, person or model.
func (d *decision) explain() string {
	lead := "refused"
	if d.Verdict == verdict.Ask {
		lead = "needs approval"
	}
	var lines []string
	for i, reason := range d.Reasons {
		if i == maxExplainedReasons {
			lines = append(lines, fmt.Sprintf("and %d more", len(d.Reasons)-i))
			break
		}
		lines = append(lines, fmt.Sprintf("%s: %s: %s", lead, quote(reason.Command), because(reason)))
	}
	lines = append(lines, d.advice...)
	if d.Verdict == verdict.Ask && !d.isRelayed() {
		lines = append(lines, "nobody could be asked; "+d.howToAllow())
	}
	for i, line := range lines {
		lines[i] = display.Escape(line)
	}
	return strings.Join(lines, "\n")
}

func because(reason verdict.Reason) string {
	switch {
	case reason.Rule == "":
		return reason.Message
	case reason.Source == "":
		return fmt.Sprintf("%s [%s]", reason.Message, reason.Rule)
	}
	return fmt.Sprintf("%s [%s, %s]", reason.Message, reason.Rule, reason.Source)
}

func quote(subject string) string {
	runes := []rune(credential.Mask(subject))
	if len(runes) > maxQuotedRunes {
		return string(runes[:maxQuotedRunes]) + "..."
	}
	return string(runes)
}

// howToAllow names flags only if together they would settle every ask.
func (d *decision) howToAllow() string {
	const inPerson = "a person can answer in a terminal or in the console ('jail serve --open')"
	var flags []string
	for _, reason := range d.Reasons {
		found := flagsFor(reason)
		if len(found) == 0 {
			return inPerson + ", or change the rule named above"
		}
		for _, flag := range found {
			if !slices.Contains(flags, flag) {
				flags = append(flags, flag)
			}
		}
	}
	return inPerson + ", or allow it with " + strings.Join(flags, " ")
}

func flagsFor(reason verdict.Reason) (flags []string) {
	add := func(name string, values ...string) {
		for _, value := range values {
			flags = append(flags, display.ShellQuote(name, value))
		}
	}
	add("--allow-read", reason.Grants.Read...)
	add("--allow-write", reason.Grants.Write...)
	add("--allow-domain", reason.Grants.Hosts...)
	if len(flags) == 0 && reason.Suggest != "" && credential.Mask(reason.Suggest) == reason.Suggest {
		add("--allow", reason.Suggest)
	}
	return flags
}
