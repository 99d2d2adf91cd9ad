package seatbelt

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Expressions keep to the syntax that every dialect shares, and mean the same
// whether they are matched by byte or by character.
const (
	anyFolders = "(/[^/]+)*"
	orBelow    = "(/|$)"
	notASCII   = "[^ -~]+"
)

func alternatives(choices []string) string {
	if len(choices) == 1 {
		return choices[0]
	}
	return "(" + strings.Join(choices, "|") + ")"
}

// quote returns the expression that matches text alone.
func quote(text string) string {
	var quoted strings.Builder
	for i := range len(text) {
		if strings.IndexByte(`\.+*?()|[]{}^$`, text[i]) >= 0 {
			quoted.WriteByte('\\')
		}
		quoted.WriteByte(text[i])
	}
	return quoted.String()
}

// APFS folds these characters to several letters: ".ßh" is ".ssh".
var ligatures = [...]struct{ letters, expression string }{
	{"ss", "(ß|ẞ)"}, {"st", "(ﬅ|ﬆ)"}, {"ff", "ﬀ"}, {"fi", "ﬁ"}, {"fl", "ﬂ"}, {"ffi", "ﬃ"}, {"ffl", "ﬄ"},
}

// anyCase returns the expression that matches every name which a
// case-insensitive volume takes for text.
func anyCase(text string) string {
	var expression strings.Builder
	for text != "" {
		n := clusterLength(text)
		expression.WriteString(spellings(text[:n]))
		text = text[n:]
	}
	return expression.String()
}

// clusterLength measures the first character, with the letters that ligatures
// can join to it. The limit bounds the number of spellings.
func clusterLength(text string) int {
	const limit = 6
	_, n := utf8.DecodeRuneInString(text)
	for i := 0; i < n && n < limit; i++ {
		for _, ligature := range ligatures {
			if startsWith(text[i:], ligature.letters) {
				n = max(n, i+len(ligature.letters))
			}
		}
	}
	return n
}

func startsWith(text, letters string) bool {
	return len(text) >= len(letters) && strings.EqualFold(text[:len(letters)], letters)
}

func spellings(cluster string) string {
	if cluster == "" {
		return ""
	}
	_, size := utf8.DecodeRuneInString(cluster)
	choices := []string{eitherCase(cluster[:size]) + spellings(cluster[size:])}
	for _, ligature := range ligatures {
		if startsWith(cluster, ligature.letters) {
			choices = append(choices, ligature.expression+spellings(cluster[len(ligature.letters):]))
		}
	}
	return alternatives(choices)
}

func eitherCase(character string) string {
	first, _ := utf8.DecodeRuneInString(character)
	choices := []string{quote(character)}
	for r := unicode.SimpleFold(first); r != first; r = unicode.SimpleFold(r) {
		choices = append(choices, string(r))
	}
	if letters := strings.Join(choices, ""); len(choices) == 2 && len(letters) == 2 {
		return "[" + letters + "]"
	}
	return alternatives(choices)
}
