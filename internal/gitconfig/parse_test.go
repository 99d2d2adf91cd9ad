package gitconfig

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// listing renders entries as "git config --list -z" does.
func listing(entries []Entry) string {
	var text strings.Builder
	for _, e := range entries {
		text.WriteString(e.Key())
		if !e.Bare {
			text.WriteString("\n" + e.Value)
		}
		text.WriteByte(0)
	}
	return text.String()
}

var parseCases = []struct{ name, content, want string }{
	{"plain", "[core]\n\tbare = false\n", "core.bare\nfalse\x00"},
	{"BOM and CRLF", "\xef\xbb\xbf[Core]\r\n\tBare = false\r\n", "core.bare\nfalse\x00"},
	{"variable on the header's line", "[user] name = a\n[core] pager = b", "user.name\na\x00core.pager\nb\x00"},
	{"two headers on a line", "[user][core]pager=b", "core.pager\nb\x00"},
	{"comments", "# a\n; b\n[a] # c\nk = v ; d", "a.k\nv\x00"},
	{"a comment does not continue", "[a]\nk = v # \\\nhidden = 1", "a.k\nv\x00a.hidden\n1\x00"},
	{"a value continues", "[a]\nk = v\\\n[core]", "a.k\nv[core]\x00"},
	{"a lone CR ends no comment", "[a]\n#\rk = v\n", ""},
	{"a lone CR is space before a name", "[a]\rk=v", "a.k\nv\x00"},
	{"quotes and escapes", `[a]` + "\n" + `k = " x;#\t\"\\" y `, "a.k\n x;#\t\"\\ y\x00"},
	{"subsection keeps its case", `[Remote "Or\"ig\in"]url=u`, "remote.Or\"igin.url\nu\x00"},
	{"dotted subsection loses it", "[Remote.Origin]url=u", "remote.origin.url\nu\x00"},
	{"empty subsection", `[core ""]pager=b`, "core..pager\nb\x00"},
	{"bare name", "[a]\nk\n", "a.k\x00"},
}

func TestParse(t *testing.T) {
	for _, c := range parseCases {
		entries, err := Parse([]byte(c.content))
		if got := listing(entries); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestParseNamesTheLineOfAFault(t *testing.T) {
	for content, want := range map[string]string{
		"[a]\nk = \"open\n":               "line 2: unclosed quote",
		"[a]\n\nk = \\q":                  "line 3: unknown escape",
		"[a\n":                            "line 1: malformed section header",
		"[a]\n1k = v":                     "line 2: expected a section or a variable",
		"[a]\nk v":                        "line 2: expected = after the name",
		"\n[core \"fsmonitor\x00\"]\nk=v": "line 2: NUL byte",
		strings.Repeat("#", MaxSize+1):    "larger than 4 MiB",
	} {
		if _, err := Parse([]byte(content)); err == nil || err.Error() != want {
			t.Errorf("%.30q: got %v, want %s", content, err, want)
		}
	}
}

func TestParseAgreesWithGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("this machine has no git")
	}
	var contents []string
	for _, c := range parseCases {
		contents = append(contents, c.content)
	}
	pieces := []string{
		"[core]", "[a \"B.c\"]", "[x.Y]", "\n", "\n", "\nk = ", "\nK-1=", "v", "v", " ", "\t", "\r\n", "\r", `""`, `"`,
		"\\\n", `\n`, `\\`, `\`, "#", ";", "[", "]", "=", "é", "\v", "\xef\xbb\xbf",
	}
	random := rand.New(rand.NewPCG(4, 2))
	for range 300 {
		content := pieces[random.IntN(3)] + pieces[5+random.IntN(2)]
		for range random.IntN(9) {
			content += pieces[random.IntN(len(pieces))]
		}
		contents = append(contents, content[random.IntN(10)/9:])
	}
	// Before version 2.45, git turned each unquoted tab or CR in a value into a space.
	blank := regexp.MustCompile("[\t\r]")
	file := filepath.Join(t.TempDir(), "config")
	accepted := 0
	for _, content := range contents {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		want, gitErr := exec.Command("git", "config", "--file", file, "--list", "-z").Output()
		entries, err := Parse([]byte(content))
		if (err == nil) != (gitErr == nil) {
			t.Errorf("%q: our error is %v, git's is %v", content, err, gitErr)
		} else if err == nil {
			accepted++
			if got := listing(entries); blank.ReplaceAllString(got, " ") != blank.ReplaceAllString(string(want), " ") {
				t.Errorf("%q: got %q, git gives %q", content, got, want)
			}
		}
	}
	if accepted < len(contents)/4 {
		t.Errorf("only %d of %d files were valid, too few to compare", accepted, len(contents))
	}
}

func FuzzAnUnchangedFileIsAnInertEdit(f *testing.F) {
	for _, c := range parseCases {
		f.Add([]byte(c.content))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		entries, err := Parse(content)
		if err != nil {
			return
		}
		if err := CheckEdit(entries, entries, Context{}); err != nil {
			t.Fatal(err)
		}
		armed, err := Parse(append(bytes.Clone(content), "\n\n[core]fsmonitor=x"...))
		if err == nil && CheckEdit(entries, armed, Context{NewRepository: true}) == nil {
			t.Fatal("a command was let in")
		}
	})
}

// An entry that changed on the way through its plainest spelling would have
// hidden a name or a value from the judge.
func FuzzEntriesSurviveRewriting(f *testing.F) {
	for _, c := range parseCases {
		f.Add([]byte(c.content))
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	f.Fuzz(func(t *testing.T, content []byte) {
		entries, err := Parse(content)
		if err != nil {
			return
		}
		var plain string
		for _, e := range entries {
			if e.HasSubsection {
				plain += "[" + e.Section + ` "` + quote(e.Subsection) + `"]`
			} else if e.Section != "" {
				plain += "[" + e.Section + "]"
			}
			if plain += e.Name; !e.Bare {
				plain += `="` + quote(e.Value) + `"`
			}
			plain += "\n"
		}
		if again, err := Parse([]byte(plain)); err != nil || !slices.Equal(again, entries) {
			t.Fatalf("%q became %q: %v", content, plain, err)
		}
	})
}
