//go:build linux

package everyday

import (
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const strictly = "set -euo pipefail\n"

// A job is a script that must print the same inside the sandbox as outside.
type job struct {
	// setUp is a script that runs outside, after prepare.
	prepare func(*harness.Fixture)
	setUp   string
	// dir is where the script starts, relative to the workspace.
	dir          string
	script, want string
	// notice is part of the one line that jail may print.
	notice  string
	check   func(*testing.T, *harness.Fixture)
	options []harness.Option
}

func (j job) run(t *testing.T) {
	t.Parallel()
	t.Run("outside", func(t *testing.T) {
		t.Parallel()
		f := harness.New(t, append([]harness.Option{harness.As(harness.Unprivileged())}, j.options...)...)
		j.layOut(f)
		f.ControlScript(strictly + j.script).In(f.Path(j.dir)).Run().WantExit(0).WantExactStdout(j.want)
	})
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		j.layOut(f)
		result := f.Script(strictly + j.script).In(f.Path(j.dir)).Run().WantExit(0).WantExactStdout(j.want)
		wantNotice(t, result, j.notice)
		if j.check != nil {
			j.check(t, f)
		}
	}, j.options...)
}

func (j job) layOut(f *harness.Fixture) {
	if j.prepare != nil {
		j.prepare(f)
	}
	if j.setUp != "" {
		outside(f, j.setUp)
	}
}

func outside(f *harness.Fixture, script string) string {
	return f.ControlScript(strictly + script).Run().WantExit(0).Stdout
}

// wantNotice checks that jail printed one line with text, or none if that is "".
func wantNotice(t *testing.T, result harness.Result, text string) {
	t.Helper()
	lines := strings.Count("\n"+result.Stderr, "\njail: ")
	if lines != min(len(text), 1) || !strings.Contains(result.Stderr, text) {
		t.Fatalf("want from jail only %q in %v", text, result)
	}
}

// needs skips a job on a machine that lacks one of the programs.
func needs(programs ...string) func(*harness.Fixture) {
	return func(f *harness.Fixture) {
		for _, program := range programs {
			f.Tool(program)
		}
	}
}

// picture describes the names, modes and contents below dir.
func picture(f *harness.Fixture, dir string) string {
	return f.ControlScript(strictly + `find . -printf '%p %M %l\n' | sort; find . -type f -exec sha256sum {} + | sort`).In(dir).Run().WantExit(0).Stdout
}

func wantEqual(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\ngot:\n%s\nwant:\n%s", what, got, want)
	}
}
