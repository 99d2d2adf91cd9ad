package guard

import (
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
)

const (
	mostGuesses  = 3
	longestGuess = 256
)

// guessing returns an unknown value that remembers what it may be.
func guessing(v value, candidates ...argv.Word) value {
	var guesses []string
	for _, candidate := range candidates {
		texts := strings.Split(candidate.Guesses, argv.Hole)
		if candidate.Known() && originOf(candidate)&argv.Data != 0 {
			texts = []string{candidate.Text}
		}
		for _, text := range texts {
			if text != "" && len(text) <= longestGuess && len(guesses) < mostGuesses && !slices.Contains(guesses, text+argv.Hole) {
				guesses = append(guesses, text+argv.Hole)
			}
		}
	}
	word := v.first()
	word.Guesses = strings.Join(guesses, "")
	v.items = []argv.Word{word}
	return v
}

// runGuesses walks a command again with each value that its first doubtful word
// may have, so that ${TOOL:-curl} is a match for a rule and not just a maybe.
func (w *walker) runGuesses(c call, run func(call)) {
	at := slices.IndexFunc(c.words, func(word argv.Word) bool { return word.Guesses != "" && word.Text == argv.Hole })
	if at < 0 || w.guessing || w.work > w.patience/2 {
		return
	}
	w.guessing, w.repeats = true, w.repeats+1
	for guess := range strings.SplitSeq(strings.TrimSuffix(c.words[at].Guesses, argv.Hole), argv.Hole) {
		fields := []string{guess}
		if c.words[at].Splits {
			fields = strings.Fields(guess)
		}
		variant := c
		if variant.words = slices.Concat(c.words[:at], argv.Literals(fields), c.words[at+1:]); len(fields) > 0 {
			w.subshell(func() { w.capture(func() { run(variant) }) })
		}
	}
	w.guessing, w.repeats = false, w.repeats-1
}
