package injection

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// padding lets a block be loaded or stored at any letter.
	padding       = 72
	needsDecoding = 0xff
	minHiddenTags = 10
)

// foldTables let eight bytes be folded with no branch.
type foldTables struct {
	// letter is a byte's letter, or 0, or needsDecoding. width is 8 for a letter.
	letter, width [256]byte
	// places lists the set bits of its index, as pairs of 32-bit numbers.
	places [256][4]uint64
}

var tables = sync.OnceValue(func() *foldTables {
	t := new(foldTables)
	for c := range 256 {
		if t.letter[c] = foldASCII(byte(c)); c >= utf8.RuneSelf || startsEscape(byte(c)) {
			t.letter[c] = needsDecoding
		}
		if t.letter[c] != 0 {
			t.width[c] = 8
		}
		for n, rest := 0, uint8(c); rest != 0; n, rest = n+1, rest&(rest-1) {
			t.places[c][n/2] |= uint64(bits.TrailingZeros8(rest)) << (n % 2 * 32)
		}
	}
	return t
})

func (s *skeleton) fold(text []byte) {
	// Two bytes can fold to three, as the digraph U+01C6 nearly does.
	room := len(text) + len(text)/2 + padding
	letters, offsets := slices.Grow(s.letters[:0], room)[:room], slices.Grow(s.offsets[:0], room)[:room]
	s.text, s.hidden = text, s.hidden[:0]
	t := tables()
	table := &t.letter
	n := 0
	var tags span
	tagCount := 0
	for at := 0; at < len(text); {
		if table[text[at]] != needsDecoding {
			at, n = t.foldPlain(text, letters, offsets, at, n)
			continue
		}
		if at, n = foldBasicPlane(text, letters, offsets, at, n); at == len(text) || table[text[at]] != needsDecoding {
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

// foldPlain is the hot loop. It packs eight bytes' letters in a register, because
// a branch on each byte would be mispredicted at every word.
func (t *foldTables) foldPlain(text, letters []byte, offsets []int32, at, n int) (int, int) {
	for ; at+8 <= len(text); at += 8 {
		in := (*[8]byte)(text[at:])
		packed, kept := t.push(0, 0, in[7])
		packed, kept = t.push(packed, kept, in[6])
		packed, kept = t.push(packed, kept, in[5])
		packed, kept = t.push(packed, kept, in[4])
		packed, kept = t.push(packed, kept, in[3])
		packed, kept = t.push(packed, kept, in[2])
		packed, kept = t.push(packed, kept, in[1])
		packed, kept = t.push(packed, kept, in[0])
		if packed&0x8080808080808080 != 0 {
			break
		}
		places := &t.places[uint8(kept/8)]
		from := uint64(at) * (1 + 1<<32)
		a, b, c, d := places[0]+from, places[1]+from, places[2]+from, places[3]+from
		where := (*[8]int32)(offsets[n:])
		where[0], where[1], where[2], where[3] = int32(a), int32(a>>32), int32(b), int32(b>>32)
		where[4], where[5], where[6], where[7] = int32(c), int32(c>>32), int32(d), int32(d>>32)
		binary.LittleEndian.PutUint64(letters[n:n+8], packed)
		n += (bits.Len64(packed) + 7) / 8
	}
	for ; at < len(text) && t.letter[text[at]] != needsDecoding; at++ {
		letters[n], offsets[n] = t.letter[text[at]], int32(at)
		n += int(t.width[text[at]] / 8)
	}
	return at, n
}

// push puts a byte's letter, if it has one, in front of packed, and notes that in kept.
func (t *foldTables) push(packed, kept uint64, c byte) (uint64, uint64) {
	width := uint64(t.width[c])
	return packed<<(width&63) | uint64(t.letter[c]), kept*2 + width
}

// foldBasicPlane is the hot loop for other scripts: characters of two and three
// bytes, and the spaces between them.
func foldBasicPlane(text, letters []byte, offsets []int32, at, n int) (int, int) {
	for at+3 <= len(text) {
		in := (*[3]byte)(text[at:])
		r, size := rune(in[0]&0x1f)<<6|rune(in[1]&0x3f), 2
		switch {
		case in[0] == ' ':
			at++
			continue
		case in[0] < 0xc2 || in[0] > 0xef || utf8.RuneStart(in[1]):
			return at, n
		case in[0] >= 0xe0:
			if r, size = r<<6|rune(in[2]&0x3f), 3; utf8.RuneStart(in[2]) || r < 0x800 || utf16.IsSurrogate(r) {
				return at, n
			}
		}
		page := letterPages[r>>8].Load()
		if page == nil {
			return at, n
		}
		folded := &page[r&0xff]
		*(*[3]byte)(letters[n:]) = folded.bytes
		where := (*[3]int32)(offsets[n:])
		where[0], where[1], where[2] = int32(at), int32(at), int32(at)
		at, n = at+size, n+int(folded.size)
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
