package argv

import (
	"slices"
	"strings"
)

// innerSpace stands for a space inside a word, so that it can't pass for the
// space between two.
const innerSpace = "\x1f"

// A Pattern is the specifier of a Bash rule, in which * matches any text.
type Pattern struct {
	// Written is the pattern as given, but with " *" for a trailing ":*".
	Written string
	// text has the quotes taken out and the home directory put in.
	text string
}

// NewPattern reads a specifier. A word in it may start with ~ or $HOME.
func NewPattern(specifier, home string) Pattern {
	if prefix, ok := strings.CutSuffix(specifier, ":*"); ok {
		specifier = strings.TrimRight(prefix, " ") + " *"
	}
	if !strings.ContainsAny(specifier, "'\"\\~$\t") && !strings.Contains(specifier, "  ") {
		return Pattern{specifier, specifier}
	}
	words := splitQuoted(specifier)
	for i, word := range words {
		for _, name := range [...]string{"~", "$HOME", "${HOME}"} {
			if rest, ok := strings.CutPrefix(word, name); ok && home != "" && (rest == "" || rest[0] == '/' || rest[0] == '*') {
				word = home + rest
			}
		}
		words[i] = strings.ReplaceAll(word, " ", innerSpace)
	}
	return Pattern{specifier, strings.Join(words, " ")}
}

func splitQuoted(text string) (words []string) {
	var word []byte
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote, word = c, append([]byte{}, word...)
		case c == '\\' && i+1 < len(text) && (quote == 0 || quote == '"' && strings.IndexByte(`"\$`, text[i+1]) >= 0):
			i++
			word = append(word, text[i])
		case quote != 0 || c != ' ' && c != '\t':
			word = append(word, c)
		case word != nil:
			words, word = append(words, string(word)), nil
		}
	}
	if word != nil {
		words = append(words, string(word))
	}
	return words
}

// Line returns words in the form that [Pattern.Matches] takes.
func Line(words []Word) string {
	var line strings.Builder
	for i, word := range words {
		if i > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(strings.ReplaceAll(word.Text, " ", innerSpace))
	}
	return line.String()
}

// Exact reports whether the pattern has no wildcard.
func (p Pattern) Exact() bool { return !strings.Contains(p.text, "*") }

// Program returns the pattern's first word.
func (p Pattern) Program() string {
	program, _, _ := strings.Cut(p.text, " ")
	return program
}

// Bare returns the pattern with no folder before the program's name.
func (p Pattern) Bare() Pattern {
	if program := p.Program(); !strings.HasPrefix(Base(program), "*") && Base(program) != "" {
		p.text = p.text[len(program)-len(Base(program)):]
	}
	return p
}

// Spells reports whether the pattern names a word outright, alone or, for a
// short option, in a group.
func (p Pattern) Spells(word string) bool {
	for field := range strings.FieldsSeq(p.text) {
		field = strings.TrimSuffix(field, "*")
		isGroup := len(field) > 2 && field[0] == '-' && field[1] != '-'
		if field == word || Base(field) == word || isGroup && len(word) == 2 && word[0] == '-' && strings.Contains(field, word[1:]) {
			return word != ""
		}
	}
	return false
}

// Matches reports whether a [Line] matches, whatever its holes stand for.
func (p Pattern) Matches(line string) bool { return matchesRule(p.text, line) }

// MatchesSource reports whether shell source matches the pattern as written.
func (p Pattern) MatchesSource(source string) bool { return matchesRule(p.Written, source) }

func matchesRule(pattern, text string) bool {
	bare, ok := bareForm(pattern)
	return ok && bare == text || wildcard(pattern, text)
}

// bareForm returns the command that "command *" also matches.
func bareForm(pattern string) (string, bool) {
	bare, ok := strings.CutSuffix(pattern, " *")
	return bare, ok && !strings.Contains(bare, "*")
}

func wildcard(pattern, text string) bool {
	literal, pattern, more := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, literal)
	if !ok || !more {
		return ok && text == ""
	}
	for {
		if literal, pattern, more = strings.Cut(pattern, "*"); !more {
			return strings.HasSuffix(text, literal)
		}
		if _, text, ok = strings.Cut(text, literal); !ok {
			return false
		}
	}
}

// MayMatch reports whether the words match for some value of their holes and
// some set of files for their globs.
func (p Pattern) MayMatch(words []Word) bool {
	m := matcher{pattern: p.text, at: make([]bool, len(p.text)+1)}
	m.at[0] = true
	m.spread(func(c byte) bool { return c == '*' })
	for i, word := range words {
		var without []bool
		if word.Splits && strings.Trim(word.Text, Hole) == "" {
			without = slices.Clone(m.at)
		}
		if i > 0 {
			m.step(' ')
		}
		m.word(word)
		for j, reached := range without {
			m.at[j] = m.at[j] || reached
		}
		if !slices.Contains(m.at, true) {
			return false
		}
	}
	bare, ok := bareForm(p.text)
	return m.at[len(p.text)] || ok && m.at[len(bare)]
}

// A matcher tracks every place in a pattern that the text so far can reach.
type matcher struct {
	pattern string
	at      []bool
}

func (m *matcher) word(word Word) {
	text := word.Text
	if word.Glob {
		text = Blur(text)
	}
	for i := range len(text) {
		switch c := text[i]; {
		case c == Hole[0] && word.Origin == 0 && !word.Glob:
			m.spread(func(c byte) bool { return c == '*' || '0' <= c && c <= '9' })
		case c == Hole[0]:
			m.spread(func(c byte) bool { return c != ' ' || word.Splits })
		case c == ' ':
			m.step(innerSpace[0])
		default:
			m.step(c)
		}
	}
	if word.Glob {
		// More names may follow the first.
		for i := range len(m.pattern) {
			if m.at[i] && m.pattern[i] == ' ' {
				m.spread(func(byte) bool { return true })
				break
			}
		}
	}
}

func (m *matcher) step(c byte) {
	for i := len(m.pattern); i >= 0; i-- {
		stays := i < len(m.pattern) && m.pattern[i] == '*' && m.at[i]
		m.at[i] = stays || i > 0 && m.at[i-1] && m.pattern[i-1] == c
	}
	m.spread(func(c byte) bool { return c == '*' })
}

// spread moves over any run of the pattern's characters that over accepts.
func (m *matcher) spread(over func(byte) bool) {
	for i := range len(m.pattern) {
		m.at[i+1] = m.at[i+1] || m.at[i] && over(m.pattern[i])
	}
}

// Blur returns a glob with a hole for all from its first wildcard to its last.
func Blur(glob string) string {
	first, last := strings.IndexAny(glob, "*?[("), strings.LastIndexAny(glob, "*?])")
	if first < 0 || last < first {
		return glob
	}
	if glob[first] == '(' {
		first = max(first-1, 0) // the @ of @(a|b)
	}
	return glob[:first] + Hole + glob[last+1:]
}
