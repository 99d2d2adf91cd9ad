package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// maxLine bounds a line, and so the memory of every reader.
	maxLine = 1 << 20
	// maxText bounds one text as written, and maxDetail the whole object. With
	// the other members, they keep an entry well under maxLine.
	maxText   = 64 << 10
	maxDetail = 256 << 10

	timeLayout = "2006-01-02T15:04:05.000000Z"

	seqOpening      = `{"seq":`
	previousOpening = `,"previous_hash":"`
	hashOpening     = `,"hash":"`
	lineClosing     = `"}`
	hashLength      = 2 * sha256.Size
)

// appendBody writes the members that don't depend on the chain. It is the slow
// part of an append, so it runs before the lock is taken.
func appendBody(dst []byte, agentID, action, decision string, detail Detail) []byte {
	dst = appendText(append(dst, `,"agent_id":`...), agentID)
	dst = appendText(append(dst, `,"action":`...), action)
	dst = appendText(append(dst, `,"decision":`...), decision)
	dst = append(dst, `,"detail":{`...)
	limit := len(dst) + maxDetail
	for i, field := range detail {
		if i > 0 {
			dst = append(dst, ',')
		}
		if len(dst) > limit {
			dst = strconv.AppendInt(append(dst, `"fields_left_out":`...), int64(len(detail)-i), 10)
			break
		}
		dst = appendField(dst, field, limit)
	}
	return append(dst, '}')
}

func appendField(dst []byte, field Field, limit int) []byte {
	key := field.key
	if key == "hash" {
		// The hashed bytes end at `,"hash":"`, which must occur once in a line.
		key = "hash_"
	}
	dst = append(appendText(dst, key), ':')
	switch field.kind {
	case literalField:
		return append(dst, field.text...)
	case ownField:
		return appendText(dst, field.text)
	case listField:
		return appendList(dst, maskWords(field.texts), limit)
	default:
		return appendText(dst, mask(field.text))
	}
}

func appendList(dst []byte, texts []string, limit int) []byte {
	dst = append(dst, '[')
	for i, text := range texts {
		if i > 0 {
			dst = append(dst, ',')
		}
		if len(dst) > limit {
			dst = appendText(dst, "["+strconv.Itoa(len(texts)-i)+" more left out]")
			break
		}
		dst = appendText(dst, text)
	}
	return append(dst, ']')
}

// appendText writes a JSON string with nothing in it that a terminal acts on
// or hides. A text over maxText is cut, and ends with the digest of the whole.
func appendText(dst []byte, text string) []byte {
	dst = append(dst, '"')
	limit := len(dst) + maxText
	for i := 0; i < len(text); {
		if len(dst) >= limit {
			sum := sha256.Sum256([]byte(text))
			dst = strconv.AppendInt(append(dst, "[cut from "...), int64(len(text)), 10)
			dst = append(hex.AppendEncode(append(dst, " bytes, sha256 "...), sum[:]), ']')
			break
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case ' ' <= r && r <= '~':
			dst = append(dst, byte(r))
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\t':
			dst = append(dst, `\t`...)
		case r == utf8.RuneError && size == 1:
			dst = hex.AppendEncode(append(dst, `\\x`...), []byte{text[i]})
		case unicode.IsGraphic(r):
			dst = append(dst, text[i:i+size]...)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				dst = hex.AppendEncode(append(dst, `\u`...), []byte{byte(unit >> 8), byte(unit)})
			}
		}
		i += size
	}
	return append(dst, '"')
}

// appendLine writes the entry that follows tip, and returns its position.
func appendLine(dst []byte, tip position, now time.Time, body []byte) ([]byte, position) {
	start := len(dst)
	dst = strconv.AppendInt(append(dst, seqOpening...), tip.entries, 10)
	dst = now.UTC().AppendFormat(append(dst, `,"timestamp":"`...), timeLayout)
	dst = append(append(dst, '"'), body...)
	dst = append(append(append(dst, previousOpening...), tip.hash...), '"')
	sum := sha256.Sum256(dst[start:])
	next := position{entries: tip.entries + 1, hash: hex.EncodeToString(sum[:])}
	dst = append(append(dst, hashOpening...), next.hash...)
	return append(dst, lineClosing+"\n"...), next
}
