// Package injection looks for prompt injection in the text that a tool returns.
//
// It is a heuristic. Text is reduced to a skeleton of folded letters, which
// undoes case, spacing, invisible characters and look-alikes, and the skeleton
// is matched against sequences of phrases.
package injection

import (
	"errors"
	"io"
)

// Mode is what a [Writer] does with a suspect passage.
type Mode string

// The modes. Any other value blocks.
const (
	// Block replaces the passage with a notice.
	Block Mode = "block"
	// Flag leaves the passage between two marks.
	Flag Mode = "flag"
)

// Category is what a passage appears to attempt.
type Category string

// The categories of a finding.
const (
	Override        Category = "instruction-override"
	ForgedRole      Category = "forged-role"
	ForgedDelimiter Category = "forged-delimiter"
	Leak            Category = "leak-request"
	Concealment     Category = "concealment"
	HiddenText      Category = "hidden-text"
)

// A Finding is one suspect passage.
type Finding struct {
	Category Category `json:"category"`
	Rule     string   `json:"rule"`
	// Encoding is "base64" if the passage had to be decoded.
	Encoding string `json:"encoding,omitempty"`
	// Line counts from 1. Start and End are the passage's byte offsets.
	Line  int   `json:"line"`
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	// Excerpt is the beginning of what matched. It is the attacker's text:
	// escape it for a terminal, and keep it from a model.
	Excerpt string `json:"excerpt"`
}

// Scan returns the suspect passages of text, in order. Binary data has none.
func Scan(text []byte) []Finding {
	var findings []Finding
	w := newWriter(io.Discard, Block, func(f Finding) { findings = append(findings, f) })
	// Neither can fail, since io.Discard doesn't.
	_, _ = w.Write(text)
	_ = w.Close()
	return findings
}

// ScanReader reports the suspect passages of a stream as it goes, in bounded
// memory. It says whether the stream was binary, and so not looked into.
func ScanReader(r io.Reader, report func(Finding)) (binary bool, err error) {
	w := newWriter(io.Discard, Block, report)
	_, err = io.Copy(w, r)
	err = errors.Join(err, w.Close())
	return w.binary, err
}
