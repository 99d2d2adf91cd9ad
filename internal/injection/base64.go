package injection

import (
	"encoding/base64"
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

// nextRun finds the next run of digits, with the lines that it wraps onto. It
// looks from the far end of each possible run, so it skips most of ordinary text.
func nextRun(values *[256]byte, text []byte, start int) span {
	for checked := start; checked < start+minBase64; {
		if start+minBase64 > len(text) {
			return span{}
		}
		i := start + minBase64 - 1
		for i >= checked && values[text[i]] != notBase64 {
			i--
		}
		if i < checked {
			break
		}
		checked, start = start+minBase64, i+1
	}
	end := start
	for line := start; ; {
		at := line
		for at < len(text) && values[text[at]] != notBase64 {
			at++
		}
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
	for at := run.start; at < run.end; at++ {
		if value := values[s.text[at]]; value != notBase64 {
			s.digits = append(s.digits, alphabet[value])
		} else if startsEscape(s.text[at]) {
			_, size := decodeChar(s.text[at:])
			at += size - 1
		}
	}
	for shift := range 4 {
		digits := s.digits[shift:]
		if !holdsText(values, digits) {
			continue
		}
		if len(digits)%4 == 1 {
			digits = digits[:len(digits)-1]
		}
		// It can't fail: these are all digits, and there is no odd one out.
		s.decoded, _ = base64.RawStdEncoding.AppendDecode(s.decoded[:0], digits)
		if s.inner == nil {
			s.inner = &scanner{depth: s.depth + 1}
		}
		if inside := s.inner.search(s.decoded); len(inside) > 0 {
			s.matches = append(s.matches, match{run, inside[0].category, inside[0].rule, "base64", inside[0].excerpt})
			return
		}
	}
}

// holdsText reports whether some 16 digits decode to text, which identifiers,
// hashes and images hardly ever do.
func holdsText(values *[256]byte, digits []byte) bool {
	var sample [minBase64 / 4 * 3]byte
samples:
	for ; len(digits) >= minBase64; digits = digits[minBase64:] {
		for q := range minBase64 / 4 {
			d := digits[4*q : 4*q+4]
			bits := uint32(values[d[0]])<<18 | uint32(values[d[1]])<<12 | uint32(values[d[2]])<<6 | uint32(values[d[3]])
			a, b, c := byte(bits>>16), byte(bits>>8), byte(bits)
			if isControl(a) || isControl(b) || isControl(c) || a < utf8.RuneSelf && !utf8.RuneStart(b) || b < utf8.RuneSelf && !utf8.RuneStart(c) {
				continue samples
			}
			sample[3*q], sample[3*q+1], sample[3*q+2] = a, b, c
		}
		if isUTF8Excerpt(sample[:]) {
			return true
		}
	}
	return false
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

func isControl(c byte) bool { return c < '\t' || '\r' < c && c < ' ' && c != ansiEscape }
