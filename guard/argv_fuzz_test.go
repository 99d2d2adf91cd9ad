package guard

import (
	"slices"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/internal/display"
)

// This reaches the readers of each program's options, of sed scripts and of env -S.
func FuzzArgv(f *testing.F) {
	for _, seed := range []string{
		"sed\x00-ne\x00s/a/b/w out;/x/,+2{y/a/b/;e ls\n}\x00f", "env\x00-S\x00A=1 ls\\_'-l a' ${X}", "awk\x00{print > \"f\"}",
		"bash\x00-eo\x00pipefail\x00-c\x00ls \"$@\"\x00x", "git\x00-C\x00a\x00-c\x00alias.x=!ls\x00push\x00--force-with-lease=a",
		"find\x00.\x00-exec\x00ls\x00{}\x00;", "xargs\x00-I{}\x00-n1\x00ls", "tar\x00xzf\x00a\x00--to-command=ls", "timeout\x00-k1\x002\x00sudo\x00-u\x00a\x00ls",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(line, "\x00")
		context := Context{Dir: "/w", Home: "/h"}
		analysis, err := Argv(args, context)
		if err != nil {
			return
		}
		if len(analysis.Commands) == 0 || !slices.Equal(analysis.Commands[0].Args, args) {
			t.Fatalf("%q became %q", args, analysis.Argvs())
		}
		// What a fix line tells the user to type must be the same words.
		typed := "echo " + display.ShellQuote(args...)
		if again, err := Script(typed, context); err != nil || !slices.Equal(again.Commands[0].Args[1:], args) {
			t.Errorf("%s is not read as %q: %v", typed, args, err)
		}
	})
}
