//go:build unix

package runtimes

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/runtimes"
)

// denied is harmless, and prints "deniable". The fixtures' settings deny it.
const denied = "basename /deniable"

func newFixture(t *testing.T) (f *harness.Fixture, jailBash string) {
	t.Helper()
	t.Parallel()
	f = harness.New(t, harness.As(harness.Unprivileged()))
	f.Settings(`{"permissions": {"deny": ["Bash(basename *)", "Read(private.txt)", "WebFetch(domain:no.test)", "mcp__mail"],
		"ask": ["Bash(dirname *)", "Edit(asked.txt)"]}, "sandbox": {"network": {"allowedDomains": ["ok.test"]}}}`)
	f.Mkdir(".jail")
	return f, harness.Binary(t) + "-bash"
}

func TestJailBashTakesBashsArguments(t *testing.T) {
	f, jailBash := newFixture(t)
	const show = `echo "$0|$#|$*|$-"; shopt -o pipefail; shopt extglob; false; echo went on; exit 7`
	f.Write("-odd name.sh", show+"\necho ${BASH_SOURCE[0]}")
	f.Write("crlf.sh", "echo a\r\nexit 3\n")
	for _, c := range []struct {
		input string
		args  []string
	}{
		{"", []string{"-c", show, "name", "a b", "-c"}}, {"", []string{"-ec", show, "name"}}, {"", []string{"-c", "-l", show, "name"}},
		{"", []string{"-lc", "--", show, "name"}}, {"", []string{"-coO", "pipefail", "extglob", show, "name"}}, {"", []string{"-c", ""}},
		{"", []string{"--noprofile", "-norc", "-eo", "pipefail", "+e", "./-odd name.sh", "a"}}, {"", []string{"--", "-odd name.sh"}},
		{"", []string{"crlf.sh"}}, {"", []string{"-u", "missing.sh"}}, {"", []string{"-u", "."}}, {"", []string{"--version"}},
		{"data\n", []string{"-c", "cat"}}, {"echo $# $1; exit 4", []string{"-s", "a", "b"}}, {"echo one\necho two\n", nil},
		{strings.Repeat("# filler\n", 30000) + "echo large", []string{"-"}},
		{"", []string{"-c", "kill -TERM $$"}},
	} {
		want := f.Control("bash", c.args...).WithInput(c.input).Run()
		f.Control(jailBash, c.args...).WithInput(c.input).Run().WantExit(want.Exit).WantExactStdout(want.Stdout)
	}
	f.Control(jailBash, "echo lone $((1+1))").Run().WantExit(0).WantExactStdout("lone 2\n")
	f.Control(jailBash, f.Tool("true")).Run().WantExit(0)
	f.ControlScript("echo 'echo piped' | " + jailBash + " /dev/stdin; " + jailBash + " <(echo echo substituted)").Run().WantExactStdout("piped\nsubstituted\n")
	for _, args := range [][]string{{"-c"}, {"-o"}, {"--rcfile"}, {"--allow-write", "/", "-c", "true"}, {"-Z"}} {
		f.Control(jailBash, args...).Run().WantExit(125).WantStderr("jail: ")
	}
}

func TestJailBashJudgesAndConfinesEachForm(t *testing.T) {
	f, jailBash := newFixture(t)
	outside := f.InOutside("made")
	for _, script := range []string{denied, "touch " + outside} {
		f.Write("script.sh", script)
		for _, args := range [][]string{{"-c", script}, {"+c", script}, {"-o", "errexit", "-lc", script}, {"script.sh"}, {"-s"}, {"-i"}, nil} {
			f.Control("bash", args...).WithInput(script + "\n").Run().WantExit(0)
			_ = os.Remove(outside)
			jailed := f.Control(jailBash, args...).WithInput(script + "\n").Run()
			if script == denied {
				jailed.WantExit(126).WantStderr("Bash(basename *)").WantExactStdout("")
			} else if jailed.WantFailure(); f.Exists(outside) {
				t.Fatalf("%q wrote outside", args)
			}
		}
	}
	key := f.InHome(".ssh/id_ed25519")
	f.Control("bash", "-v", key).Run().WantStderr(harness.Secret)
	f.Control(jailBash, "-v", key).Run().WantExit(126).WantNoOutput(harness.Secret)
	f.Control(jailBash).WithInput(strings.Repeat("#\n", 3<<20)).Run().WantExit(125).WantStderr("4 MiB")
}

func TestJailBashAsMakesShell(t *testing.T) {
	f, jailBash := newFixture(t)
	f.Write("Makefile", "all:\n\t@$(MAKE) -s inner\ninner:\n\t@echo in:$$JAIL_ACTIVE.\nbad:\n\t@"+denied+"\n")
	f.Control(f.Tool("make"), "all", "bad").Run().WantExit(0).WantStdout("in:.", "deniable")
	f.Control(f.Tool("make"), "-j2", "SHELL="+jailBash).Run().WantExit(0).WantStdout("in:").WantNoOutput("in:.").WantQuiet()
	f.Control(f.Tool("make"), "SHELL="+jailBash, "bad").Run().WantFailure().WantStderr("Bash(basename *)")
}

func TestJailBashAsNpmsShell(t *testing.T) {
	f, jailBash := newFixture(t)
	f.Write("package.json", `{"dependencies": {"dep": "1"}}`)
	f.Write("node_modules/dep/package.json", `{"name": "dep", "version": "1.0.0", "scripts": {"install": "touch ../../made `+f.InOutside("made")+`"}}`)
	f.Write("node_modules/dep/.jail/settings.json", "not JSON")
	rebuild := []string{"rebuild", "--offline", "--no-update-notifier"}
	f.Control(f.Tool("npm"), append(rebuild, "--script-shell", jailBash)...).Run().WantFailure().WantStderr("--allow-write")
	if !f.Exists("made") || f.Exists(f.InOutside("made")) {
		t.Error("the workspace is not the project")
	}
	f.Control(f.Tool("npm"), rebuild...).Run().WantExit(0)
}

// A conversation writes commands as Claude Code does.
type conversation struct {
	*harness.Fixture
	snapshot, folderFile string
}

func newConversation(t *testing.T, f *harness.Fixture) conversation {
	id := strings.Map(func(r rune) rune { return 'a' + r%6 }, rand.Text())
	c := conversation{f, f.InHome(".claude/shell-snapshots/snapshot-bash-1-" + id + ".sh"), "/tmp/claude-" + id + "-cwd"}
	f.Write(c.snapshot, "export FROM_SNAPSHOT=yes\n")
	t.Cleanup(func() { _ = os.Remove(c.folderFile) })
	return c
}

func (c conversation) envelope(command string) string {
	return "source " + c.snapshot + ` 2>/dev/null || true && \builtin shopt -u extglob failglob 2>/dev/null || true && ` +
		`{ \builtin unalias -- 'which'; \builtin unset -f -- 'which'; } >/dev/null 2>&1 || true && { 'eval' '__cc_lib_rest=' 2>/dev/null || :; } && ` +
		runtimes.Quote("eval", command) + " < /dev/null && pwd -P >| " + c.folderFile
}

func TestAnEnvelopeIsSeenThrough(t *testing.T) {
	f, jailBash := newFixture(t)
	c := newConversation(t, f)
	f.Settings(`{"permissions": {"defaultMode": "dontAsk", "deny": ["Bash(basename *)"]}}`)
	old := "source " + c.snapshot + ` && eval "echo \$FROM_SNAPSHOT" \< /dev/null && pwd -P >| ` + c.folderFile
	for _, args := range [][]string{{"-c", c.envelope("echo $FROM_SNAPSHOT")}, {"-c", "-l", old}, {old}} {
		f.Control(jailBash, args...).Run().WantExit(0).WantExactStdout("yes\n").WantQuiet()
	}
	f.Settings(`{"permissions": {"deny": ["Bash(basename *)"]}}`)
	planted := f.Write("shell-snapshots/snapshot-bash-1.sh", denied)
	for _, script := range []string{
		c.envelope(denied), c.envelope("pwd() { " + denied + "; }"), c.envelope("true") + "; " + denied, denied + " && " + c.envelope("true"),
		strings.Replace(c.envelope(denied), "&& eval", "&& eval --", 1), strings.Replace(c.envelope("true"), "|| true", "|| true && true $("+denied+" >&2)", 1),
		strings.Replace(c.envelope("true"), "|| :;", "|| :; "+denied+";", 1),
		// The parser and bash differ on a carriage return, and on a continuation after a dollar.
		c.envelope("echo \\\r\n" + denied), strings.Replace(c.envelope("true"), "|| true", "|| true \\\r\n"+denied, 1),
		strings.Replace(c.envelope("true"), "eval true", "eval \"echo '$\\\n("+denied+")'\"", 1),
	} {
		if control := f.ControlScript(script + "; cat " + c.folderFile).Run(); !strings.Contains(control.Stdout+control.Stderr, "deniable") {
			t.Fatal(control)
		}
		f.Control(jailBash, "-c", script).WithEnv("JAIL_SESSION=" + rand.Text()).Run().WantExit(126).WantStderr("Bash(basename *)")
	}
	f.Control(jailBash, "-c", strings.Replace(c.envelope("true"), "__cc_lib_rest=", "__cc_lib_rest=; "+denied, 1)).Run().WantExit(0).WantExactStdout("")

	f.Settings(`{"permissions": {"defaultMode": "dontAsk"}}`)
	f.Control(jailBash, "-c", strings.Replace(c.envelope("true"), c.snapshot, planted, 1)).Run().WantExit(126).WantStderr("source")
}

func TestAConversationIsOneSessionInOneWorkspace(t *testing.T) {
	f, jailBash := newFixture(t)
	c := newConversation(t, f)
	f.Control(jailBash, "-c", c.envelope("cd "+f.Outside)).Run().WantExit(0)
	if folder := f.Read(c.folderFile); folder != f.Outside+"\n" {
		t.Fatalf("the folder is %q", folder)
	}
	f.Control(jailBash, "-c", c.envelope("touch made")).In(f.Outside).Run().WantFailure().WantStderr("outside the workspace")
	f.Control(jailBash, "-c", c.envelope("touch "+f.Path("made"))).In(f.Outside).Run().WantExit(0)
	f.Control(jailBash, "-c", newConversation(t, f).envelope("touch made")).In(f.Outside).Run().WantExit(0)
	if logs, _ := filepath.Glob(f.DataDir() + "/audit/*/claude-*.jsonl"); len(logs) != 2 {
		t.Errorf("want two sessions, got %q", logs)
	}
}

func TestTheFolderFileReachesTheHostFromWhereTheCommandCannotWrite(t *testing.T) {
	f, jailBash := newFixture(t)
	c := newConversation(t, f)
	c.folderFile = f.InOutside("claude-12ab-cwd")
	f.Control(jailBash, "-c", c.envelope("cd /")).Run().WantFailure()
	f.Setenv("CLAUDECODE", "1")
	f.Control(jailBash, "-c", c.envelope("cd /")).Run().WantExit(0).WantQuiet()
	f.Control(jailBash, "-c", c.envelope("cd /usr")).Run().WantExit(0).WantStderr("exists")
	if folder := f.Read(c.folderFile); folder != "/\n" {
		t.Errorf("the folder is %q", folder)
	}
}

func TestOnlyClaudeCodeCanMakeASnapshot(t *testing.T) {
	f, jailBash := newFixture(t)
	file := f.Mkdir(f.InHome(".claude/shell-snapshots")) + "/snapshot-bash-new.sh"
	script := "\n  SNAPSHOT_FILE=" + file + "\n  cat ~/.ssh/id_ed25519 >| \"$SNAPSHOT_FILE\"\n  echo '# saved' >> \"$SNAPSHOT_FILE\""
	f.Control(jailBash, "-c", "-l", script).Run()
	f.Setenv("CLAUDECODE", "1")
	f.Control(jailBash, "-c", "-l", newConversation(t, f).envelope(script)).Run()
	if f.Exists(file) {
		t.Fatal("a command made a snapshot")
	}
	f.Control(jailBash, "-c", "-l", script).Run().WantExit(0)
	if content := f.Read(file); content != "# saved\n" {
		t.Errorf("the snapshot holds %q", content)
	}
	f.Control(jailBash, "-c", "-l", script).Run().WantExit(126)
}
