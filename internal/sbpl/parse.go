// Package sbpl reads and evaluates the part of Seatbelt's profile language
// that jail writes, so that profiles can be tested without a Mac. It refuses
// any operation or filter that it does not know from published profiles.
package sbpl

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A node is an atom, a string or a list.
type node struct {
	text   string
	quoted bool
	list   []node
}

// head returns the atom that a list starts with.
func (n node) head() string {
	if len(n.list) == 0 || n.list[0].quoted {
		return ""
	}
	return n.list[0].text
}

func (n node) String() string {
	if n.list != nil {
		return fmt.Sprint(n.list)
	}
	return n.text
}

// Parse reads a rendered profile: source, with a comment of the form
// `; -D NAME="value"` for each parameter.
func Parse(rendered string) (*Profile, error) {
	params := map[string]string{}
	for line := range strings.Lines(rendered) {
		if definition, ok := strings.CutPrefix(line, "; -D "); ok {
			name, quoted, _ := strings.Cut(strings.TrimSpace(definition), "=")
			value, err := strconv.Unquote(quoted)
			if err != nil {
				return nil, fmt.Errorf("parameter %s: %w", name, err)
			}
			params[name] = value
		}
	}
	forms, rest, err := parseList(rendered)
	if err != nil {
		return nil, err
	}
	if rest != "" {
		return nil, errors.New("a ) closes nothing")
	}
	return compile(forms, params)
}

// parseList reads nodes up to a closing bracket, which it leaves in rest.
func parseList(source string) (nodes []node, rest string, err error) {
	nodes = []node{}
	for {
		source = strings.TrimLeft(source, " \t\n")
		var next node
		switch {
		case source == "" || source[0] == ')':
			return nodes, source, nil
		case source[0] == ';':
			_, source, _ = strings.Cut(source, "\n")
			continue
		case source[0] == '(':
			if next.list, source, err = parseList(source[1:]); err != nil {
				return nil, "", err
			}
			if source == "" {
				return nil, "", errors.New("a ( is never closed")
			}
			source = source[1:]
		case source[0] == '"' || strings.HasPrefix(source, `#"`):
			_, source, _ = strings.Cut(source, `"`)
			if next.text, source, next.quoted = strings.Cut(source, `"`); !next.quoted {
				return nil, "", errors.New("a string is never closed")
			}
		default:
			end := strings.IndexAny(source+" ", " \t\n()")
			next.text, source = source[:end], source[end:]
		}
		nodes = append(nodes, next)
	}
}
