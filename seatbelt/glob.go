package seatbelt

import (
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/jail-sandbox/jail/profiles"
)

// A leaning says which way to err where an expression can't be exact, which is
// for one character outside ASCII: wide for a deny, narrow for an allow.
type leaning bool

const (
	wide   leaning = true
	narrow leaning = false
)

func (p *profile) glob(glob profiles.Glob, lean leaning) filter {
	matched := p.regex(anchored(glob.Root) + globExpression(glob.Pattern, lean) + orBelow)
	if len(glob.Except) == 0 {
		return matched
	}
	conditions := []filter{matched}
	for _, exception := range glob.Except {
		conditions = append(conditions, not(p.glob(exception, !lean)))
	}
	// As in gitignore, nothing comes back from under a matched folder.
	underMatch := p.regex(anchored(glob.Root) + globExpression(glob.Pattern, lean) + "/")
	return anyOf(all(conditions...), underMatch)
}

// globExpression translates a relative pattern. Each of its names gets a
// leading slash.
func globExpression(pattern string, lean leaning) string {
	var expression strings.Builder
	for segment := range strings.SplitSeq(pattern, "/") {
		switch segment {
		case "":
		case "**":
			expression.WriteString(anyFolders)
		default:
			expression.WriteString("/" + segmentExpression(segment, lean))
		}
	}
	return expression.String()
}

func segmentExpression(segment string, lean leaning) string {
	var expression, literal strings.Builder
	add := func(text string) {
		expression.WriteString(anyCase(literal.String()) + text)
		literal.Reset()
	}
	// An empty alternative is not portable, so a group with one is optional.
	var optional []bool
	for i := 0; i < len(segment); i++ {
		switch c := segment[i]; {
		case c == '\\' && i+1 < len(segment):
			i++
			literal.WriteByte(segment[i])
		case c == '*':
			add("[^/]*")
		case c == '?':
			add(character("[^/]", true, lean))
		case c == '[':
			class := segment[i : i+classLength(segment[i:])]
			add(classExpression(class, lean))
			i += len(class) - 1
		case c == '{':
			add("(")
			optional = append(optional, false)
		case (c == ',' || c == '}') && len(optional) > 0:
			add("")
			optional = endAlternative(&expression, optional, c == '}')
		default:
			literal.WriteByte(c)
		}
	}
	add("")
	return expression.String()
}

// endAlternative ends one choice of the innermost open group, or the group.
func endAlternative(expression *strings.Builder, optional []bool, closes bool) []bool {
	text, last := expression.String(), len(optional)-1
	empty := endsWithOperator(text, '(') || endsWithOperator(text, '|')
	optional[last] = optional[last] || empty
	if !closes {
		if !empty {
			expression.WriteByte('|')
		}
		return optional
	}
	expression.Reset()
	switch {
	case endsWithOperator(text, '('):
		expression.WriteString(text[:len(text)-1])
	case endsWithOperator(text, '|'):
		expression.WriteString(text[:len(text)-1] + ")?")
	case optional[last]:
		expression.WriteString(text + ")?")
	default:
		expression.WriteString(text + ")")
	}
	return optional[:last]
}

func endsWithOperator(text string, operator byte) bool {
	before, ok := strings.CutSuffix(text, string(operator))
	return ok && (len(before)-len(strings.TrimRight(before, `\`)))%2 == 0
}

func classLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case ']':
			return i + 1
		}
	}
	return len(text)
}

// classExpression spells a class out, since dialects disagree on how to quote
// inside brackets.
func classExpression(class string, lean leaning) string {
	var plain strings.Builder
	var choices []string
	for r := ' '; r <= '~'; r++ {
		switch {
		case r == '/' || !doublestar.MatchUnvalidated(strings.ToLower(class), string(unicode.ToLower(r))):
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			plain.WriteRune(r)
		default:
			choices = append(choices, quote(string(r)))
		}
	}
	if plain.Len() > 0 {
		choices = append(choices, "["+plain.String()+"]")
	}
	if len(choices) == 0 {
		choices = []string{"//"} // no path holds it
	}
	beyondASCII := strings.HasPrefix(class, "[!") || strings.HasPrefix(class, "[^") ||
		strings.ContainsFunc(class, func(r rune) bool { return r < ' ' || r > '~' })
	return character(alternatives(choices), beyondASCII, lean)
}

func character(ascii string, beyondASCII bool, lean leaning) string {
	if beyondASCII && lean == wide {
		return alternatives([]string{ascii, notASCII})
	}
	return ascii
}
