package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
)

const byteOrderMark = "\xef\xbb\xbf"

// A position is the end of a chain: how many entries it has, and the last
// one's hash. The zero value is an empty chain.
type position struct {
	entries int64
	hash    string
}

// A frame is the part of a line that chains it. Its slices point into the line.
type frame struct {
	seq            int64
	previous, hash []byte
	hashed         []byte
}

// parseFrame finds the chain's members without decoding the rest, which the
// hash covers anyway.
func parseFrame(line []byte) (f frame, ok bool) {
	const maxSeqDigits = 18
	digits, opens := bytes.CutPrefix(line, []byte(seqOpening))
	rest, closes := bytes.CutSuffix(line, []byte(lineClosing))
	if !opens || !closes || len(rest) < hashLength {
		return f, false
	}
	end := bytes.IndexByte(digits, ',')
	if end < 1 || end > maxSeqDigits {
		return f, false
	}
	for _, digit := range digits[:end] {
		if digit < '0' || digit > '9' {
			return f, false
		}
		f.seq = f.seq*10 + int64(digit-'0')
	}
	f.hash = rest[len(rest)-hashLength:]
	if f.hashed, ok = bytes.CutSuffix(rest[:len(rest)-hashLength], []byte(hashOpening)); !ok {
		return f, false
	}
	if rest, ok = bytes.CutSuffix(f.hashed, []byte(`"`)); !ok {
		return f, false
	}
	quote := bytes.LastIndexByte(rest, '"') + 1
	f.previous = rest[quote:]
	return f, bytes.HasSuffix(rest[:quote], []byte(previousOpening))
}

func (f frame) position() position { return position{entries: f.seq + 1, hash: string(f.hash)} }

func (f frame) hashMatches() bool {
	sum := sha256.Sum256(f.hashed)
	var text [hashLength]byte
	hex.Encode(text[:], sum[:])
	return bytes.Equal(text[:], f.hash)
}

// trimLine removes the line ending and what an editor may have added.
func trimLine(line []byte) []byte {
	if rest, ended := bytes.CutSuffix(line, []byte("\n")); ended {
		line = bytes.TrimSuffix(rest, []byte("\r"))
	}
	return bytes.TrimPrefix(line, []byte(byteOrderMark))
}

// isTorn reports whether the bytes after the last newline are what an
// interrupted write of entry seq leaves: a part of its beginning, and perhaps
// the zeros of a power cut. A finished entry with anything after it is not.
func isTorn(fragment []byte, seq int64) bool {
	fragment = bytes.TrimRight(fragment, "\x00")
	opening := append(strconv.AppendInt([]byte(seqOpening), seq, 10), ',')
	if !bytes.HasPrefix(fragment, opening) {
		return bytes.HasPrefix(opening, fragment)
	}
	_, hash, found := bytes.Cut(fragment, []byte(hashOpening))
	return !found || len(hash) < hashLength+len(lineClosing)
}

func isHash(text string) bool {
	for _, c := range []byte(text) {
		if (c < '0' || c > '9') && (c < 'a' || c > 'f') {
			return false
		}
	}
	return len(text) == hashLength
}
