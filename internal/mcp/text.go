package mcp

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/jail-sandbox/jail/internal/gate"
)

// maxText bounds a file's part, a response's body and each stream of a command.
const maxText = 64 << 10

// screen makes text valid, and blocks or flags the prompt injections in it. The
// scanner passes over binary data, which the model would still read.
func (s *server) screen(text string, action gate.Action) (string, error) {
	var screened strings.Builder
	writer := s.gate.Screen(&screened, action)
	_, _ = io.WriteString(writer, asText(text)) // A Builder cannot fail.
	err := writer.Close()
	return screened.String(), err
}

func (s *server) screenLines(lines []string, action gate.Action) ([]string, error) {
	if len(lines) == 0 {
		return nil, nil
	}
	text, err := s.screen(strings.Join(lines, "\n"), action)
	return strings.Split(text, "\n"), err
}

func asText(text string) string {
	const replacement = string(utf8.RuneError)
	return strings.ReplaceAll(strings.ToValidUTF8(text, replacement), "\x00", replacement)
}

// wholeRunes drops a character that a cut has left unfinished.
func wholeRunes(text []byte) []byte {
	for start := len(text) - 1; start >= max(0, len(text)-utf8.UTFMax); start-- {
		if utf8.RuneStart(text[start]) {
			if !utf8.FullRune(text[start:]) {
				return text[:start]
			}
			break
		}
	}
	return text
}

// An excerpt keeps the start and the end of a stream, in bounded memory.
type excerpt struct {
	head, tail []byte
	total      int64
}

const halfExcerpt = maxText / 2

func (e *excerpt) Write(p []byte) (int, error) {
	e.total += int64(len(p))
	room := min(len(p), halfExcerpt-len(e.head))
	e.head = append(e.head, p[:room]...)
	if e.tail = append(e.tail, p[room:]...); len(e.tail) > 2*halfExcerpt {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-halfExcerpt:]...)
	}
	return len(p), nil
}

func (e *excerpt) String() string {
	if e.total <= maxText {
		return string(e.head) + string(e.tail)
	}
	return fmt.Sprintf("%s\n[jail: %d bytes left out]\n%s", wholeRunes(e.head), e.total-maxText, e.tail[len(e.tail)-halfExcerpt:])
}
