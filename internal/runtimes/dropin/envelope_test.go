package dropin

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/runtimes"
)

const lastStep = " && pwd -P >| /tmp/claude-1f-cwd"

func TestAStepThatCouldDoHarmIsNotRecognised(t *testing.T) {
	for _, step := range []string{
		"true > file", "true < file", "true $(x)", "A=1 true", "! true", "{ true; x; }", "{ true; } > file", "true {fd}>/dev/null",
		"unset -v PATH", "unset -f -v PATH", "unset -f -- 'a[$(x)]'", "shopt -s expand_aliases", "shopt -u interactive_comments", "builtin eval x",
		"source /a/b.sh", "source /a/shell-snapshots/snapshot-*.sh", "source shell-snapshots/snapshot-1.sh", "source /a/shell-snapshots/snapshot-1.sh x",
		`eval "$x"`, "eval {a,b}", "eval $'a'", "eval -- x", "eval x > file", "pwd -P >| /home/me/.bashrc", "pwd -P >| /$x/claude-1f-cwd",
	} {
		if e := parseEnvelope(step + lastStep); e == nil || e.steps[0].role != roleUnknown {
			t.Errorf("%s: %+v", step, e)
		}
	}
}

func FuzzEnvelope(f *testing.F) {
	for _, seed := range []string{"ls", "echo 'a' \"b\" \\\n$c", "cat <<E\nx\nE", "true; true # c", "true >/dev/null ;\n{ true; }", "é\t*", "l\x00s", "a \\\r\nb"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		if e := parseEnvelope(runtimes.Quote("eval", command) + lastStep); e != nil && e.steps[0].role == roleCommand && e.steps[0].value != command {
			t.Fatalf("%q is judged as %q", command, e.steps[0].value)
		}
		if e := parseEnvelope(command + lastStep); e != nil {
			blanked := e.replacing(func(s step) string {
				if s.role == roleUnknown {
					return ""
				}
				return "true"
			})
			if _, err := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(blanked, "\r", carriageReturn)), ""); err != nil {
				t.Fatalf("%q became %q: %v", command, blanked, err)
			}
		}
	})
}
