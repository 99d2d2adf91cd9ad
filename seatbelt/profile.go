package seatbelt

import (
	"fmt"
	"strings"

	"github.com/jail-sandbox/jail/profiles"
)

// A profile is Seatbelt source and its parameters. Whatever comes from a
// policy is a parameter, so no file name can change the source.
//
// Among the rules for one operation the last match wins. A rule that names an
// operation beats one that covers it by a wildcard, wherever it stands.
type profile struct {
	source strings.Builder
	values []string
	names  map[string]string
}

// A filter is the source of a condition on a rule.
type filter string

type effect string

const (
	allow effect = "allow"
	deny  effect = "deny"
)

func compile(policy *profiles.Policy, proxyPort uint16) (*profile, error) {
	files := policy.Files()
	if files.PrivateTmp {
		return nil, unsupported("a private /tmp", "turn sandbox.filesystem.privateTmp off")
	}
	p := &profile{names: map[string]string{}}
	p.source.WriteString(systemRules)
	p.addReads(&files)
	p.addWrites(&files)
	p.addDeniedGlobs(&files)
	p.addPins(&files)
	p.addDevices()
	p.addNetwork(policy, proxyPort)
	return p, nil
}

func (p *profile) section(title string) { fmt.Fprintf(&p.source, "\n; %s\n", title) }

// rule applies to whatever matches any of the filters, and so to nothing if
// there are none.
func (p *profile) rule(effect effect, operations string, filters ...filter) {
	if len(filters) == 0 {
		return
	}
	fmt.Fprintf(&p.source, "(%s %s", effect, operations)
	for _, f := range filters {
		p.source.WriteString("\n  " + string(f))
	}
	p.source.WriteString(")\n")
}

func (p *profile) param(value string) filter {
	name, known := p.names[value]
	if !known {
		name = parameterName(len(p.values))
		p.names[value] = name
		p.values = append(p.values, value)
	}
	return filter(`(param "` + name + `")`)
}

func parameterName(index int) string { return fmt.Sprint("P", index) }

func (p *profile) subpath(path string) filter { return form("subpath", p.param(kernelPath(path))) }

func (p *profile) regex(expression string) filter { return form("regex", p.param(expression)) }

// oneOf matches prefix, any of the choices, and suffix. It splits a long list,
// since Seatbelt limits the size of one expression.
func (p *profile) oneOf(prefix string, choices []string, suffix string) []filter {
	const room = 900
	var filters []filter
	for len(choices) > 0 {
		n, size := 1, len(prefix)+len(suffix)+len(choices[0])
		for ; n < len(choices) && size+len(choices[n]) < room; n++ {
			size += len(choices[n]) + 1
		}
		filters = append(filters, p.regex(prefix+alternatives(choices[:n])+suffix))
		choices = choices[n:]
	}
	return filters
}

func form(head string, arguments ...filter) filter {
	text := filter("(" + head)
	for _, argument := range arguments {
		text += " " + argument
	}
	return text + ")"
}

func all(filters ...filter) filter   { return form("require-all", filters...) }
func anyOf(filters ...filter) filter { return form("require-any", filters...) }
func not(f filter) filter            { return form("require-not", f) }

// arguments returns the options that give sandbox-exec this profile.
func (p *profile) arguments() []string {
	args := []string{"-p", p.source.String()}
	for i, value := range p.values {
		args = append(args, "-D", parameterName(i)+"="+value)
	}
	return args
}

func (p *profile) String() string {
	var text strings.Builder
	for i, value := range p.values {
		fmt.Fprintf(&text, "; -D %s=%q\n", parameterName(i), value)
	}
	return text.String() + p.source.String()
}
