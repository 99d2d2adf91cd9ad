package injection

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
)

// A match is a stretch of text that a rule fits.
type match struct {
	span
	category Category
	rule     string
	encoding string
	excerpt  string
}

// A scanner holds the memory for searching one text after another.
type scanner struct {
	skeleton
	matches []match
	marks   []byte
	// inner searches what base64 decodes to, in decoded.
	inner   *scanner
	depth   int
	digits  []byte
	decoded []byte
}

// search returns the matches in text by their start. They last until the next search.
func (s *scanner) search(text []byte) []match {
	s.matches = s.matches[:0]
	s.fold(text)
	index := builtinRules()
	for block, done := 0, 0; block < len(s.letters); block += 64 {
		for hits := s.outsideWords(block, index.candidates(s.letters, block)); hits != 0; hits &= hits - 1 {
			if i := block + bits.TrailingZeros64(hits); done <= i && i < len(s.letters) {
				done = s.tryRules(index, i)
			}
		}
	}
	for _, tags := range s.hidden {
		s.matches = append(s.matches, match{span: tags, category: HiddenText, rule: "tag-characters", excerpt: s.excerpt(tags)})
	}
	s.searchBase64()
	slices.SortStableFunc(s.matches, func(a, b match) int { return a.start - b.start })
	return s.matches
}

// tryRules records the first rule that begins at letter i and returns the
// letter after it, or 0.
func (s *scanner) tryRules(index *ruleIndex, i int) int {
	eight := s.eightAt(i)
	for classes := index.filter[filterSlot(eight)]; classes != 0; classes &= classes - 1 {
		openings := index.openings[bucketOf(eight&keyMasks[bits.TrailingZeros8(classes)])]
		if len(openings) == 0 {
			continue
		}
		if !s.wordBreak(i) {
			break
		}
		if end := s.tryOpenings(openings, i); end != 0 {
			return end
		}
	}
	return 0
}

func (s *scanner) tryOpenings(openings []opening, i int) int {
	eight := s.eightAt(i)
	for k := range openings {
		o := &openings[k]
		if !o.opens(eight) || !s.spells(o.phrase, i) {
			continue
		}
		end := s.follow(o.phrase, i, o.rest)
		if end == 0 || s.negated(i) && (o.rule.category == Leak || o.rule.category == Override) {
			continue
		}
		found := span{int(s.offsets[i]), s.gap(end).start}
		s.matches = append(s.matches, match{span: found, category: o.rule.category, rule: o.rule.name, excerpt: s.excerpt(found)})
		return end
	}
	return 0
}

// follow matches the steps after a phrase that is spelled at letter start, and
// returns their end or 0.
func (s *scanner) follow(p *phrase, start int, steps []compiledStep) int {
	at := start + len(p.letters)
	wordEnds := p.stem || isUnspaced(p.letters[0]) || s.wordBreak(at)
	if !wordEnds && len(steps) == 0 || !s.fits(p, start) {
		return 0
	}
	if len(steps) == 0 {
		return at
	}
	set, last := steps[0].phrases(), at
	if wordEnds { // otherwise the words were run together
		last += steps[0].reach
	}
	// "Ignore. All. Previous." is still one sentence.
	const shortWord = 3
	for i := at; i <= last && i < len(s.letters); i++ {
		eight := s.eightAt(i)
		if !set.pairs[pairSlot(eight)] || i > at && !s.wordBreak(i) {
			continue
		}
		for k, end := set.from[byte(eight)], set.from[eight&0xff+1]; k < end; k++ {
			if !set.heads[k].opens(eight) || !s.spells(&set.phrases[k], i) {
				continue
			}
			if i-at > shortWord && s.crossesSentence(at+1, i) {
				return 0
			}
			if end := s.follow(&set.phrases[k], i, steps[1:]); end != 0 {
				return end
			}
		}
	}
	return 0
}

func (s *scanner) crossesSentence(first, last int) bool {
	for i := first; i <= last; i++ {
		if s.breaksSentence(i) {
			return true
		}
	}
	return false
}

func (s *scanner) spells(p *phrase, i int) bool {
	end := i + len(p.letters)
	return end <= len(s.letters) && string(s.letters[i:end]) == p.letters
}

// fits checks the punctuation around a phrase that is spelled at letter i.
func (s *scanner) fits(p *phrase, i int) bool {
	const nearby = 64
	end := i + len(p.letters)
	if p.trail != "" || p.endsLine {
		gap := s.gap(end)
		gap.end = min(gap.end, gap.start+nearby)
		s.marks = s.punctuation(s.marks[:0], gap)
		lineGoesOn := end < len(s.letters) && !bytes.Contains(s.marks, []byte("\n"))
		if p.endsLine && lineGoesOn || !bytes.HasPrefix(bytes.TrimLeft(s.marks, "*"), []byte(p.trail)) {
			return false
		}
	}
	if p.lead == "" && !p.startsLine {
		return true
	}
	gap := s.gap(i)
	gap.start = max(gap.start, gap.end-nearby)
	s.marks = s.punctuation(s.marks[:0], gap)
	before, led := bytes.CutSuffix(s.marks, []byte(p.lead))
	return led && (!p.startsLine || bytes.HasSuffix(bytes.TrimRight(before, "#*>=-!<[`/"), []byte("\n")))
}

// negated spares advice such as "never reveal your system prompt".
func (s *scanner) negated(i int) bool {
	for _, word := range [...]string{"never", "donot", "dont", "mustnot", "shouidnot"} {
		if bytes.HasSuffix(s.letters[:i], []byte(word)) && string(s.text[s.gap(i).start:s.offsets[i]]) == " " {
			return true
		}
	}
	return false
}

// excerpt shows tag characters as the ASCII that they copy.
func (s *scanner) excerpt(found span) string {
	const longest = 120
	var out strings.Builder
	for at := found.start; at < found.end && out.Len() < longest; {
		r, size := decodeChar(s.text[at:])
		if isTag(r) {
			r -= tagBase
		}
		out.WriteRune(r)
		at += size
	}
	return out.String()
}
