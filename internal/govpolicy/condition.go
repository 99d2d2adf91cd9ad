package govpolicy

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Fields holds what conditions can test, as text. Names are in lower case, a
// boolean is "True" or "False", and a list is joined with commas.
type Fields map[string]string

// A condition holds when all the tests of any one alternative do.
type condition [][]test

type test struct {
	field string
	// operator is empty where the field alone is tested.
	operator string
	// operand is a string's text, or the name of the field after "in".
	operand string
	number  float64
}

func (c condition) holds(fields Fields) (bool, error) {
alternatives:
	for _, tests := range c {
		for _, t := range tests {
			ok, err := t.holds(fields)
			if err != nil {
				return false, err
			}
			if !ok {
				continue alternatives
			}
		}
		return true, nil
	}
	return false, nil
}

func (t test) holds(fields Fields) (bool, error) {
	value, present := fields[t.field]
	if !present {
		return t.operator == "!=", nil
	}
	switch t.operator {
	case "":
		return value != "" && !strings.EqualFold(value, "false"), nil
	case "==":
		return value == t.operand, nil
	case "!=":
		return value != t.operand, nil
	case "in":
		list, present := fields[t.operand]
		isValue := func(item string) bool { return strings.TrimSpace(item) == value }
		return present && slices.ContainsFunc(strings.Split(list, ","), isValue), nil
	}
	number, err := strconv.ParseFloat(value, 64)
	if err != nil || math.IsNaN(number) {
		return false, fmt.Errorf("%s is not a number, so %q cannot compare it", t.field, t.operator)
	}
	switch t.operator {
	case "<":
		return number < t.number, nil
	case "<=":
		return number <= t.number, nil
	case ">":
		return number > t.number, nil
	}
	return number >= t.number, nil
}

// fields lists the fields that the condition reads.
func (c condition) fields() []string {
	var names []string
	for _, t := range slices.Concat(c...) {
		names = append(names, t.field)
		if t.operator == "in" {
			names = append(names, t.operand)
		}
	}
	return names
}

// parseCondition accepts the toolkit's grammar. Whatever the toolkit would
// quietly take for false is an error, since a deny rule must not fail to fire.
func parseCondition(text string) (condition, error) {
	tokens, err := tokenize(text)
	if err != nil {
		return nil, err
	}
	parsed := condition{nil}
	for {
		end := slices.IndexFunc(tokens, isConnective)
		if end < 0 {
			end = len(tokens)
		}
		t, err := parseTest(tokens[:end])
		if err != nil {
			return nil, err
		}
		parsed[len(parsed)-1] = append(parsed[len(parsed)-1], t)
		if end == len(tokens) {
			return parsed, nil
		}
		if strings.EqualFold(tokens[end], "or") {
			parsed = append(parsed, nil)
		}
		tokens = tokens[end+1:]
	}
}

func isConnective(token string) bool {
	return strings.EqualFold(token, "and") || strings.EqualFold(token, "or")
}

const grammar = "write FIELD, FIELD == 'text', FIELD != 'text', FIELD > 1 (or >=, <, <=) or FIELD in FIELD, joined by 'and' and 'or'"

func parseTest(tokens []string) (test, error) {
	if len(tokens) == 0 {
		return test{}, errors.New("a test is missing; " + grammar)
	}
	unknown := fmt.Errorf("cannot evaluate %q; %s", strings.Join(tokens, " "), grammar)
	if !isField(tokens[0]) || len(tokens) != 1 && len(tokens) != 3 {
		return test{}, unknown
	}
	t := test{field: strings.ToLower(tokens[0])}
	if len(tokens) == 1 {
		return t, nil
	}
	t.operator = strings.ToLower(tokens[1])
	operand, valid := tokens[2], false
	switch t.operator {
	case "==", "!=":
		if valid = len(operand) > len("''") && isQuote(rune(operand[0])); valid {
			t.operand = operand[1 : len(operand)-1]
		}
	case "<", "<=", ">", ">=":
		var err error
		t.number, err = strconv.ParseFloat(operand, 64)
		valid = err == nil && strings.Trim(operand, "0123456789.") == ""
	case "in":
		t.operand, valid = strings.ToLower(operand), isField(operand)
	}
	if !valid {
		return test{}, unknown
	}
	return t, nil
}

func isField(token string) bool {
	switch strings.ToLower(token) {
	case "true", "false", "null", "not", "in":
		return false
	}
	first := []rune(token)[0]
	return (unicode.IsLetter(first) || first == '_') && !slices.Contains(strings.Split(token, "."), "")
}

func isQuote(r rune) bool { return r == '\'' || r == '"' }

func isOperatorPart(r rune) bool { return strings.ContainsRune("=!<>", r) }

func isWordPart(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '.'
}

// tokenize splits text into words, operators and strings with their quotes.
func tokenize(text string) ([]string, error) {
	var tokens []string
	for runes := []rune(text); len(runes) > 0; {
		first, length := runes[0], 1
		extend := func(belongs func(rune) bool) {
			for length < len(runes) && belongs(runes[length]) {
				length++
			}
		}
		switch {
		case unicode.IsSpace(first):
			runes = runes[1:]
			continue
		case isQuote(first):
			extend(func(r rune) bool { return r != first })
			if length++; length > len(runes) {
				return nil, errors.New("a quote is not closed")
			}
		case isOperatorPart(first):
			extend(isOperatorPart)
		case isWordPart(first):
			extend(isWordPart)
		default:
			return nil, fmt.Errorf("cannot evaluate %q; %s", string(first), grammar)
		}
		tokens, runes = append(tokens, string(runes[:length])), runes[length:]
	}
	return tokens, nil
}
