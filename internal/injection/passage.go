package injection

import (
	"bytes"
	"unicode/utf8"
)

// A passage reaches this many bytes before and after what matched.
const (
	maxLeadIn  = 256
	maxRunOn   = 1024
	sniffBytes = 1024
)

// passageAround widens a match to the start of its sentence and the end of its
// line, where the order that an injection carries usually is. One that starts
// inside a quoted string ends with the string, so that JSON stays valid.
func passageAround(text []byte, m match) span {
	start, quoted := m.start, false
	for ; start > max(0, m.start-maxLeadIn); start-- {
		before := text[start-1]
		quoted = before == '"' && !isEscaped(text, start-1)
		if quoted || before == '\n' || before == ' ' && start > 1 && bytes.ContainsAny(text[start-2:start-1], ".!?") {
			break
		}
	}
	if start == m.start-maxLeadIn {
		start = m.start
	}
	quoted = quoted || insideString(text[max(0, start-maxLeadIn):start])
	end := m.end
	for end < min(len(text), m.end+maxRunOn) {
		if c := text[end]; c == '\n' || c == '\r' || quoted && c == '"' && !isEscaped(text, end) {
			break
		}
		_, size := decodeChar(text[end:])
		end += size
	}
	return span{start, end}
}

// insideString reports whether the last quote on the line opened a JSON value.
func insideString(before []byte) bool {
	before = before[bytes.LastIndexByte(before, '\n')+1:]
	for i := len(before) - 1; i >= 0; i-- {
		if before[i] == '"' && !isEscaped(before, i) {
			opener := bytes.TrimRight(before[:i], " \t")
			return len(opener) == 0 || bytes.ContainsAny(opener[len(opener)-1:], ":,[")
		}
	}
	return false
}

func isEscaped(text []byte, at int) bool {
	return (at-len(bytes.TrimRight(text[:at], `\`)))%2 == 1
}

// isBinary judges a stream by its beginning. A stray zero or control byte is
// not enough, or it would be a way to switch the scanner off.
func isBinary(start []byte) bool {
	start = start[:min(len(start), sniffBytes)]
	odd := 0
	for rest := start; utf8.FullRune(rest); {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError && size == 1 || isControl(rest[0]) {
			odd++
		}
		rest = rest[size:]
	}
	if bytes.IndexByte(start, 0) >= 0 {
		return odd >= 2 && odd*50 >= len(start)
	}
	return odd*3 >= len(start)
}
