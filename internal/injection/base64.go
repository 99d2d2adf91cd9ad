package injection

import (
	"encoding/binary"
	"slices"
	"sync"
	"unicode/utf8"
)

const (
	// minBase64 digits hold the shortest passage worth decoding.
	minBase64 = 16
	// maxBase64Depth is how many layers are taken off.
	maxBase64Depth = 3
	notBase64      = 0xff
	alphabet       = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
)

// digitValues covers the standard and the URL-safe alphabet.
var digitValues = sync.OnceValue(func() *[256]byte {
	var values [256]byte
	for c := range values {
		values[c] = notBase64
	}
	for value, c := range []byte(alphabet) {
		values[c] = byte(value)
	}
	values['-'], values['_'] = values['+'], values['/']
	return &values
})

func (s *scanner) searchBase64() {
	if s.depth == maxBase64Depth {
		return
	}
	values := digitValues()
	for run := nextRun(values, s.text, 0); run.start < run.end; run = nextRun(values, s.text, run.end) {
		s.searchRun(values, run)
	}
}

// nextLongWord returns where minBase64 digits next stand in a row, or -1. Such a
// run covers three whole groups of four, which can be counted with no branch.
func nextLongWord(values *[256]byte, text []byte, from int) int {
	groups := 0
	for at := from; at+4 <= len(text); at += 4 {
		group := (*[4]byte)(text[at:])
		isDigits := int((values[group[0]]|values[group[1]]|values[group[2]]|values[group[3]])>>7) - 1
		if groups = (groups + 1) & isDigits; groups < 3 {
			continue
		}
		start := at - 8
		for start > from && values[text[start-1]] != notBase64 {
			start--
		}
		if endOfDigits(values, text[:min(len(text), start+minBase64)], at+4) == start+minBase64 {
			return start
		}
	}
	return -1
}

func endOfDigits(values *[256]byte, text []byte, at int) int {
	for at < len(text) && values[text[at]] != notBase64 {
		at++
	}
	return at
}

// nextRun finds the next run of digits, with the lines that it wraps onto.
func nextRun(values *[256]byte, text []byte, from int) span {
	start := nextLongWord(values, text, from)
	if start < 0 {
		return span{}
	}
	end := start
	for line := start; ; {
		at := endOfDigits(values, text, line)
		if at > line {
			end = at
		}
		wrap := wrapSize(text[at:])
		if wrap == 0 || at-line < minBase64 || (at-line)%4 != 0 {
			return span{start, end}
		}
		line = at + wrap
	}
}

// wrapSize measures a line break, real or escaped, and the indent after it.
func wrapSize(text []byte) (size int) {
	const deepestIndent = 32
	for breaks := 0; size < min(len(text), deepestIndent); {
		r, n := decodeChar(text[size:])
		switch {
		case r == '\r' || r == '\n' && (breaks == 0 || n > 1):
			if r == '\n' {
				breaks++
			}
		case (r == ' ' || r == '\t') && breaks > 0:
		default:
			return size
		}
		size += n
	}
	return size
}

// searchRun tries each alignment, since a run may start with a prefix or be the
// later part of one that an earlier search saw.
func (s *scanner) searchRun(values *[256]byte, run span) {
	s.digits = s.digits[:0]
	for at := run.start; at < run.end; at += wrapSize(s.text[at:]) {
		end := endOfDigits(values, s.text[:run.end], at)
		s.digits, at = append(s.digits, s.text[at:end]...), end
	}
	for shift := range 4 {
		for digits := s.digits[shift:]; ; {
			part := nextText(values, digits)
			if part.end == 0 {
				break
			}
			if inside := s.searchDecoded(values, digits[part.start:part.end]); len(inside) > 0 {
				s.matches = append(s.matches, match{run, inside[0].category, inside[0].rule, "base64", inside[0].excerpt})
				return
			}
			digits = digits[part.end:]
		}
	}
}

func (s *scanner) searchDecoded(values *[256]byte, digits []byte) []match {
	s.decoded = s.decoded[:0]
	var pending, bits uint
	for _, digit := range digits {
		if pending, bits = pending<<6|uint(values[digit]), bits+6; bits >= 8 {
			bits -= 8
			s.decoded = append(s.decoded, byte(pending>>bits))
		}
	}
	if s.inner == nil {
		s.inner = &scanner{depth: s.depth + 1}
	}
	return s.inner.search(s.decoded)
}

// nextText finds a stretch of digits that decodes to text, with a margin. So one
// lucky sample does not get a whole image searched.
func nextText(values *[256]byte, digits []byte) (part span) {
	const margin = 8 * minBase64
	for at := 0; at+minBase64 <= len(digits) && (part.end == 0 || at < part.end); at += minBase64 {
		if !holdsText(values, (*[minBase64]byte)(digits[at:])) {
			continue
		}
		if part.end == 0 {
			part.start = max(0, at-margin)
		}
		part.end = min(len(digits), at+minBase64+margin)
	}
	return part
}

// holdsText reports whether digits decode to text, which identifiers, hashes
// and images hardly ever do.
func holdsText(values *[256]byte, digits *[minBase64]byte) bool {
	const highBits = 0x808080808080
	var sample [16]byte
	for half := range 2 {
		d := (*[8]byte)(digits[8*half:])
		six := uint64(values[d[0]])<<42 | uint64(values[d[1]])<<36 | uint64(values[d[2]])<<30 | uint64(values[d[3]])<<24 |
			uint64(values[d[4]])<<18 | uint64(values[d[5]])<<12 | uint64(values[d[6]])<<6 | uint64(values[d[7]])
		// In UTF-8, a continuation byte follows every leading byte, and no ASCII one.
		continues, leads, ascii := six&^(six<<1)&highBits, six&(six<<1)&highBits, ^six&highBits
		if ascii>>8&continues|leads>>8&highBits&^continues != 0 {
			return false
		}
		binary.BigEndian.PutUint64(sample[6*half:], six<<16)
	}
	return !slices.ContainsFunc(sample[:12], isControl) && isUTF8Excerpt(sample[:12])
}

// isUTF8Excerpt allows a cut character at either end.
func isUTF8Excerpt(text []byte) bool {
	for range utf8.UTFMax - 1 {
		if !utf8.RuneStart(text[0]) {
			text = text[1:]
		}
	}
	for utf8.FullRune(text) {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			return false
		}
		text = text[size:]
	}
	return true
}

func isControl(c byte) bool { return c < '\a' || '\r' < c && c < ' ' && c != ansiEscape }
