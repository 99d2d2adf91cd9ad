package injection

import (
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// A skeleton is a text's letters, folded, with all else left out. What was left
// out is read from the text when a rule cares about it.
type skeleton struct {
	text    []byte
	letters []byte
	// offsets[i] is where in text the character behind letters[i] starts. One
	// more offset, len(text), closes the list.
	offsets []int32
	// hidden is the runs of tag characters that are too long to be a flag emoji.
	hidden []span
}

type span struct{ start, end int }

const (
	// padding lets a four-byte load start at any letter.
	padding       = 4
	needsDecoding = 0xff
	minHiddenTags = 10
)

var byteLetters = sync.OnceValue(func() *[256]byte {
	var table [256]byte
	for c := range table {
		if table[c] = foldASCII(byte(c)); c >= utf8.RuneSelf || startsEscape(byte(c)) {
			table[c] = needsDecoding
		}
	}
	return &table
})

func (s *skeleton) fold(text []byte) {
	// Two bytes can fold to three, as the digraph U+01C6 nearly does.
	room := len(text) + len(text)/2 + padding
	letters, offsets := slices.Grow(s.letters[:0], room)[:room], slices.Grow(s.offsets[:0], room)[:room]
	s.text, s.hidden = text, s.hidden[:0]
	table := byteLetters()
	n := 0
	var tags span
	tagCount := 0
	for at := 0; at < len(text); {
		if table[text[at]] != needsDecoding {
			at, n = foldPlain(table, text, letters, offsets, at, n)
			continue
		}
		r, size := decodeChar(text[at:])
		if isTag(r) {
			if tagCount == 0 || tags.end != at {
				tags.start, tagCount = at, 0
			}
			tags.end = at + size
			if tagCount++; tagCount == minHiddenTags {
				s.hidden = append(s.hidden, tags)
			} else if tagCount > minHiddenTags {
				s.hidden[len(s.hidden)-1] = tags
			}
			// Together, tags spell something. A lone one only splits a word.
			if tagCount > 1 || startsWithTag(text[at+size:]) {
				r -= tagBase
			}
		}
		folded := letterOf(r)
		for _, c := range folded.bytes[:folded.size] {
			letters[n], offsets[n] = c, int32(at)
			n++
		}
		at += size
	}
	clear(letters[n : n+padding])
	offsets[n] = int32(len(text))
	s.letters, s.offsets = letters[:n], offsets[:n+1]
}

// foldPlain is the hot loop. It always stores, and counts the store only for a
// letter, because a branch on that would be mispredicted at every word.
func foldPlain(table *[256]byte, text, letters []byte, offsets []int32, at, n int) (int, int) {
	offsets = offsets[:len(letters)]
	for ; at < len(text); at++ {
		c := table[text[at]]
		if c == needsDecoding {
			break
		}
		letters[n], offsets[n] = c, int32(at)
		n += (int(c) + 0xff) >> 8
	}
	return at, n
}

func startsWithTag(text []byte) bool {
	if len(text) < tagSize {
		return false
	}
	r, _ := decodeChar(text)
	return isTag(r)
}

// gap is the stretch of text between letter i and the one before it.
func (s *skeleton) gap(i int) span {
	end := int(s.offsets[i])
	if i == 0 {
		return span{0, end}
	}
	start := int(s.offsets[i-1])
	if isAlphanumeric(s.text[start]) {
		return span{start + 1, end}
	}
	_, size := decodeChar(s.text[start:])
	return span{min(start+size, end), end}
}

// wordBreak reports whether a word can start at letter i, or end before it.
func (s *skeleton) wordBreak(i int) bool {
	if i == 0 || i == len(s.letters) {
		return true
	}
	before, after := s.offsets[i-1], s.offsets[i]
	if before == after {
		return false
	}
	left, right := s.text[before], s.text[after]
	if before+1 == after {
		lower := func(c byte) bool { return 'a' <= c && c <= 'z' }
		return !isASCIILetter(left) || lower(left) && 'A' <= right && right <= 'Z' || isUnspaced(s.letters[i])
	}
	gap := s.gap(i)
	return gap.start < gap.end || isUnspaced(s.letters[i])
}

// isUnspaced reports whether a skeleton byte starts a letter of a script from
// Arabic on, where words are run together or take prefixes.
func isUnspaced(c byte) bool { return c >= 0xd8 }

// breaksSentence reports whether prose ends, or code intrudes, before letter i.
func (s *skeleton) breaksSentence(i int) bool {
	if i < 2 || s.offsets[i]-s.offsets[i-1] < 2 {
		return false
	}
	if before := s.gap(i - 1); before.start < before.end {
		return false // a word of one letter: the text is spaced out
	}
	var last rune
	for gap := s.gap(i); gap.start < gap.end; {
		r, size := decodeChar(s.text[gap.start:])
		gap.start += size
		switch {
		case r == ';', r == '=', r == '{', r == '}', r == '。':
			return true
		case unicode.IsSpace(r) && (last == '.' || last == '?'), r == '\n' && last == '\n' && size == 1:
			return true
		case r != '\r':
			last = r
		}
	}
	return false
}

// punctuation appends the marks and line breaks of a gap, as ASCII. The start
// of the text counts as a line break.
func (s *skeleton) punctuation(dst []byte, gap span) []byte {
	if gap.start == 0 {
		dst = append(dst, '\n')
	}
	for at := gap.start; at < gap.end; {
		r, size := decodeChar(s.text[at:])
		at += size
		if isTag(r) && !isAlphanumeric(byte(r-tagBase)) {
			r -= tagBase
		} else if r >= utf8.RuneSelf {
			r = width.LookupRune(r).Narrow()
		}
		if r == '\n' || r < utf8.RuneSelf && r != ' ' && unicode.IsPrint(r) {
			dst = append(dst, byte(r))
		}
	}
	return dst
}

// heldBefore is the earliest offset from which a passage could reach end.
func (s *skeleton) heldBefore(end int) int {
	letter, _ := slices.BinarySearch(s.offsets, int32(end))
	start := 0
	if letter > heldLetters {
		start = int(s.offsets[letter-heldLetters])
	}
	return max(start, end-maxHeld)
}
