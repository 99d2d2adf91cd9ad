// Package display makes other people's text safe to show on a terminal or to
// paste into a shell.
package display

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const linePrefix = "jail: "

// Escape spells out control characters, bidirectional and other invisible
// marks, and invalid UTF-8, so that the text stays on one line and shows what
// it holds. Escaping twice changes nothing.
func Escape(text string) string {
	if isPrintable(text) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case isHidden(r):
			quoted := strconv.QuoteRuneToASCII(r)
			out.WriteString(quoted[1 : len(quoted)-1])
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

func isPrintable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, isHidden)
}

func isHidden(r rune) bool { return !unicode.IsGraphic(r) }

// ShellQuote joins words into a line that a shell splits into the same words.
// A word with unprintable characters uses $'...', which POSIX 2024, bash, zsh
// and ksh read.
func ShellQuote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quoteWord(word, i == 0)
	}
	return strings.Join(quoted, " ")
}

func quoteWord(word string, first bool) string {
	// A first word holding "=" is an assignment, and zsh expands a leading one.
	special := strings.HasPrefix(word, "=") || first && strings.Contains(word, "=")
	if word != "" && !special && !strings.ContainsFunc(word, needsQuoting) {
		return word
	}
	if isPrintable(word) {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	var out strings.Builder
	out.WriteString("$'")
	for len(word) > 0 {
		r, size := utf8.DecodeRuneInString(word)
		switch {
		case r == '\'' || r == '\\':
			out.WriteString(`\` + word[:size])
		case isHidden(r) || r == utf8.RuneError && size == 1:
			// Octal takes three digits at most, so what follows can't extend it.
			for _, b := range []byte(word[:size]) {
				fmt.Fprintf(&out, `\%03o`, b)
			}
		default:
			out.WriteString(word[:size])
		}
		word = word[size:]
	}
	out.WriteByte('\'')
	return out.String()
}

func needsQuoting(r rune) bool {
	switch {
	case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9':
		return false
	}
	return !strings.ContainsRune("_-+=@%:,./", r)
}

// Printf writes a message in one write, with each line escaped and starting
// with "jail: ". Pass untrusted text through [Escape] to keep it on one line.
func Printf(w io.Writer, format string, args ...any) {
	var out strings.Builder
	for line := range strings.SplitSeq(strings.TrimSuffix(fmt.Sprintf(format, args...), "\n"), "\n") {
		out.WriteString(linePrefix)
		out.WriteString(Escape(line))
		out.WriteByte('\n')
	}
	// There is nowhere left to report a failure to report.
	_, _ = io.WriteString(w, out.String())
}
