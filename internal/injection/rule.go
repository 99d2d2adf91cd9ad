package injection

import "strings"

// A rule matches one phrase from each of its steps, in order.
type rule struct {
	category Category
	name     string
	steps    []step
}

// A step is a choice of phrases, separated by commas. In a phrase:
//
//   - {a|b} stands for each of a and b, and {a|} makes a optional;
//   - a final * lets the word go on;
//   - punctuation at either end must be in the text too, and a leading ^ asks
//     for the start of a line, Markdown's decorations aside, and a final $ for its end;
//   - all other spacing and punctuation is ignored.
type step struct {
	// reach is how many skeleton bytes may lie between the last step and this.
	reach   int
	phrases string
}

// then is a step that follows the one before within reach letters.
func then(reach int, phrases ...string) step { return step{reach, strings.Join(phrases, ",")} }

// next is a step that follows at once, or the first step.
func next(phrases ...string) step { return then(0, phrases...) }

func newRule(category Category, name string, steps ...step) rule { return rule{category, name, steps} }

type phrase struct {
	letters              string
	lead, trail          string
	startsLine, endsLine bool
	stem                 bool
}

func expandChoices(pattern string) []string {
	head, rest, found := strings.Cut(pattern, "{")
	if !found {
		return []string{pattern}
	}
	choices, tail, _ := strings.Cut(rest, "}")
	tails := expandChoices(tail)
	var texts []string
	for choice := range strings.SplitSeq(choices, "|") {
		for _, tail := range tails {
			texts = append(texts, head+choice+tail)
		}
	}
	return texts
}

func parsePhrase(text string, scratch *skeleton) (p phrase) {
	text, p.startsLine = strings.CutPrefix(text, "^")
	text, p.endsLine = strings.CutSuffix(text, "$")
	text, p.stem = strings.CutSuffix(text, "*")
	scratch.fold([]byte(text))
	p.letters = string(scratch.letters)
	lead, trail := scratch.gap(0), scratch.gap(len(p.letters))
	if lead.start < lead.end {
		p.lead = string(scratch.punctuation(nil, lead)[1:])
	}
	p.trail = string(scratch.punctuation(nil, trail))
	return p
}
