// Package argv models command lines of which only parts are known.
package argv

import "strings"

// Hole stands for text that can't be known before a script runs. No real
// argument can hold it.
const Hole = "\x00"

// Origin says where the unknown parts of a word come from. With no origin,
// they are numbers.
type Origin uint8

const (
	// Data is text from a file or a program, so it may be hostile.
	Data Origin = 1 << iota
	// Download is text from the network.
	Download
	// Inherited is a variable from the caller, which may be empty.
	Inherited
	// Filled is a variable from the caller that the script has checked for being empty.
	Filled
	// Everything is the names of all that is in the current folder.
	Everything
	// Hash is a commit's name in hexadecimal.
	Hash
)

// A Word is one argument after expansion.
type Word struct {
	// Text has a Hole for each unknown part.
	Text string
	// Written is the source of a word that has holes.
	Written string
	// Guesses holds some values that a wholly unknown word may have, each
	// followed by a Hole.
	Guesses string
	// Splits means that the word may become several, or none.
	Splits bool
	// Glob means that the shell will match Text against file names.
	Glob bool
	// Operand means that the word's unknown start can't be a dash.
	Operand bool
	Origin  Origin
}

// Literal returns a word that is fully known.
func Literal(text string) Word { return Word{Text: text} }

// Literals returns words that are fully known.
func Literals(texts []string) []Word {
	words := make([]Word, len(texts))
	for i, text := range texts {
		words[i].Text = text
	}
	return words
}

// Anything returns a word that stands for any arguments at all.
func Anything(written string) Word {
	return Word{Text: Hole, Written: written, Splits: true, Origin: Data}
}

// Unknown returns one word of which only the origin is known.
func Unknown(origin Origin) Word { return Word{Text: Hole, Origin: origin} }

// Known reports whether the word has no holes.
func (w Word) Known() bool { return !strings.Contains(w.Text, Hole) }

// MayBeOption reports whether expansion could turn the word into an option.
func (w Word) MayBeOption() bool {
	if w.Known() {
		return w.Glob && strings.HasPrefix(w.Text, "-")
	}
	name, _, _ := strings.Cut(w.Text, "=")
	return !w.Operand && w.Origin&^Hash != 0 && (w.Splits || w.Text[0] == Hole[0] || w.Text[0] == '-' && strings.Contains(name, Hole))
}

// With returns the word with other text.
func (w Word) With(text string) Word {
	w.Text, w.Written, w.Guesses = text, "", ""
	return w
}

// String returns the word for people to read.
func (w Word) String() string {
	switch {
	case w.Known():
		return w.Text
	case w.Written != "":
		return w.Written
	}
	return strings.ReplaceAll(w.Text, Hole, "…")
}

// Join returns the words as one, with spaces between them.
func Join(words []Word) Word {
	if len(words) == 1 {
		return words[0]
	}
	var text strings.Builder
	var joined Word
	for i, word := range words {
		if i > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(word.Text)
		joined.Origin |= word.Origin
		joined.Glob = joined.Glob || word.Glob
	}
	joined.Text = text.String()
	return joined
}

// Base returns the last part of a program's path.
func Base(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }

// A Set is a list of names with spaces between them, which costs nothing at
// start-up.
type Set string

// Has reports whether name is in the set.
func (s Set) Has(name string) bool {
	if name == "" || strings.Contains(name, " ") {
		return false
	}
	for from := 0; ; {
		at := strings.Index(string(s[from:]), name)
		if at < 0 {
			return false
		}
		start := from + at
		from = start + len(name)
		if (start == 0 || s[start-1] == ' ') && (from == len(s) || s[from] == ' ') {
			return true
		}
	}
}

// HasPrefixOf reports whether name starts with a member of the set.
func (s Set) HasPrefixOf(name string) bool {
	for member := range strings.FieldsSeq(string(s)) {
		if strings.HasPrefix(name, member) {
			return true
		}
	}
	return false
}
