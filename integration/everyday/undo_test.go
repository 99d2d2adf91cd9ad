//go:build linux

package everyday

import (
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

const (
	project = repository + `commit dir/b; echo untracked >u; echo staged >s; git add s; ln -s a link; mkdir empty; chmod 600 u; head -c 1000000 /dev/zero >large`
	havoc   = strictly + `echo more >>a; mv dir moved; echo new >moved/c; rm link; ln -s u link; rmdir empty; chmod 755 u; sed -i s/un// u; truncate -s 2 s
		mkdir -p deep/er; echo x >'deep/er/odd name'; chmod 500 deep/er; mv s deep`
)

func TestUndoRestoresTheWorkspace(t *testing.T) {
	t.Parallel()
	harness.EachTierAndUser(t, func(t *testing.T, f *harness.Fixture) {
		outside(f, project)
		before := picture(f, f.Workspace)
		f.Jail("undo").Run().WantExit(125).WantStderr("--snapshot")
		f.Script(havoc, "--snapshot").Run().WantExit(0).WantQuiet()
		f.Jail("diff").Run().WantExit(0).WantStdout("modified  a\n", "deleted   dir/b\n", "added     deep/er/odd name\n", "+more\n").WantNoOutput("large")
		outside(f, `test "$(cat ~/.local/state/jail/snapshots/*/*/* | wc -c)" -lt 100000`)
		f.Jail("undo").Run().WantExit(0)
		wantEqual(t, "after undo", picture(f, f.Workspace), before)
		f.Jail("undo").Run().WantExit(0).WantStdout("nothing to undo")
	})
}

func TestUndoWithoutASupervisor(t *testing.T) {
	t.Parallel()
	f := harness.New(t, harness.In(harness.Namespaces), harness.As(harness.Unprivileged()))
	f.Settings(`{"sandbox": {"filesystem": {"supervise": false}}}`)
	outside(f, project)
	before := picture(f, f.Workspace)
	f.Script(havoc, "--snapshot").Run().WantExit(0)
	f.Jail("undo").Run().WantExit(0)
	wantEqual(t, "after undo", picture(f, f.Workspace), before)
}

func TestUndoRefusesToLoseLaterWork(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	outside(f, repository)
	f.Script("echo run >>a; echo run >b", "--snapshot").Run().WantExit(0)
	f.Write("a", "later\n")
	before := picture(f, f.Workspace)
	f.Jail("undo").Run().WantExit(1).WantStderr("changed after the run: a", "--force")
	wantEqual(t, "after a refusal", picture(f, f.Workspace), before)
	f.Jail("undo", "--force").Run().WantExit(0)
	wantEqual(t, "git status", outside(f, "git status --short"), "")
}

func TestUndoLeavesCommitsAloneUnlessAsked(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	outside(f, repository)
	f.Script(commit+"commit b", "--snapshot").Run().WantExit(0)
	f.Jail("undo").Run().WantExit(0).WantStderr("--git")
	wantEqual(t, "files and commits", outside(f, "ls; git log --format=%s"), "a\nb\na\n")
	f.Jail("undo", "--git").Run().WantExit(0)
	wantEqual(t, "commits", outside(f, "git log --format=%s; git status --short; git fsck"), "a\n")
}

func TestDiffKeepsTheCommandsTextHarmless(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	f.Script(`printf '\033[2Jline\n' >$'\033[2Jname'`, "--snapshot").Run().WantExit(0)
	f.Jail("diff").Run().WantExit(0).WantStdout("2Jname", "2Jline").WantNoOutput("\033")
	f.Jail("diff", "--json").Run().WantExactStdout(`[{"path":"\u001b[2Jname","change":"added","edited_since":false}]` + "\n")
}
