// Package gitconfig reads git's configuration files the way git does, and
// tells edits that cannot make git run anything from all others.
package gitconfig

import (
	"bytes"
	"fmt"
	"strings"
)

// MaxSize is the largest file that Parse accepts.
const MaxSize = 4 << 20

// An Entry is one variable. Section and Name are in lower case.
type Entry struct {
	Section    string
	Subsection string
	Name       string
	Value      string
	// HasSubsection tells [a ""] from [a].
	HasSubsection bool
	// Bare marks a name with no equals sign, which git reads as true.
	Bare bool
}

// Key is the variable's full name, as git config prints it.
func (e Entry) Key() string {
	switch {
	case e.HasSubsection:
		return e.Section + "." + e.Subsection + "." + e.Name
	case e.Section == "":
		return e.Name
	}
	return e.Section + "." + e.Name
}

// Parse returns a file's variables in order. It follows no include. Beyond what
// git refuses, it refuses NUL, at which git would cut a name or value short.
func Parse(content []byte) ([]Entry, error) {
	if len(content) > MaxSize {
		return nil, fmt.Errorf("larger than %d MiB", MaxSize>>20)
	}
	if at := bytes.IndexByte(content, 0); at >= 0 {
		return nil, fmt.Errorf("line %d: NUL byte", lineAt(content, at))
	}
	content = bytes.TrimPrefix(content, []byte("\xef\xbb\xbf"))
	s := scanner{text: content}
	var entries []Entry
	var header Entry
	for !s.ended {
		fault := ""
		switch c := s.next(); {
		case isSpace(c):
		case c == '#' || c == ';':
			s.skipLine()
		case c == '[':
			name, ok := s.header()
			if !ok {
				fault = "malformed section header"
			}
			header.Section, header.Subsection, header.HasSubsection = strings.Cut(name, ".")
		case isLetter(c):
			entry := header
			fault = s.variable(c, &entry)
			entries = append(entries, entry)
		default:
			fault = "expected a section or a variable"
		}
		if fault != "" {
			return nil, fmt.Errorf("line %d: %s", lineAt(content, s.offset-1), fault)
		}
	}
	return entries, nil
}

func lineAt(content []byte, offset int) int {
	return 1 + bytes.Count(content[:offset], []byte("\n"))
}

type scanner struct {
	text   []byte
	offset int
	ended  bool
}

// next gives a newline for CRLF, and endless newlines after the end.
func (s *scanner) next() byte {
	if s.offset == len(s.text) {
		s.ended = true
		return '\n'
	}
	if bytes.HasPrefix(s.text[s.offset:], []byte("\r\n")) {
		s.offset++
	}
	s.offset++
	return s.text[s.offset-1]
}

func (s *scanner) skipLine() {
	for s.next() != '\n' {
		continue
	}
}

// header reads what follows a "[", and joins section and subsection by a dot.
func (s *scanner) header() (string, bool) {
	var name []byte
	c := s.next()
	for ; isNameByte(c) || c == '.'; c = s.next() {
		name = append(name, lower(c))
	}
	if c == ']' {
		return string(name), len(name) > 0
	}
	if !isSpace(c) {
		return "", false
	}
	for isSpace(c) && c != '\n' {
		c = s.next()
	}
	if c != '"' {
		return "", false
	}
	name = append(name, '.')
	for c = s.next(); c != '"'; c = s.next() {
		if c == '\\' {
			c = s.next()
		}
		if c == '\n' {
			return "", false
		}
		name = append(name, c)
	}
	return string(name), s.next() == ']'
}

// variable reads a name that starts with c and its value, or names the fault.
func (s *scanner) variable(c byte, entry *Entry) (fault string) {
	var name []byte
	for ; isNameByte(c); c = s.next() {
		name = append(name, lower(c))
	}
	entry.Name = string(name)
	for c == ' ' || c == '\t' {
		c = s.next()
	}
	switch c {
	case '\n':
		entry.Bare = true
	case '=':
		entry.Value, fault = s.value()
	default:
		fault = "expected = after the name"
	}
	return fault
}

func (s *scanner) value() (value, fault string) {
	var text []byte
	kept := 0 // the length without trailing unquoted space
	quoted := false
	for {
		switch c := s.next(); {
		case c == '\n' && quoted:
			return "", "unclosed quote"
		case c == '\n':
			return string(text[:kept]), ""
		case !quoted && (c == '#' || c == ';'):
			s.skipLine()
			return string(text[:kept]), ""
		case !quoted && isSpace(c):
			if len(text) > 0 {
				text = append(text, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c != '\\':
			text = append(text, c)
		default:
			if c = s.next(); c != '\n' {
				at := strings.IndexByte(`tbn\"`, c)
				if at < 0 {
					return "", "unknown escape"
				}
				text = append(text, "\t\b\n\\\""[at])
			}
		}
		kept = len(text)
	}
}

func isSpace(c byte) bool    { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }
func isLetter(c byte) bool   { return 'a' <= lower(c) && lower(c) <= 'z' }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isNameByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '-' }

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
