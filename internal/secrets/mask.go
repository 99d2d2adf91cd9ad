package secrets

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
)

// A Set is the secrets of one host. It masks those that have been resolved,
// with as many asterisks as there were bytes, so that lengths and frames hold.
type Set []*Secret

// Known returns a set that masks values which are at hand.
func Known(values ...string) Set {
	var set Set
	for _, value := range values {
		set = append(set, &Secret{echoes: patterns(echoesOf(value))})
	}
	return set
}

// MaskText returns text with no secret in it.
func (set Set) MaskText(text string) string {
	masked := []byte(text)
	overwrite(masked, []byte(text), set.echoes())
	return string(masked)
}

// MaskHeader masks the values in header, and drops a field named by a secret.
func (set Set) MaskHeader(header http.Header) {
	echoes := set.echoes()
	for name, lines := range header {
		for i, line := range lines {
			lines[i] = set.MaskText(line)
		}
		for _, echo := range echoes {
			if len(echo) <= len(name) && strings.Contains(strings.ToLower(name), strings.ToLower(string(echo))) {
				delete(header, name)
			}
		}
	}
}

// MaskStream returns stream with no secret in it. It holds back only bytes
// that look like the start of one.
func (set Set) MaskStream(stream io.Reader) io.Reader {
	return &maskedStream{set: set, source: stream}
}

func (set Set) echoes() []pattern {
	if len(set) == 1 {
		return set[0].knownEchoes()
	}
	var all []pattern
	for _, secret := range set {
		all = append(all, secret.knownEchoes()...)
	}
	return all
}

type pattern []byte

func patterns(texts []string) []pattern {
	converted := make([]pattern, len(texts))
	for i, text := range texts {
		converted[i] = pattern(text)
	}
	return converted
}

// overwrite masks in masked whatever matches in original. Searching the
// original finds matches that overlap.
func overwrite(masked, original []byte, echoes []pattern) {
	for _, echo := range echoes {
		for from := 0; ; from++ {
			found := bytes.Index(original[from:], echo)
			if found < 0 {
				break
			}
			from += found
			for i := range echo {
				masked[from+i] = '*'
			}
		}
	}
}

// begunIn returns how much of the pattern, short of all, data ends with.
func (p pattern) begunIn(data []byte) int {
	for size := min(len(p)-1, len(data)); size > 0; size-- {
		if bytes.HasSuffix(data, p[:size]) {
			return size
		}
	}
	return 0
}

// harmless is how much of the pattern may go out before it is known whether the
// rest follows. Holding back even one byte would stall every WebSocket message
// that happens to end in it.
func (p pattern) harmless() int { return min(3, len(p)/6) }

type maskedStream struct {
	set    Set
	source io.Reader
	err    error
	// original and masked are the same stretch of the stream. masked[:sent] has
	// been read, and masked[sent:ready] may be.
	original, masked []byte
	sent, ready      int
	// begun is how many bytes at the end may yet become a match.
	begun int
}

func (m *maskedStream) Read(p []byte) (int, error) {
	for m.sent == m.ready && len(p) > 0 {
		if m.err != nil {
			return 0, m.err
		}
		m.fill(p)
	}
	n := copy(p, m.masked[m.sent:m.ready])
	m.sent += n
	return n, nil
}

func (m *maskedStream) fill(scratch []byte) {
	var n int
	n, m.err = m.source.Read(scratch)
	done := len(m.original) - m.begun
	m.original = append(append(m.original[:0], m.original[done:]...), scratch[:n]...)
	m.masked = append(append(m.masked[:0], m.masked[done:]...), scratch[:n]...)
	m.sent -= done
	clear(scratch[:n])

	echoes := m.set.echoes()
	overwrite(m.masked, m.original, echoes)
	held := 0
	m.begun = 0
	for _, echo := range echoes {
		begun := echo.begunIn(m.original)
		m.begun = max(m.begun, begun)
		if begun > echo.harmless() && !errors.Is(m.err, io.EOF) {
			held = max(held, begun)
		}
	}
	m.ready = max(m.sent, len(m.masked)-held)
}
