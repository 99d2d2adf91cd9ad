package injection

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"
)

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
//     for the start of a line, Markdown's decorations aside;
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
	letters     string
	lead, trail string
	startsLine  bool
	stem        bool
}

// A phraseSet is the phrases of a step, sorted, with an index by first byte.
type phraseSet struct {
	phrases []phrase
	from    [257]uint16
}

func (set *phraseSet) startingWith(c byte) []phrase {
	return set.phrases[set.from[c]:set.from[int(c)+1]]
}

type compiledStep struct {
	reach int
	*phraseSet
}

// An opening is a phrase that can begin a rule.
type opening struct {
	phrase
	rule *rule
	rest []compiledStep
}

const (
	// keyLength is the shortest that an opening phrase may be, in skeleton bytes.
	keyLength  = 3
	filterBits = 18
)

// A ruleIndex finds the few places in a skeleton where a rule can begin.
type ruleIndex struct {
	// filter has a bit set for the first four bytes of every opening.
	filter   [1 << filterBits / 8]byte
	openings map[[keyLength]byte][]opening
}

func filterSlot(four uint32) uint32 { return four * 0x9e3779b1 >> (32 - filterBits) }

var builtinRules = sync.OnceValue(func() *ruleIndex {
	return compile(slices.Concat(delimiterRules(), englishRules(), translatedRules()))
})

func compile(rules []rule) *ruleIndex {
	index := &ruleIndex{openings: map[[keyLength]byte][]opening{}}
	sets := map[string]*phraseSet{}
	for i := range rules {
		var steps []compiledStep
		for _, step := range rules[i].steps {
			if sets[step.phrases] == nil {
				sets[step.phrases] = newPhraseSet(step.phrases)
			}
			steps = append(steps, compiledStep{step.reach, sets[step.phrases]})
		}
		for _, first := range steps[0].phrases {
			index.add(opening{first, &rules[i], steps[1:]})
		}
	}
	return index
}

func (index *ruleIndex) add(o opening) {
	var four [4]byte
	copy(four[:], o.letters)
	key := [keyLength]byte([]byte(o.letters))
	index.openings[key] = append(index.openings[key], o)
	for last := range 256 {
		if len(o.letters) == keyLength {
			four[keyLength] = byte(last)
		} else if last > 0 {
			break
		}
		slot := filterSlot(binary.LittleEndian.Uint32(four[:]))
		index.filter[slot/8] |= 1 << (slot % 8)
	}
}

func newPhraseSet(list string) *phraseSet {
	set := new(phraseSet)
	var scratch skeleton
	for pattern := range strings.SplitSeq(list, ",") {
		for _, text := range expandChoices(strings.TrimSpace(pattern)) {
			set.phrases = append(set.phrases, parsePhrase(text, &scratch))
		}
	}
	slices.SortFunc(set.phrases, func(a, b phrase) int { return strings.Compare(a.letters, b.letters) })
	for _, p := range set.phrases {
		set.from[int(p.letters[0])+1]++
	}
	for c := range 256 {
		set.from[c+1] += set.from[c]
	}
	return set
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
