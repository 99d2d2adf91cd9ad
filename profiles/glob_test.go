package profiles

import (
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func setOf(pattern string) *globSet {
	literal, segments := splitPattern(pattern)
	var set globSet
	set.add(newGlob(path.Join("/w", literal), segments, &originOutside))
	return &set
}

func TestGlobsAgreeWithDoublestarOnAPathOrItsParents(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	join := func(from ...string) string {
		parts := make([]string, 1+random.IntN(4))
		for i := range parts {
			parts[i] = from[random.IntN(len(from))]
		}
		return strings.Join(parts, "/")
	}
	matches := 0
	for range 20000 {
		pattern := join("a", "b.x", "*", "**", "**", "*.x", "a*", "?", "[ab]", "{a,b.x}", "b.{x,y}", "[!a].x", `\*`, "*.x*", "b[.]x")
		name, want := join("a", "b", "ab", "b.x", "a.x.y", ".x", "*"), false
		for parent := name; parent != "."; parent = path.Dir(parent) {
			// Unlike doublestar's, a final /** of ours always takes in the folder too.
			for p, cut := pattern, true; cut; p, cut = strings.CutSuffix(p, "/**") {
				want = want || doublestar.MatchUnvalidated(p, parent)
			}
		}
		if got := setOf(pattern).match("/w/" + name); (got.origin != nil) != want {
			t.Fatalf("%s on %s: want %v", pattern, name, want)
		}
		if want {
			matches++
		}
	}
	if matches < 2000 {
		t.Errorf("only %d matches", matches)
	}
}

func FuzzGlob(f *testing.F) {
	f.Add("**/a/**/{b,c}*", "a/b")
	f.Add(strings.Repeat("**/a/", 30)+"b", strings.Repeat("a/", 500)+"c")
	f.Add(`\[`, `[id]/{a}\*`)
	f.Fuzz(func(t *testing.T, pattern, name string) {
		file := path.Join("/w", path.Clean("/"+name))
		if checkPath(pattern) == nil {
			if anchor := setOf(pattern).match(file).anchor; anchor != "" && !within(file, anchor) {
				t.Fatalf("%q is no part of %q", anchor, file)
			}
		}
		if setOf(escapeGlob(file[len("/w"):])).match(file).anchor != file {
			t.Fatalf("%q does not match itself when escaped", file)
		}
	})
}
