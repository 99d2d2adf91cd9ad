//go:build unix

package running

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/profiles"
)

func ourLines(result harness.Result) (lines []string) {
	for line := range strings.Lines(result.Stderr) {
		if strings.HasPrefix(line, "jail: ") {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestEachFixAllowsWhatWasBlocked(t *testing.T) {
	port := serve(t, greet)
	eachTier(t, func(t *testing.T, f *harness.Fixture) {
		f.Tool("curl")
		f.Settings(localNames)
		odd := f.InOutside("it's $(odd) [1]*")
		for _, c := range []struct{ kind, target, script string }{
			{"write", f.InOutside("file"), "touch ../outside/file"},
			{"write", odd, `touch ../outside/it\'s\ \$\(odd\)\ \[1\]\*`},
			{"write", f.InOutside("a"), "mkdir -p ../outside/a/b && touch ../outside/a/b/c"},
			{"write", f.Path(".mcp.json"), "echo {} > .mcp.json"},
			{"read", f.InHome(".aws/credentials"), "cat ~/.aws/credentials"},
			{"connect", "api.test:" + port, "curl -fsS http://api.test:" + port},
			{"connect", "127.0.0.1:" + port, "curl -fsS http://127.0.0.1:" + port},
		} {
			// In a file, the guard does not see it, so the sandbox has to refuse.
			f.WriteExecutable("job", "#!/bin/sh\n"+c.script+"\n")
			blocked := f.Confine("--trace-reads", "--report", "report.json", "--", "./job").Run().WantFailure()
			report := readReport(t, f, "report.json")
			if len(report.Denials) != 1 || len(ourLines(blocked)) != 1 {
				t.Fatalf("want one denial and one line, got %+v from %v", report.Denials, blocked)
			}
			denial := report.Denials[0]
			if string(denial.Kind) != c.kind || denial.Target != c.target || denial.Rule == "" || report.ExitCode != blocked.Exit ||
				report.Verdict != "allow" || report.Backend != f.Tier.Backend {
				t.Errorf("%s: got %+v", c.script, report)
			}
			blocked.WantStderr(c.target, denial.Rule, "allow it with "+denial.Fix)
			f.Jail("log", "--decision", "deny", "--last", "1", "--json").Run().WantStdout(denial.Rule)
			f.ControlScript("jail " + strings.Join(f.Tier.Flags, " ") + " " + denial.Fix + " -- ./job").Run().WantExit(0)
		}
	})
}

func TestExplanationsAreMergedBoundedAndEscaped(t *testing.T) {
	eachTier(t, func(t *testing.T, f *harness.Fixture) {
		repeated := f.Script("for n in {1..50}; do : > ../outside/same; done 2> /dev/null; true").Run().WantExit(0)
		if lines := ourLines(repeated); len(lines) != 1 {
			t.Errorf("want one line from %v", repeated)
		}
		flood := f.Script("for n in {1..1000}; do : > ../outside/$n; done 2> /dev/null; true").Run().WantStderr(" more")
		if lines := ourLines(flood); len(lines) > 25 {
			t.Errorf("got %d lines", len(lines))
		}
		hostile := f.Script(`touch ../outside/$'\e[2J\njail: forged\u202e' 2> /dev/null`).Run().WantNoOutput("\x1b").WantNoOutput("\u202e")
		if lines := ourLines(hostile); len(lines) != 1 {
			t.Errorf("want one line from %v", hostile)
		}
		f.Script("touch ../outside/file 2> /dev/null", "-q").Run().WantFailure().WantQuiet()
	})
}

func TestProbesAreExplainedOnlyAfterAFailure(t *testing.T) {
	eachTier(t, func(_ *testing.T, f *harness.Fixture) {
		const probe = "mkdir ../outside/__pycache__ 2> /dev/null"
		f.Script(probe + "; true").Run().WantExit(0).WantQuiet()
		f.Script(probe).Run().WantFailure().WantStderr("blocked write to " + f.InOutside("__pycache__"))
	})
}

func TestReport(t *testing.T) {
	f := newFixture(t)
	f.Confine("--report", "r.json", "--", "true").Run().WantExit(0).WantQuiet()
	for _, key := range []string{`"exit_code":0`, `"verdict":"allow"`, `"backend":"`, `"duration_ms":`, `"denials":[]`} {
		if !strings.Contains(f.Read("r.json"), key) {
			t.Errorf("no %s in %s", key, f.Read("r.json"))
		}
	}
	f.Confine("--report", "r.json", "--deny", "Bash(touch *)", "--", "touch", "x").Run().WantExit(126)
	if r := readReport(t, f, "r.json"); r.ExitCode != 126 || r.Verdict != "deny" || len(r.Denials) != 1 || r.Denials[0].Kind != "command" {
		t.Errorf("after a refusal: %+v", r)
	}
	f.Confine("--report", "r.json", "--", "no-such-command").Run().WantExit(127)
	if r := readReport(t, f, "r.json"); r.ExitCode != 127 {
		t.Errorf("after a missing command: %+v", r)
	}
	f.Confine("--report", "r.json", "-p", "cobol", "--", "true").Run().WantExit(125)
	if r := readReport(t, f, "r.json"); r.ExitCode != 125 || r.Error == "" {
		t.Errorf("after bad settings: %+v", r)
	}
	f.ControlScript("jail --report /dev/stdout -- echo text | cat").Run().WantStdout("text\n{\"exit_code\":0")
}

func TestACommandCannotRedirectTheReport(t *testing.T) {
	f := newFixture(t)
	notes := f.Write(f.InOutside("r.json"), "mine")
	f.Script("ln -s "+notes+" r.json", "--report", "r.json").Run().WantExit(0)
	readReport(t, f, "r.json")
	f.Mkdir("out")
	f.Script("rmdir out && ln -s ../outside out", "--report", "out/r.json").Run().WantExit(125).WantStderr("leads out of the sandbox")
	if got := f.Read(notes); got != "mine" {
		t.Errorf("the file outside holds %q", got)
	}
}

func TestLearn(t *testing.T) {
	port := serve(t, greet)
	eachTier(t, func(t *testing.T, f *harness.Fixture) {
		f.Tool("curl")
		f.Settings(localNames)
		f.WriteExecutable("build", `#!/bin/sh
			echo building; status=0
			mkdir -p ~/out/deep && touch ~/out/deep/a ~/out/b || status=1
			curl -fsS http://api.test:`+port+` || status=1
			cat ~/.ssh/id_ed25519; touch .envrc ~/.bashrc
			exit $status`)
		learn := func(args ...string) harness.Result {
			return f.Jail(append(append([]string{"learn"}, f.Tier.Flags...), args...)...).Run().WantExit(0)
		}
		learned := learn("--", "./build").WantNoOutput(harness.Secret).WantStderr("building", "secret store", "protected path")
		settings := decode[profiles.Settings](t, learned.Stdout).Sandbox
		got := fmt.Sprint(settings.Filesystem.AllowWrite, settings.Filesystem.AllowRead, settings.Network.AllowedDomains)
		if want := "[~/out] [] [api.test:" + port + "]"; got != want {
			t.Errorf("learned %s, want %s", got, want)
		}
		f.Confine("--settings", f.Write(f.InOutside("learned.json"), learned.Stdout), "--", "./build").Run().WantExit(0).WantNoOutput(harness.Secret)
		learn("--", "true").WantExactStdout("{}\n").WantStderr("nothing was refused")
	})
}
