package injection

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	ansiEscape = 0x1b
	// Tag characters are an invisible copy of ASCII.
	tagBase = 0xe0000
	tagSize = 4
)

func startsEscape(c byte) bool { return c == '\\' || c == '%' || c == '&' || c == ansiEscape }

// decodeChar reads the first character of text as a model would: the escapes of
// JSON, URLs and HTML stand for what they spell, and a colour code for nothing.
func decodeChar(text []byte) (r rune, size int) {
	switch text[0] {
	case '\\':
		r, size = decodeBackslash(text)
	case '%':
		if r = number(text[1:], 2, 16); r < utf8.RuneSelf {
			size = 3
		}
	case '&':
		r, size = decodeEntity(text)
	case ansiEscape:
		const zeroWidthSpace = 0x200b
		r, size = zeroWidthSpace, colourCodeSize(text)
	}
	if r < 0 || size == 0 {
		return utf8.DecodeRune(text)
	}
	return r, size
}

func decodeBackslash(text []byte) (rune, int) {
	if len(text) < 2 {
		return 0, 0
	}
	switch text[1] {
	case 'n', 'r':
		return '\n', 2
	case 't':
		return '\t', 2
	case 'x':
		return number(text[2:], 2, 16), 4
	case 'u':
		r := number(text[2:], 4, 16)
		if utf16.IsSurrogate(r) && bytes.HasPrefix(text[6:], []byte(`\u`)) {
			if pair := utf16.DecodeRune(r, number(text[8:], 4, 16)); pair != utf8.RuneError {
				return pair, 12
			}
		}
		return r, 6
	}
	return 0, 0
}

func decodeEntity(text []byte) (rune, int) {
	const longest = len("&#1114111;")
	if len(text) < len("&lt;") || text[1] == ' ' || text[1] == '&' {
		return 0, 0
	}
	name, _, closed := bytes.Cut(text[1:min(len(text), longest)], []byte(";"))
	if !closed || len(name) < 2 {
		return 0, 0
	}
	size := len(name) + len("&;")
	switch string(name) {
	case "lt":
		return '<', size
	case "gt":
		return '>', size
	case "nbsp", "shy", "zwj", "zwnj", "quot", "apos", "amp":
		return ' ', size
	}
	switch {
	case name[0] != '#':
		return 0, 0
	case name[1]|0x20 == 'x':
		return number(name[2:], len(name)-2, 16), size
	default:
		return number(name[1:], len(name)-1, 10), size
	}
}

func colourCodeSize(text []byte) int {
	const longest = 32
	if len(text) < 3 || text[1] != '[' {
		return 0
	}
	for i := 2; i < min(len(text), longest); i++ {
		if c := text[i]; c == 'm' || c == 'K' {
			return i + 1
		} else if c < '0' || c > ';' {
			break
		}
	}
	return 0
}

// number reads exactly that many digits, or returns -1.
func number(text []byte, digits int, base rune) (value rune) {
	if len(text) < digits {
		return -1
	}
	for _, c := range text[:digits] {
		digit := base
		if '0' <= c && c <= '9' {
			digit = rune(c - '0')
		} else if isASCIILetter(c) {
			digit = rune(c|0x20-'a') + 10
		}
		if digit >= base {
			return -1
		}
		value = value*base + digit
	}
	return value
}

func isTag(r rune) bool { return tagBase+' ' <= r && r <= tagBase+'~' }
