package guard

import (
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
)

// Match holds the command against the specifier of a deny or ask rule, such as
// "git push *". It sees through the program's folder, its letter case, its
// global options and any variables set for it.
func (c *Command) Match(specifier string) Match {
	pattern := argv.NewPattern(specifier, c.home).Bare()
	if pattern.MatchesSource(c.written) || strings.Contains(specifier, "|") && pattern.MatchesSource(c.pipeline) {
		return Yes
	}
	if len(c.words) == 0 {
		return No
	}
	if c.Unknown {
		return matchUnknown(pattern, c.words)
	}
	match := matchWords(pattern, c.words)
	switch {
	case c.shifty:
		match = max(match, min(Maybe, matchWords(pattern, []argv.Word{c.words[0], argv.Anything("")})))
		fallthrough
	case c.plain != nil:
		return max(match, matchWords(pattern, c.plain))
	}
	return max(match, matchPastOptions(pattern, c.words))
}

func matchWords(pattern argv.Pattern, words []argv.Word) Match {
	name, program := argv.Base(words[0].Text), pattern.Program()
	if strings.EqualFold(name, program) {
		name = program
	} else if words[0].Known() && !words[0].Glob && !strings.Contains(program, "*") {
		return No
	}
	if pattern.Matches(argv.Line(words)) {
		return Yes
	}
	if name != words[0].Text {
		words = slices.Clone(words)
		words[0].Text = name
		if pattern.Matches(argv.Line(words)) {
			return Yes
		}
	}
	if slices.ContainsFunc(words, isUncertain) && pattern.MayMatch(words) {
		return Maybe
	}
	return No
}

func isUncertain(word argv.Word) bool { return word.Glob || !word.Known() }

// mostSkipped bounds the search for a subcommand, to keep matching linear.
const mostSkipped = 16

// matchPastOptions skips the options of a program whose grammar is unknown. A
// word after an option may be the subcommand, or the option's value.
func matchPastOptions(pattern argv.Pattern, words []argv.Word) Match {
	match, best := No, Yes
	for i := 2; i < min(len(words), mostSkipped) && (isOption(words[i-1]) || i > 2 && isOption(words[i-2])); i++ {
		if !isOption(words[i]) {
			match = max(match, min(best, matchWords(pattern, slices.Concat(words[:1], words[i:]))))
			best = Maybe
		}
	}
	return match
}

func isOption(word argv.Word) bool { return strings.HasPrefix(word.Text, "-") }

// matchUnknown allows for the program being any, a wrapper or a shell included.
func matchUnknown(pattern argv.Pattern, words []argv.Word) Match {
	name := words[0]
	if !strings.Contains(argv.Base(name.Text), argv.Hole) && !name.Glob && matchWords(pattern, words) == Yes {
		return Yes
	}
	if name.Splits || name.Glob || len(words) > mostSkipped {
		return Maybe
	}
	anyName := []argv.Word{argv.Unknown(argv.Data)}
	for i := 1; i <= len(words); i++ {
		if pattern.MayMatch(slices.Concat(anyName, words[i:])) {
			return Maybe
		}
		if i < len(words) && (isUncertain(words[i]) || strings.ContainsAny(words[i].Text, " \t\n;") || matchWords(pattern, words[i:]) != No) {
			return Maybe
		}
	}
	return No
}

// AllowedBy reports whether the specifier of an allow rule covers the command.
// It never stretches to a look-alike: a program of the same name in another
// folder, or one given variables or options that the rule does not spell out.
// It does not cover the command's dangers; see [Command.AcceptedBy].
func (c *Command) AllowedBy(specifier string) bool {
	return c.allowedBy(argv.NewPattern(specifier, c.home))
}

func (c *Command) allowedBy(pattern argv.Pattern) bool {
	if len(c.words) == 0 || c.exactOnly && !pattern.Exact() {
		return false
	}
	if !c.astray && c.isNamedBy(pattern) {
		return true
	}
	// A rule for a wrapper covers what it wraps only by naming that too.
	return c.parent != nil && (c.vouched || pattern.Exact() || !c.Unknown && pattern.Spells(argv.Base(c.words[0].Text))) &&
		(pattern.Exact() || len(c.env) == len(c.parent.env) || !slices.ContainsFunc(c.env[min(len(c.env), len(c.parent.env)):], func(set argv.Word) bool {
			return !pattern.Spells(set.Text)
		})) && c.parent.allowedBy(pattern)
}

func (c *Command) isNamedBy(pattern argv.Pattern) bool {
	name, program := c.words[0].Text, pattern.Program()
	switch {
	case program == "*" && len(pattern.Written) == 1:
		return true
	case pattern.Exact() && c.isSpeltBy(pattern):
		return true
	case c.Unknown:
		return false
	case len(c.env) > 0:
		return strings.Contains(program, "=") && pattern.Matches(argv.Line(slices.Concat(c.env, c.words)))
	case isSystemProgram(name) && !strings.Contains(program, "/"):
		return pattern.Matches(c.line[len(name)-len(argv.Base(name)):])
	case strings.Contains(name, "/") && (!strings.Contains(program, "/") || strings.Count(name, "..") > strings.Count(program, "..")):
		return false
	}
	return pattern.Matches(c.line)
}

// isSpeltBy compares unknown words by their source.
func (c *Command) isSpeltBy(pattern argv.Pattern) bool {
	return pattern.Written == c.written && !slices.ContainsFunc(c.env, func(set argv.Word) bool {
		name, _, _ := strings.Cut(set.Text, "=")
		return !strings.Contains(" "+c.written, " "+name+"=")
	}) && (!c.Unknown || c.words[0].Origin&argv.Download == 0) || slices.ContainsFunc(c.words, isUncertain) && pattern.Written == c.String()
}

func isSystemProgram(name string) bool {
	return argv.Set("/bin/ /usr/bin/ /sbin/ /usr/sbin/").Has(name[:len(name)-len(argv.Base(name))])
}

// AcceptedBy reports whether the specifier of an allow rule covers the command
// in spite of a danger. The rule must have no wildcard, or must spell out what
// makes the command dangerous: "git push --force *" does, and "git *" does not.
func (c *Command) AcceptedBy(specifier string, danger Danger) bool {
	pattern := argv.NewPattern(specifier, c.home)
	return (pattern.Exact() || pattern.Spells(danger.trigger)) && c.allowedBy(pattern)
}
