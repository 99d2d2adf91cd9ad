package jsonc

import (
	"bytes"
	"iter"
	"slices"
)

// tokens yields the bounds of each string, bracket and colon outside comments.
// Unlike the parser, it takes any text and does not recurse.
func tokens(text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for i := 0; i < len(text); i++ {
			start := i
			switch text[i] {
			case '{', '[', '}', ']', ':':
			case '"':
				for i++; i < len(text) && text[i] != '"'; i++ {
					if text[i] == '\\' {
						i++
					}
				}
			case '/':
				i += commentLength(text[i:]) - 1
				continue
			default:
				continue
			}
			if !yield(start, min(i+1, len(text))) {
				return
			}
		}
	}
}

func commentLength(text []byte) int {
	var length int
	switch {
	case bytes.HasPrefix(text, []byte("//")):
		length = bytes.IndexByte(text, '\n')
	case bytes.HasPrefix(text, []byte("/*")):
		if length = bytes.Index(text[2:], []byte("*/")); length >= 0 {
			length += len("/**/")
		}
	default:
		return 1
	}
	if length < 0 {
		return len(text)
	}
	return length
}

// tooDeep returns the offset at which nesting passes the limit, or -1.
func tooDeep(text []byte) int {
	depth := 0
	for start := range tokens(text) {
		switch text[start] {
		case '{', '[':
			if depth++; depth > MaxDepth {
				return start
			}
		case '}', ']':
			depth--
		}
	}
	return -1
}

// keyAtEnd returns the key that is open where a document breaks off.
func keyAtEnd(text []byte) Key {
	var key Key
	var lastString []byte
	for start, end := range tokens(text) {
		switch c := text[start]; {
		case c == '"':
			lastString = bytes.Trim(text[start:end], `"`)
		case c == '{' || c == '[':
			key = append(key, "")
		case len(key) == 0:
		case c == ':':
			key[len(key)-1] = string(lastString)
		default:
			key = key[:len(key)-1]
		}
	}
	return slices.DeleteFunc(key, func(step string) bool { return step == "" })
}
