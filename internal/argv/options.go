package argv

import "strings"

// A Grammar says how a program reads its options, in the manner of getopt_long.
type Grammar struct {
	// Valued lists the options that take a value.
	Valued Set
	// Optional lists the short options whose value, if any, is attached.
	Optional Set
	// Flags lists long options with no value that look like abbreviations of
	// ones in Valued.
	Flags Set
	// InOrder means that the first operand ends the options.
	InOrder bool
}

// An Option is one option, with its dashes.
type Option struct {
	Name  string
	Value Word
}

// Parsed is a command line split into options and operands.
type Parsed struct {
	Options  []Option
	Operands []Word
	// Unsure means that an unknown word stands where it could be an option.
	Unsure bool
}

// Parse splits the arguments that follow a program's name.
func (g Grammar) Parse(args []Word) Parsed {
	var p Parsed
	for i := 0; i < len(args); i++ {
		arg := args[i]
		p.Unsure = p.Unsure || arg.MayBeOption()
		if arg.Text == "--" {
			p.Operands = append(p.Operands, args[i+1:]...)
			break
		}
		if len(arg.Text) < 2 || arg.Text[0] != '-' {
			if g.InOrder {
				p.Operands = args[i:]
				break
			}
			p.Operands = append(p.Operands, arg)
			continue
		}
		if g.option(&p, arg) && i+1 < len(args) {
			i++
			p.Options[len(p.Options)-1].Value = args[i]
			p.Unsure = p.Unsure || args[i].Splits && !args[i].Operand
		}
	}
	return p
}

// option reads one word of options, and reports whether the next is a value.
func (g Grammar) option(p *Parsed, arg Word) bool {
	if arg.Text[1] == '-' {
		name, value, attached := strings.Cut(arg.Text, "=")
		p.Options = append(p.Options, Option{name, arg.With(value)})
		return !attached && !g.Flags.Has(name) && g.Valued.names(name)
	}
	for i := 1; i < len(arg.Text); i++ {
		name := arg.Text[:2]
		if i > 1 {
			name = "-" + arg.Text[i:i+1]
		}
		if valued := g.Valued.Has(name); valued || g.Optional.Has(name) {
			p.Options = append(p.Options, Option{name, arg.With(arg.Text[i+1:])})
			return valued && i+1 == len(arg.Text)
		}
		p.Options = append(p.Options, Option{Name: name})
	}
	return false
}

// names reports whether the set holds an option, or a long one that it abbreviates.
func (s Set) names(option string) bool {
	if strings.HasPrefix(option, "--") {
		return strings.Contains(string(s), option)
	}
	return s.Has(option)
}

// Find returns the first of the named options that was given.
func (p Parsed) Find(names Set) (Option, bool) {
	for _, option := range p.Options {
		if names.names(option.Name) {
			return option, true
		}
	}
	return Option{}, false
}

// Has reports whether any of the named options was given.
func (p Parsed) Has(names Set) bool {
	_, found := p.Find(names)
	return found
}

// Values returns the values given to the named options.
func (p Parsed) Values(names Set) []Word {
	var values []Word
	for _, option := range p.Options {
		if option.Value.Text != "" && names.names(option.Name) {
			values = append(values, option.Value)
		}
	}
	return values
}

// Operand returns the text of an operand, or "" if there are too few.
func (p Parsed) Operand(i int) string {
	if i >= len(p.Operands) {
		return ""
	}
	return p.Operands[i].Text
}
