package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/profiles"
)

// mostAlternatives bounds the rules that one pattern may expand to.
const mostAlternatives = 256

// A token is a word, a punctuation mark or a string of a Starlark file.
type token struct {
	text   string
	quoted bool
	line   int
}

func (t token) is(mark string) bool { return !t.quoted && t.text == mark }

// convertCodexRules reads calls of prefix_rule with literal arguments. It runs
// no Starlark, so it notes every other statement.
func convertCodexRules(name, text string) (*Result, error) {
	tokens, err := tokenize(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", name, err)
	}
	r := &Result{Format: "Codex rules"}
	for _, statement := range splitOutsideBrackets(tokens, "\n") {
		key := "line " + strconv.Itoa(statement[0].line)
		if last := len(statement) - 1; last >= 2 && statement[0].is("prefix_rule") && statement[1].is("(") && statement[last].is(")") {
			r.convertPrefixRule(key, slices.DeleteFunc(statement[2:last], func(t token) bool { return t.is("\n") }))
		} else {
			r.note(key, "not carried over: only prefix_rule calls are read")
		}
	}
	if len(r.Settings.Permissions.Allow) > 0 {
		r.note("allow", "an allowed command still runs in the sandbox; Codex would run it outside")
	}
	return r, nil
}

func (r *Result) convertPrefixRule(key string, tokens []token) {
	arguments := map[string][]token{}
	for i, argument := range splitOutsideBrackets(tokens, ",") {
		if len(argument) > 2 && argument[1].is("=") {
			arguments[argument[0].text] = argument[2:]
		} else if i < 2 {
			arguments[[...]string{"pattern", "decision"}[i]] = argument
		}
	}
	decision := "allow"
	if given := arguments["decision"]; given != nil {
		if decision = given[0].text; len(given) > 1 || !given[0].quoted {
			decision = ""
		}
	}
	commands := expandPattern(arguments["pattern"])
	if len(commands) == 0 || !slices.Contains([]string{"allow", "prompt", "forbidden"}, decision) {
		r.note(key, "not carried over: want a known decision and a literal pattern with no * and at most %d alternatives", mostAlternatives)
		return
	}
	for _, words := range commands {
		r.apply(key, func(s *profiles.Settings) {
			lists := map[string]*[]string{"allow": &s.Permissions.Allow, "prompt": &s.Permissions.Ask, "forbidden": &s.Permissions.Deny}
			push(lists[decision], prefixRule(display.ShellQuote(words...)))
		})
	}
}

// expandPattern returns each command of a pattern, or nil if it isn't literal.
func expandPattern(pattern []token) [][]string {
	commands := [][]string{nil}
	elements := listElements(pattern)
	for _, element := range elements {
		alternatives := listElements(element)
		if alternatives == nil {
			alternatives = [][]token{element}
		}
		if len(commands)*len(alternatives) > mostAlternatives {
			return nil
		}
		var longer [][]string
		for _, command := range commands {
			for _, word := range alternatives {
				// Codex takes * literally, and a rule here would not.
				if len(word) != 1 || !word[0].quoted || strings.Contains(word[0].text, "*") {
					return nil
				}
				longer = append(longer, append(slices.Clip(command), word[0].text))
			}
		}
		commands = longer
	}
	if len(elements) == 0 {
		return nil
	}
	return commands
}

func listElements(tokens []token) [][]token {
	if last := len(tokens) - 1; last > 0 && tokens[0].is("[") && tokens[last].is("]") {
		return splitOutsideBrackets(tokens[1:last], ",")
	}
	return nil
}

func splitOutsideBrackets(tokens []token, separator string) [][]token {
	var parts [][]token
	depth, start := 0, 0
	for i, t := range tokens {
		switch {
		case t.is("(") || t.is("[") || t.is("{"):
			depth++
		case t.is(")") || t.is("]") || t.is("}"):
			depth--
		case t.is(separator) && depth == 0:
			parts, start = append(parts, tokens[start:i]), i+1
		}
	}
	return slices.DeleteFunc(append(parts, tokens[start:]), func(part []token) bool { return len(part) == 0 })
}

func tokenize(text string) ([]token, error) {
	var tokens []token
	line, depth := 1, 0
	for text != "" {
		length := 1
		switch c := text[0]; c {
		case ' ', '\t', '\r':
		case '#':
			comment, _, _ := strings.Cut(text, "\n")
			length = len(comment)
		case '"', '\'':
			var value string
			if value, length = scanString(text); length == 0 {
				return nil, fmt.Errorf("%d: a string is not closed", line)
			}
			tokens = append(tokens, token{value, true, line})
		default:
			depth += strings.Count("([{", text[:1]) - strings.Count(")]}", text[:1])
			if length = strings.IndexAny(text, " \t\r\n#\"'()[]{},="); length < 0 {
				length = len(text)
			}
			length = cmp.Or(length, 1)
			tokens = append(tokens, token{text[:length], false, line})
		}
		line += strings.Count(text[:length], "\n")
		text = text[length:]
	}
	if depth != 0 {
		return nil, fmt.Errorf("%d: the brackets don't match up", line)
	}
	return tokens, nil
}

// scanString returns the value and length of the string that starts text.
func scanString(text string) (string, int) {
	quote := text[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text, triple) {
		quote = triple
	}
	var value strings.Builder
	for rest := text[len(quote):]; rest != "" && (rest[0] != '\n' || len(quote) > 1); {
		if strings.HasPrefix(rest, quote) {
			return value.String(), len(text) - len(rest) + len(quote)
		}
		r, _, tail, err := strconv.UnquoteChar(rest, quote[0])
		if err != nil {
			r, tail = rune(rest[0]), rest[1:]
		}
		value.WriteRune(r)
		rest = tail
	}
	return "", 0
}
