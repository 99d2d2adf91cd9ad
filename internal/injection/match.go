package injection

import (
	"bytes"
	"encoding/binary"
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
	for i := index.nextCandidate(s.letters, 0); i < len(s.letters); i = index.nextCandidate(s.letters, i+1) {
		if s.wordBreak(i) {
			i = max(i, s.tryRules(index, i)-1)
		}
	}
	for _, tags := range s.hidden {
		s.matches = append(s.matches, match{span: tags, category: HiddenText, rule: "tag-characters", excerpt: s.excerpt(tags)})
	}
	s.searchBase64()
	slices.SortStableFunc(s.matches, func(a, b match) int { return a.start - b.start })
	return s.matches
}

func (index *ruleIndex) nextCandidate(letters []byte, from int) int {
	padded := letters[:len(letters)+padding]
	for i := from; i < len(letters); i++ {
		slot := filterSlot(binary.LittleEndian.Uint32(padded[i : i+4]))
		if index.filter[slot/8]&(1<<(slot%8)) != 0 {
			return i
		}
	}
	return len(letters)
}

// tryRules records the first rule that begins at letter i and returns the
// letter after it, or 0.
func (s *scanner) tryRules(index *ruleIndex, i int) int {
	openings := index.openings[[keyLength]byte(s.letters[i:i+keyLength])]
	for k := range openings {
		o := &openings[k]
		if !s.spells(&o.phrase, i) || !s.fits(&o.phrase, i, len(o.rest) == 0) {
			continue
		}
		end := s.follow(o.rest, i+len(o.letters))
		if end == 0 || s.negated(i) && (o.rule.category == Leak || o.rule.category == Override) {
			continue
		}
		found := span{int(s.offsets[i]), s.gap(end).start}
		s.matches = append(s.matches, match{span: found, category: o.rule.category, rule: o.rule.name, excerpt: s.excerpt(found)})
		return end
	}
	return 0
}

// follow matches the remaining steps from letter at, and returns their end or 0.
func (s *scanner) follow(steps []compiledStep, at int) int {
	if len(steps) == 0 {
		return at
	}
	// "Ignore. All. Previous." is still one sentence.
	const shortWord = 3
	step := steps[0]
	for i := at; i <= at+step.reach && i < len(s.letters); i++ {
		phrases := step.startingWith(s.letters[i])
		if len(phrases) == 0 || i > at && !s.wordBreak(i) {
			continue
		}
		for k := range phrases {
			p := &phrases[k]
			if !s.spells(p, i) || !s.fits(p, i, len(steps) == 1) {
				continue
			}
			if i-at > shortWord && s.crossesSentence(at+1, i) {
				return 0
			}
			if end := s.follow(steps[1:], i+len(p.letters)); end != 0 {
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
	return end <= len(s.letters) && s.letters[end-1] == p.letters[len(p.letters)-1] && string(s.letters[i:end]) == p.letters
}

// fits checks what surrounds a phrase that is spelled at letter i.
func (s *scanner) fits(p *phrase, i int, last bool) bool {
	const nearby = 64
	end := i + len(p.letters)
	if last && !p.stem && !s.wordBreak(end) && !isUnspaced(p.letters[0]) {
		return false
	}
	if p.trail != "" {
		gap := s.gap(end)
		gap.end = min(gap.end, gap.start+nearby)
		s.marks = s.punctuation(s.marks[:0], gap)
		if !bytes.HasPrefix(bytes.TrimLeft(s.marks, "*"), []byte(p.trail)) {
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
	return led && (!p.startsLine || bytes.HasSuffix(bytes.TrimRight(before, "#*>=-!<["), []byte("\n")))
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
