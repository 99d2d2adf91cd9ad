package guard

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// numbered repeats a piece, with # as its number and ^ as the one before.
func numbered(piece string, count int) string {
	var text strings.Builder
	for i := 1; i <= count; i++ {
		text.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "^", fmt.Sprint(i-1)).Replace(piece))
	}
	return text.String()
}

// shapes are ways for a script to grow.
var shapes = map[string]func(n int) string{
	"commands":     func(n int) string { return numbered("a # | b > f#; ", n) },
	"arguments":    func(n int) string { return "rm -r" + numbered(" -f a#", n) },
	"one word":     func(n int) string { return "a " + strings.Repeat(`$u[\]"x"`, n) },
	"branches":     func(n int) string { return numbered("if a; then v#=1; cd d#; else v^=2; fi\n", n) },
	"appends":      func(n int) string { return strings.Repeat("a+=xxxxxxxx; b+=(x); echo x >> f\n", n) },
	"functions":    func(n int) string { return numbered("f#() { a; }; f#\n", n) },
	"redefinition": func(n int) string { return numbered("f() { a #; }; f\n", n) },
	"traps":        func(n int) string { return numbered("trap 'a #' INT\n", n) },
	"find":         func(n int) string { return "find ." + strings.Repeat(` -exec rm {} \;`, n) },
	"env -S":       func(n int) string { return "env -S '" + strings.Repeat(`a\_`, n) + "'" },
	"git -C":       func(n int) string { return "git" + strings.Repeat(" -C d", n) + " add" + strings.Repeat(" f", n) },
	"git aliases":  func(n int) string { return "git" + numbered(" -c alias.a#=b", n) + " a1" },
	"sed":          func(n int) string { return "sed '" + strings.Repeat("bx;", n) + "'" },
	"xargs":        func(n int) string { return "xargs -I" + "@ a" + strings.Repeat(" @", n) },
	"options":      func(n int) string { return "declare" + strings.Repeat(" -x a=1", n) },
	"roots":        func(n int) string { return "find" + numbered(" r#", n) + strings.Repeat(" -delete", n) },
	"long target":  func(n int) string { return "cp" + numbered(" f#", n) + " " + strings.Repeat("d", n) },
}

func allocated(script string) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _ = Script(script, Context{Dir: "/w", Home: "/h"}) // A refusal must be cheap too.
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// Memory stands in for time, which would make the test flaky.
func TestWorkGrowsInStepWithSize(t *testing.T) {
	const slack = 32 * basePatience
	for name, shape := range shapes {
		if small, large := allocated(shape(2000)), allocated(shape(8000)); large > 6*small+slack {
			t.Errorf("%s: four times the script takes %d bytes, against %d", name, large, small)
		}
	}
}

func BenchmarkShapes(b *testing.B) {
	for name, shape := range shapes {
		for _, n := range []int{5000, 50_000} {
			script := shape(n)
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				b.SetBytes(int64(len(script)))
				for b.Loop() {
					_, _ = Script(script, Context{Dir: "/w", Home: "/h"})
				}
			})
		}
	}
}

func TestSmallScriptsThatExplodeHideNothing(t *testing.T) {
	for name, script := range map[string]string{
		"variables":  "a=xx;" + strings.Repeat("a=$a$a;", 60),
		"arrays":     "a=(x x);" + strings.Repeat(`a=("${a[@]}" "${a[@]}");`, 60),
		"braces":     "echo " + strings.Repeat("{a,b}", 60) + " {1..999999999};",
		"printf":     "echo $(printf %999999999s x);",
		"calls":      "f0() { a; };" + numbered("f#() { f^ 1; f^ 2; f^ 3; };", 20) + "f20;",
		"recursion":  "f() { f; g; f; }; g() { g; f; g; }; f;",
		"aliases":    numbered("alias a#='a^;a^;a^';", 30) + "a30;",
		"loops":      strings.Repeat("for i in 1 2 3 4 5 6 7 8; do ", 30) + "a $i;" + strings.Repeat("done;", 30),
		"eval":       `a='eval "$a"; eval "$a"'; eval "$a";`,
		"arithmetic": "a=a+a+a+a+a+a+a+a+a+a+a+a+a+a+a+a+a+a+a+a+a+a+a+a+a+a+a+a; : $((a));",
		"traps":      `a='trap "$a" INT; trap "$a " INT'; export a; trap "$a" INT;`,
	} {
		script += " last"
		if bytes := allocated(script); bytes > 256<<20 {
			t.Errorf("%s: took %d bytes", name, bytes)
		}
		analysis, err := Script(script, Context{})
		if err == nil && !slices.ContainsFunc(analysis.Commands, func(c *Command) bool { return c.Match("last") == Yes }) {
			t.Errorf("%s: neither refused nor read to the end", name)
		}
	}
}

func FuzzScript(f *testing.F) {
	g := generator{Rand: rand.New(rand.NewPCG(1, 0))}
	for _, template := range slices.Concat(assignments, wrapped, oddities, compounds) {
		f.Add(g.fill(template, 1), "alpha *")
	}
	f.Fuzz(func(t *testing.T, script, specifier string) {
		analysis, err := Script(script, Context{Dir: "/w", Home: "/h"})
		if err != nil {
			return
		}
		for _, c := range analysis.Commands {
			if c.Unknown && c.Effect != DoesAnything {
				t.Errorf("%s is unknown, yet has effect %d", c, c.Effect)
			}
			if c.parent == nil && len(c.env) == 0 && !c.Unknown && c.AllowedBy(specifier) && c.Match(specifier) == No {
				t.Errorf("%q allows %s, but would not deny it", specifier, c)
			}
		}
	})
}
