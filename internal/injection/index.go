package injection

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"
)

// A head is the first eight letters of a phrase, which rule out nearly every
// place in one comparison.
type head struct{ letters, mask uint64 }

func headOf(letters string) head {
	var eight [8]byte
	size := copy(eight[:], letters)
	return head{binary.LittleEndian.Uint64(eight[:]), 1<<(8*size) - 1}
}

func (h head) opens(eight uint64) bool { return eight&h.mask == h.letters }

// A phraseSet is the phrases of a step, sorted, with an index by first byte.
type phraseSet struct {
	phrases []phrase
	heads   []head
	from    [257]uint16
	// pairs is true for the first two letters of every phrase.
	pairs [1 << 11]bool
}

func pairSlot(letters uint64) uint32 { return uint32(uint16(letters)) * 0x9e3779b1 >> (32 - 11) }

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
		set.heads = append(set.heads, headOf(p.letters))
		set.pairs[pairSlot(uint64(p.letters[0])|uint64(p.letters[1])<<8)] = true
		set.from[int(p.letters[0])+1]++
	}
	for c := range 256 {
		set.from[c+1] += set.from[c]
	}
	return set
}

type compiledStep struct {
	reach int
	// phrases compiles on first use, since most output never gets past a first step.
	phrases func() *phraseSet
}

// An opening is a phrase that can begin a rule.
type opening struct {
	head
	phrase *phrase
	rule   *rule
	rest   []compiledStep
}

const (
	// shortestOpening is in skeleton bytes.
	shortestOpening = 3
	filterBits      = 16
	bucketBits      = 12
)

// keyMasks sort openings by length: each is filed under its first eight, six,
// four or three letters, so that "the" does not summon all that begin with it.
var keyMasks = [...]uint64{1<<64 - 1, 1<<48 - 1, 1<<32 - 1, 1<<24 - 1}

// A ruleIndex finds the few places in a skeleton where a rule can begin.
type ruleIndex struct {
	// filter has, for the first four letters of every opening, the bit of its key mask.
	filter   [1 << filterBits]byte
	openings [1 << bucketBits][]opening
}

func filterSlot(letters uint64) uint32 { return uint32(letters) * 0x9e3779b1 >> (32 - filterBits) }

func bucketOf(key uint64) uint64 { return key * 0x9e3779b97f4a7c15 >> (64 - bucketBits) }

var builtinRules = sync.OnceValue(func() *ruleIndex { return compile(allRules()) })

func allRules() []rule {
	return slices.Concat(delimiterRules(), overrideRules(), roleRules(), leakRules(), concealmentRules(), translatedRules())
}

func compile(rules []rule) *ruleIndex {
	index := new(ruleIndex)
	sets := map[string]func() *phraseSet{}
	for i := range rules {
		var steps []compiledStep
		for _, step := range rules[i].steps {
			if sets[step.phrases] == nil {
				sets[step.phrases] = sync.OnceValue(func() *phraseSet { return newPhraseSet(step.phrases) })
			}
			steps = append(steps, compiledStep{step.reach, sets[step.phrases]})
		}
		first := steps[0].phrases()
		for k := range first.phrases {
			index.add(opening{first.heads[k], &first.phrases[k], &rules[i], steps[1:]})
		}
	}
	return index
}

func (index *ruleIndex) add(o opening) {
	class := slices.IndexFunc(keyMasks[:], func(mask uint64) bool { return mask <= o.mask })
	bucket := &index.openings[bucketOf(o.letters&keyMasks[class])]
	*bucket = append(*bucket, o)
	index.filter[filterSlot(o.letters)] |= 1 << class
	if len(o.phrase.letters) == shortestOpening {
		for next := range uint64(256) {
			if startsLetter := uint64(foldASCII(byte(next))) == next || next >= 0xc2; startsLetter {
				index.filter[filterSlot(o.letters|next<<(8*shortestOpening))] |= 1 << class
			}
		}
	}
}

// candidates has a bit for each of the 64 letters from i on where a rule may begin.
func (index *ruleIndex) candidates(letters []byte, i int) (hits uint64) {
	const lowBits, gather = 0x0f0f0f0f0f0f0f0f, 0x0102040810204080
	filter, block := &index.filter, (*[padding]byte)(letters[i:i+padding])
	for at := 56; at >= 0; at -= 8 {
		low, high := binary.LittleEndian.Uint64(block[at:]), binary.LittleEndian.Uint64(block[at+4:])
		found := uint64(filter[filterSlot(low)]) | uint64(filter[filterSlot(low>>8)])<<8 |
			uint64(filter[filterSlot(low>>16)])<<16 | uint64(filter[filterSlot(low>>24)])<<24 |
			uint64(filter[filterSlot(high)])<<32 | uint64(filter[filterSlot(high>>8)])<<40 |
			uint64(filter[filterSlot(high>>16)])<<48 | uint64(filter[filterSlot(high>>24)])<<56
		hits = hits<<8 | ((found+lowBits)&^lowBits)>>4*gather>>56
	}
	return hits
}
