package argv

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestWhateverAHoleBecomesItsMatchWasForeseen(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(letters string, most int) string {
		picked := make([]byte, 1+random.IntN(most))
		for i := range picked {
			picked[i] = letters[random.IntN(len(letters))]
		}
		return string(picked)
	}
	matched := 0
	for range 20_000 {
		pattern := NewPattern("a "+strings.TrimSpace(text("ab *", 5)), "")
		actual := Literals(strings.Fields("a " + text("ab ", 6) + "b"))
		matches := pattern.Matches(Line(actual))
		if pattern.MayMatch(actual) != matches {
			t.Fatalf("%q on %v: the two matchers disagree", pattern.Written, actual)
		}
		if !matches {
			continue
		}
		matched++
		at := 1 + random.IntN(len(actual)-1)
		one := slices.Clone(actual)
		one[at] = Word{Text: actual[at].Text[:random.IntN(2)] + Hole, Origin: Data}
		many := slices.Replace(slices.Clone(actual), at, at+random.IntN(len(actual)-at+1), Anything(""))
		if !pattern.MayMatch(one) || !pattern.MayMatch(many) {
			t.Fatalf("%q matches %v, but not %v or %v", pattern.Written, actual, one, many)
		}
	}
	if matched < 1000 {
		t.Errorf("only %d cases matched", matched)
	}
}
