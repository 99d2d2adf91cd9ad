//go:build unix

package integration

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func TestCheckGivesTheVerdictAsItsStatusAndRunsNothing(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	f.Jail("check", "-c", "touch made").Run().WantExit(0).WantStdout("allow\n", "default mode").WantQuiet()
	f.Jail("check", "--deny", "Bash(touch *)", "--", "env", "touch", "made").Run().WantExit(1).WantStdout("deny\n", "touch made", "Bash(touch *)", "flags")
	f.Jail("check", "--mode", "strict", "-c", `"$1" made`, "name", "touch").Run().WantExit(2).WantStdout("ask\n", "touch made")
	f.Jail("check", "-c", "ls\necho 'a").Run().WantExit(1).WantStdout("line 2, column 6")
	f.Jail("check", "--mode", "strict", "-c", "touch '\x1b[2J'").Run().WantExit(2).WantNoOutput("\x1b")
	if f.Exists("made") || f.Exists(f.DataDir()) {
		t.Error("a check left something behind")
	}
	for _, args := range [][]string{{}, {"ls"}, {"--batch", "-c", "ls"}, {"--mode", "lax", "-c", "ls"}, {"--deny", "Bash(", "-c", "ls"}} {
		f.Jail(append([]string{"check"}, args...)...).Run().WantExit(125).WantStderr("jail: ").WantExactStdout("")
	}
}

func TestCheckAsJSON(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	f.Jail("check", "--json", "--deny", "Bash(b *)", "-c", "a && b 'x y'").Run().WantExit(1).WantExactStdout(
		`{"verdict":"deny","reasons":[{"verdict":"deny","rule":"Bash(b *)","source":"flags","command":"b 'x y'",` +
			`"message":"a deny rule matches it"}],"commands":[["a"],["b","x y"]]}` + "\n")
	f.Jail("check", "--json", "-c", "").Run().WantExit(0).WantExactStdout(`{"verdict":"allow","reasons":[],"commands":[]}` + "\n")
}

func TestCheckBatchAnswersEveryLine(t *testing.T) {
	t.Parallel()
	input := "\ufeff\"ls\"\r\n\n\"git reset --hard\"\nls\nnull\n\"if\"\n\"" + strings.Repeat("x", 5<<20) + "\"\n\"pwd\""
	result := harness.New(t).Jail("check", "--batch").WithInput(input).Run().WantExit(0).WantStdout("line 4 is not a JSON string", "4 MiB")
	var got []string
	for line := range strings.Lines(result.Stdout) {
		var answer struct{ Verdict string }
		if err := json.Unmarshal([]byte(line), &answer); err != nil {
			t.Fatal(err)
		}
		got = append(got, answer.Verdict)
	}
	if want := strings.Fields("allow ask deny deny deny deny allow"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if len(result.Stdout) > 1<<20 {
		t.Error("the refusal of a huge script repeats it")
	}
}

func TestADeniedPartKeepsTheWholeScriptFromStarting(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	const script = `touch first; sh -c 'env mkdir second'`
	f.Jail("--deny", "Bash(mkdir *)", "-c", script).Run().WantExit(126).WantStderr("mkdir second", "Bash(mkdir *)")
	if f.Exists("first") || f.Exists("second") {
		t.Fatal("a part of the script ran")
	}
	f.ControlScript(script).Run().WantExit(0)
	if !f.Exists("first") || !f.Exists("second") {
		t.Error("the script does nothing without jail either")
	}
}
