package injection

import (
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A letter is what one character adds to a skeleton: nothing for spaces,
// punctuation and invisible marks.
type letter struct {
	bytes [3]byte
	size  uint8
}

// foldASCII merges the characters that pass for one another, such as I, l and 1.
func foldASCII(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		c += 'a' - 'A'
	}
	switch c {
	case 'l', '1':
		return 'i'
	case '0':
		return 'o'
	case '3':
		return 'e'
	case '4', '@':
		return 'a'
	case '5', '$':
		return 's'
	case '7':
		return 't'
	}
	if isAlphanumeric(c) {
		return c
	}
	return 0
}

func isASCIILetter(c byte) bool  { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlphanumeric(c byte) bool { return isASCIILetter(c) || '0' <= c && c <= '9' }

// lookAlikes are Cyrillic, Greek, Armenian and Cherokee letters, small capitals
// and stroked letters that pass for a Latin one. Rules are folded in the same
// way as text, so Russian still matches Russian.
var lookAlikes = [...]string{
	0: "аαɑᴀᎪ", 'b' - 'a': "вβʙƅᏴ", 'c' - 'a': "сϲϹᴄᏟ", 'd' - 'a': "ԁđᴅᎠ",
	'e' - 'a': "еєεᴇҽᎬ", 'f' - 'a': "ꜰϝƒ", 'g' - 'a': "ɡɢԍցᏀ", 'h' - 'a': "нһΗʜհħᎻ",
	'i' - 'a': "іӏιıɪɩłʟǀᏞᎥ", 'j' - 'a': "јϳȷᴊᎫ", 'k' - 'a': "кκᴋᏦ", 'm' - 'a': "мΜᴍᎷ",
	'n' - 'a': "пΝηɴոռ", 'o' - 'a': "оοσᴏօø", 'p' - 'a': "рρᴘᏢ", 'q' - 'a': "ԛզǫ",
	'r' - 'a': "гʀᏒ", 's' - 'a': "ѕꜱᏚ", 't' - 'a': "тτᴛᎢ", 'u' - 'a': "υμᴜս",
	'v' - 'a': "νѵᴠᏙ", 'w' - 'a': "ԝωѡᴡᎳ", 'x' - 'a': "хχ", 'y' - 'a': "уүγΥʏᎩ", 'z' - 'a': "ΖᴢᏃ",
}

// letterPages holds the letters of 256 characters a page, each page worked out
// on first use.
var letterPages [0x20000 >> 8]atomic.Pointer[[256]letter]

func letterOf(r rune) letter {
	if r < 0 || int(r>>8) >= len(letterPages) {
		return letter{}
	}
	page := letterPages[r>>8].Load()
	if page == nil {
		page = new([256]letter)
		for i := range page {
			page[i] = foldRune(r&^0xff | rune(i))
		}
		letterPages[r>>8].Store(page)
	}
	return page[r&0xff]
}

func foldRune(r rune) (folded letter) {
	const boxedLetters, boxedAlphabets = 0x1f130, 3
	parts := string(r)
	switch {
	case r == 'ß':
		parts = "ss"
	case boxedLetters <= r && r < boxedLetters+32*boxedAlphabets && (r-boxedLetters)%32 < 26:
		parts = string('a' + (r-boxedLetters)%32)
	case !unicode.Is(unicode.Hangul, r) && latinFor(r) == 0: // a syllable's parts would not fit
		parts = norm.NFKD.String(parts)
	}
	var out []byte
	for _, part := range parts {
		switch latin := latinFor(part); {
		case latin != 0:
			out = append(out, latin)
		case isSpelling(part):
			out = utf8.AppendRune(out, unicode.ToLower(part))
		}
	}
	if len(out) <= len(folded.bytes) {
		folded.size = uint8(copy(folded.bytes[:], out))
	}
	return folded
}

func latinFor(r rune) byte {
	if r < utf8.RuneSelf {
		return foldASCII(byte(r))
	}
	if r >= 0x2000 && r>>8 != 0xa7 { // no look-alike lies there, and most characters do
		return 0
	}
	for _, form := range [...]rune{r, unicode.ToLower(r)} {
		for i, alikes := range lookAlikes {
			for _, alike := range alikes {
				if alike == form {
					return byte('a' + i)
				}
			}
		}
	}
	return 0
}

// isSpelling leaves out accents, but not Devanagari's vowel signs, and leaves
// out the letters that show nothing or only stretch a word.
func isSpelling(r rune) bool {
	const arabicTatweel = 0x640
	if r == arabicTatweel || unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r) || 0x2b0 <= r && r <= 0x2ff {
		return false
	}
	return r >= utf8.RuneSelf && unicode.IsLetter(r) || unicode.IsMark(r) && unicode.Is(unicode.Devanagari, r)
}
