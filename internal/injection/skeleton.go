package injection

import (
	"encoding/binary"
	"math/bits"
	"slices"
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

func (s *skeleton) eightAt(i int) uint64 { return binary.LittleEndian.Uint64(s.letters[i : i+8]) }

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

// outsideWords clears the bits of the letters from block on that plainly go on
// a word. It is a quick part of wordBreak, with no branch to mispredict.
func (s *skeleton) outsideWords(block int, hits uint64) uint64 {
	for rest := hits; rest != 0; rest &= rest - 1 {
		bit := bits.TrailingZeros64(rest)
		if i := block + bit; 0 < i && i < len(s.letters) {
			before, after := s.offsets[i-1], s.offsets[i]
			// Each term is negative if it holds.
			adjacent, lower, letter := int(after-before)-2, int(s.text[after]-'a')-26, int(s.text[before]|0x20-'a')-26
			hits &^= uint64(adjacent&lower&letter) >> 63 << bit
		}
	}
	return hits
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
