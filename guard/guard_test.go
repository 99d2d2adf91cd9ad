package guard_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/guard"
)

var start = guard.Context{Dir: "/home/u/project", Home: "/home/u"}

func analyse(t *testing.T, script string) *guard.Analysis {
	t.Helper()
	analysis, err := guard.Script(script, start)
	if err != nil {
		t.Fatalf("%.80q: %v", script, err)
	}
	return analysis
}

func Example() {
	analysis, err := guard.Script(`cd docs && sh -c 'git -C .. push "$REMOTE"'`, guard.Context{Dir: "/src"})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, command := range analysis.Commands {
		fmt.Println(command, "|", command.Match("git push *") == guard.Yes)
	}
	// Output:
	// cd docs | false
	// sh -c 'git -C .. push "$REMOTE"' | false
	// git -C .. push "$REMOTE" | true
}

func TestArgvs(t *testing.T) {
	for script, want := range map[string][][]string{
		"":                             {},
		"a=1 # comment":                {},
		`a "b c" d\ e '' $'\x41' > f`:  {{"a", "b c", "d e", "", "A"}},
		"a ~/x {1,2} *.go":             {{"a", "/home/u/x", "1", "2", "*.go"}},
		`a "$(b 1)" x$U`:               {{"b", "1"}, {"a", `"$(b 1)"`, "x$U"}},
		"nice -n 1 a | b; a":           {{"nice", "-n", "1", "a"}, {"a"}, {"b"}, {"a"}},
		"for i in 1 2; do a $i; done":  {{"a", "1"}, {"a", "2"}},
		"while a; do b; done":          {{"a"}, {"b"}},
		"\ufeffa 1\r\n\r\nb 2\r\n":     {{"a", "1"}, {"b", "2"}},
		"a # caf\xe9\nb":               {{"a"}, {"b"}},
		"a\x00b":                       {{"ab"}},
		"a <<E\nnot closed":            {{"a"}},
		"a $(b <<E\nx\nE); c":          {{"b"}, {"a", "$(b <<E\nx\nE\n)"}, {"c"}},
		"((a); b)":                     {{"a"}, {"b"}},
		"if a\r\nthen\r\n b\r\nfi\r\n": {{"a"}, {"b"}},
	} {
		if got := analyse(t, script).Argvs(); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %q, want %q", script, got, want)
		}
	}
}

func TestArgumentsOfAProgramAreNeverShell(t *testing.T) {
	args := []string{"echo", "$(a)", "b; c", "~", "*"}
	analysis, err := guard.Argv(args, start)
	if err != nil || !reflect.DeepEqual(analysis.Argvs(), [][]string{args}) || !analysis.ReadOnly() {
		t.Errorf("got %q, %v", analysis.Argvs(), err)
	}
	analysis, err = guard.Argv([]string{"env", "sh", "-c", `"$1" b`, "_", "a"}, start)
	if err != nil || !reflect.DeepEqual(analysis.Argvs()[2:], [][]string{{"a", "b"}}) || analysis.ReadOnly() {
		t.Errorf("got %q, %v", analysis.Argvs(), err)
	}
}

func TestAScriptsArgumentsAreKnown(t *testing.T) {
	analysis, err := guard.Script(`"$@" $0`, guard.Context{Args: []string{"name", "a", "b c"}})
	if want := [][]string{{"a", "b c", "name"}}; err != nil || !reflect.DeepEqual(analysis.Argvs(), want) {
		t.Errorf("got %q, %v", analysis.Argvs(), err)
	}
}

func TestFiles(t *testing.T) {
	var got []guard.File
	for _, command := range analyse(t, `cd /a && cat b ~/c/*.d "/e/f$g" > ../h 2>/dev/null && rm -r i`).Commands {
		got = append(got, command.Files...)
	}
	want := []guard.File{
		{Path: "/a/../h", Use: guard.Write},
		{Path: "/a/b", Use: guard.Read},
		{Path: "/home/u/c/*.d", Use: guard.Read, Shape: guard.Glob},
		{Path: "/e/", Use: guard.Read, Shape: guard.Below},
		{Path: "/a/i", Use: guard.RemoveTree},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRuleSyntax(t *testing.T) {
	for _, c := range []struct {
		specifier, script string
		match             guard.Match
		allowed           bool
	}{
		{"ls", "ls", guard.Yes, true},
		{"ls", "ls -l", guard.No, false},
		{"ls *", "ls", guard.Yes, true},
		{"ls *", "lsof", guard.No, false},
		{"ls:*", "ls -l a", guard.Yes, true},
		{"ls*", "lsof", guard.Yes, true},
		{"npm run test:*", "npm run test:unit", guard.No, false},
		{"npm run test:* -v", "npm run test:unit -v", guard.Yes, true},
		{"* --help", "a b --help", guard.Yes, true},
		{"git * main", "git merge -q main", guard.Yes, true},
		{"git * main *", "git merge main", guard.No, false},
		{"a b c", "a 'b c'", guard.No, false},
		{"a 'b c'", `a b\ c`, guard.Yes, true},
		{"a $HOME/b", "a ~/b", guard.Yes, true},
		{"/opt/a *", "a b", guard.Yes, false},
		{"a *", "/opt/a b", guard.Yes, false},
		{"a *", "a $b", guard.Yes, true},
		{"a b", "a $b", guard.Maybe, false},
		{"a b c", `a "$b"`, guard.No, false},
		{"a b", "a $u b", guard.Maybe, false},
		{"a b", "a $((n + 1))", guard.No, false},
		{"a -r *", "a x*", guard.No, false},
		{"git push *", `"$python" setup.py build`, guard.No, false},
		{"git push *", `"$wrapper" git push`, guard.Maybe, false},
		{"git push *", "$python setup.py build", guard.Maybe, false},
	} {
		command := analyse(t, c.script).Commands[0]
		if match, allowed := command.Match(c.specifier), command.AllowedBy(c.specifier); match != c.match || allowed != c.allowed {
			t.Errorf("%+v: got %d, %v", c, match, allowed)
		}
	}
}

func TestSyntaxErrorsHaveAPlace(t *testing.T) {
	for script, want := range map[string]string{
		"ls\n  echo 'a":          "line 2, column 8: ",
		"ls )":                   "line 1, column 4: ",
		"ls\n\nsh -c 'if a'":     "line 3, column 1: in the script that this command runs, at 1:1: ",
		"echo ${(f)a}":           "line 1, column 6: bash has no ",
		"ls\r\nfor; do done\r\n": "line 2, column 1: ",
	} {
		_, err := guard.Script(script, start)
		if _, typed := errors.AsType[*guard.Error](err); !typed || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s…", script, err, want)
		}
	}
}

func TestNestingLimit(t *testing.T) {
	for _, level := range [][2]string{
		{"( ", " )"}, {"{ ", "; }"}, {": $( ", " )"}, {"if a; then ", "; fi"}, {"while a; do ", "; done"}, {"eval ", ""}, {"env ", ""}, {"command ", ""},
	} {
		nest := func(depth int) string { return strings.Repeat(level[0], depth) + "a" + strings.Repeat(level[1], depth) }
		analyse(t, nest(guard.MaxDepth))
		for _, depth := range []int{guard.MaxDepth + 1, 11_000} {
			if _, err := guard.Script(nest(depth), start); err == nil || !strings.Contains(err.Error(), "64 levels") && depth < 100 {
				t.Errorf("%d levels of %q: got %v", depth, level[0], err)
			}
		}
	}
}

func TestLongListsAreNotNesting(t *testing.T) {
	for _, joint := range []string{" && ", " || ", " | ", "; "} {
		if got := len(analyse(t, strings.Repeat("a"+joint, 999)+"a").Commands); got != 1000 {
			t.Errorf("%q: %d commands", joint, got)
		}
	}
	analyse(t, "if a; then b; "+strings.Repeat("elif a; then b; ", 500)+"fi")
}

func TestALongPlainScriptIsFollowedToItsEnd(t *testing.T) {
	const piece = "cd src && s+=' more' && for f in a b; do echo $f | tee -a log >> other; done\n"
	for _, command := range analyse(t, strings.Repeat(piece, 5000)).Commands {
		if command.Unknown {
			t.Fatalf("%s is unknown", command)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	const open, end = "cat <<'E'\n", "\nE"
	largest := open + strings.Repeat("x", guard.MaxSize-len(open+end)) + end
	analyse(t, largest)
	if _, err := guard.Script(largest+"\n", start); err == nil || !strings.Contains(err.Error(), "4 MiB") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkScript(b *testing.B) {
	const piece = "cd src && for f in *.go; do n=$(wc -l < \"$f\"); [ $n -gt 9 ] && sed -n 1p \"$f\" | tee -a log; done\n"
	for _, size := range []int{1 << 10, 1 << 14, 1 << 18, guard.MaxSize} {
		script := strings.Repeat(piece, size/len(piece))
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.SetBytes(int64(len(script)))
			for b.Loop() {
				if _, err := guard.Script(script, start); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
