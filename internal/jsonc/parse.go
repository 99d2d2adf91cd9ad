// Package jsonc reads JSON with comments into tagged structs, with errors that
// name the file, line and key.
//
// Beside json, it knows these struct tags: doc, enum, min, max, required, and
// check and keys, which name a caller's test for a string or a map's keys.
package jsonc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/jail-sandbox/jail/internal/display"
)

// The limits on a document.
const (
	MaxSize  = 1 << 20
	MaxDepth = 64
)

// BOM is the UTF-8 byte order mark.
const BOM = "\xef\xbb\xbf"

// A Document is a parsed file whose top level is an object.
type Document struct {
	Name string
	Root hujson.Value
	text []byte
}

// A Key leads to a value, through names and "[index]" steps.
type Key []string

func (k Key) String() string {
	var text strings.Builder
	for i, step := range k {
		if i > 0 && !isIndex(step) {
			text.WriteByte('.')
		}
		text.WriteString(step)
	}
	return text.String()
}

// Field returns the key up to its first index.
func (k Key) Field() Key {
	for i, step := range k {
		if isIndex(step) {
			return k[:i]
		}
	}
	return k
}

func indexStep(i int) string { return "[" + strconv.Itoa(i) + "]" }

func isIndex(step string) bool { return strings.HasPrefix(step, "[") }

// Parse reads a document. A file of only comments and space is an empty object.
func Parse(name string, data []byte) (*Document, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s: larger than %d MiB, the limit for settings", name, MaxSize>>20)
	}
	d := &Document{Name: name, text: Source(data)}
	if offset := firstInvalidByte(d.text); offset >= 0 {
		return nil, fmt.Errorf("%s:%d: not text; save the file as UTF-8", name, d.lineAt(offset))
	}
	// The parser wants a last comment to end its line.
	if !bytes.HasSuffix(d.text, []byte("\n")) {
		d.text = append(d.text[:len(d.text):len(d.text)], '\n')
	}
	if hujson.Extra(d.text).IsValid() {
		d.text = append(d.text[:len(d.text):len(d.text)], "{}\n"...)
	}
	if offset := tooDeep(d.text); offset >= 0 {
		return nil, fmt.Errorf("%s:%d: nested more than %d deep", name, d.lineAt(offset), MaxDepth)
	}
	var err error
	if d.Root, err = hujson.Parse(d.text); err != nil {
		return nil, d.syntaxError(err)
	}
	if d.Root.Value.Kind() != '{' {
		return nil, fmt.Errorf("%s:%d: want an object, {...}, at the top", name, d.lineAt(d.Root.StartOffset))
	}
	return d, nil
}

// Source returns the text that [Parse] reads.
func Source(data []byte) []byte { return withLineFeeds(Text(data)) }

// Text returns a file's content as UTF-8 with no byte order mark.
func Text(data []byte) []byte {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		order = binary.BigEndian
	default:
		return bytes.TrimPrefix(data, []byte(BOM))
	}
	units := make([]uint16, len(data)/2-1)
	for i := range units {
		units[i] = order.Uint16(data[2+2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}

// withLineFeeds ends a line at a lone CR, as an editor shows it. The parser
// would take what follows for more of a comment.
func withLineFeeds(text []byte) []byte {
	if bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	text = bytes.Clone(text)
	for i, c := range text {
		if c == '\r' && !bytes.HasPrefix(text[i+1:], []byte("\n")) {
			text[i] = '\n'
		}
	}
	return text
}

func firstInvalidByte(text []byte) int {
	if utf8.Valid(text) {
		return bytes.IndexByte(text, 0)
	}
	for offset := 0; ; {
		r, size := utf8.DecodeRune(text[offset:])
		if r == utf8.RuneError && size == 1 {
			return offset
		}
		offset += size
	}
}

func (d *Document) syntaxError(err error) error {
	var line, column int
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column); scanErr != nil {
		return fmt.Errorf("%s: %w", d.Name, err)
	}
	cause := errors.Unwrap(err).Error()
	switch {
	case strings.HasPrefix(cause, "invalid literal"):
		// The parser quotes the text, which may be a secret.
		cause = `not a JSON value; put text in double quotes on one line, and write \ as \\`
	case strings.HasSuffix(cause, "unexpected EOF"):
		cause = "the file ends too soon; close each quote, bracket and comment"
	}
	offset := column - 1
	for _, before := range bytes.SplitAfterN(d.text, []byte("\n"), line)[:line-1] {
		offset += len(before)
	}
	if key := keyAtEnd(d.text[:min(offset, len(d.text))]); len(key) > 0 {
		cause = fmt.Sprintf("near %.200s: %s", key, cause)
	}
	return fmt.Errorf("%s:%d:%d: %s", d.Name, min(line, d.lineAt(len(d.text)-1)), column, display.Escape(cause))
}

// MemberName returns the name of an object's member.
func MemberName(member hujson.ObjectMember) string {
	literal, _ := member.Name.Value.(hujson.Literal)
	return unquote(literal)
}

func unquote(literal hujson.Literal) string {
	if len(literal) >= 2 && literal[0] == '"' && bytes.IndexByte(literal, '\\') < 0 {
		return string(literal[1 : len(literal)-1])
	}
	return literal.String()
}

func (d *Document) lineAt(offset int) int { return 1 + bytes.Count(d.text[:offset], []byte("\n")) }

// At returns "file:line: key" for a key, using its nearest parent that exists.
func (d *Document) At(key Key) string {
	value, offset := &d.Root, d.Root.StartOffset
	for _, step := range key {
		if value = Child(value, step); value == nil {
			break
		}
		offset = value.StartOffset
	}
	return d.position(offset, key)
}

func (d *Document) position(offset int, key Key) string {
	return d.Name + ":" + strconv.Itoa(d.lineAt(offset)) + ": " + key.String()
}

// Child takes one step of a [Key], or returns nil.
func Child(value *hujson.Value, step string) *hujson.Value {
	switch parent := value.Value.(type) {
	case *hujson.Object:
		for i := range parent.Members {
			if MemberName(parent.Members[i]) == step {
				return &parent.Members[i].Value
			}
		}
	case *hujson.Array:
		if i, err := strconv.Atoi(strings.Trim(step, "[]")); err == nil && 0 <= i && i < len(parent.Elements) {
			return &parent.Elements[i]
		}
	}
	return nil
}
