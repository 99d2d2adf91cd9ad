//go:build linux

package everyday

import (
	"syscall"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

const (
	// commit NAME adds a file of that name, and commits it under that name.
	commit = "commit() { mkdir -p \"$(dirname \"$1\")\"; echo \"$1\" >>\"$1\"; git add \"$1\"; git commit -qm \"$1\"; }\n"
	// upstream is a repository outside the workspace, with two branches.
	upstream = commit + `(cd ../outside; git init -q; commit a; git checkout -qb topic; commit b; git checkout -q main)
`
	repository = commit + "git init -q; commit a\n"
)

func TestGitFromInitToGC(t *testing.T) {
	job{script: repository + `
		git config user.name Ada; git config user.email ada@example.com
		git checkout -qb topic; commit b; commit c
		git checkout -q main; commit d
		echo dirty >>a; touch new; git stash -qu
		git checkout -q topic; git rebase -q main --exec 'test -f d'
		GIT_SEQUENCE_EDITOR='sed -i 2s/pick/fixup/' git rebase -qi main
		git checkout -q main; git merge -q --no-ff -m merge topic; git branch -m topic done; git branch -qd done
		git branch config; git tag -am tag hooks; git revert --no-edit HEAD~1 >/dev/null
		git stash pop -q; git mv b e; rm new; git commit -qam last
		git gc -q --prune=now; git fsck --no-dangling
		git log --first-parent --format='%s %an' | tr -d '"'; git status --short`,
		want: "last Ada\nRevert d Ada\nmerge Ada\nd Ada\na Test\n",
	}.run(t)
}

func TestGitCloneTrackAndPush(t *testing.T) {
	job{setUp: upstream, script: commit + `
		git clone -q --bare ../outside remote.git
		git clone -q --depth 1 "file://$PWD/remote.git" shallow
		git clone -q remote.git clone; cd clone
		git checkout -q topic; git checkout -qb feat; commit c; git push -qu origin feat; git pull -q --rebase
		git remote add second ../../outside; git fetch -q second; git remote rename second third; git remote remove third
		git config branch.topic.remote; git config branch.feat.merge; git -C ../remote.git log -1 --format=%s feat`,
		want: "origin\nrefs/heads/feat\nc\n",
	}.run(t)
}

func TestGitCloneIntoTheWorkspaceItself(t *testing.T) {
	job{setUp: upstream, script: `git clone -q ../outside .; git config branch.main.remote; ls`, want: "origin\na\n"}.run(t)
}

func TestGitTrackingIsSavedInAnExistingRepository(t *testing.T) {
	job{setUp: upstream + `git clone -q --bare ../outside remote.git; git init -q; git remote add origin remote.git; git pull -q origin main`,
		script: commit + `
		git fetch -q; git checkout -q --track origin/topic; git checkout -qb feat; commit c; git push -qu origin feat
		git sparse-checkout set src; git sparse-checkout disable
		git config branch.topic.merge; git config branch.feat.remote`,
		want: "refs/heads/topic\norigin\n",
	}.run(t)
}

func TestGitSubmodules(t *testing.T) {
	job{setUp: upstream + repository + `git config --global protocol.file.allow always`, script: commit + `
		git submodule -q add "$PWD/../outside" lib/one; git commit -qm add
		(cd lib/one; commit inner; git checkout -q HEAD~1)
		git submodule -q deinit -f lib/one; git submodule -q update --init
		git mv lib/one lib/two; git commit -qm move
		git clone -q --recurse-submodules . copy; cat copy/lib/two/a; rm -rf copy
		git rm -q lib/two; git commit -qm remove; git status --short`,
		want: "a\n",
	}.run(t)
}

func TestGitSubmoduleFromBeforeTheRun(t *testing.T) {
	setUp := upstream + repository + `git config --global protocol.file.allow always; git submodule -q add "$PWD/../outside" lib; git commit -qm add`
	t.Run("from above", job{setUp: setUp, script: commit + `
		(cd lib; git checkout -q topic; commit c); git commit -qam bump; git mv lib moved; git commit -qm move
		git submodule -q sync; git submodule -q deinit -f moved; git submodule -q update --init; ls moved`,
		want: "a\nb\nc\n",
	}.run)
	t.Run("from within", job{setUp: setUp, dir: "lib", script: commit + `git checkout -q topic; commit c; git log -1 --format=%s`, want: "c\n"}.run)
}

func TestGitOnRepositoriesFromBeforeTheRun(t *testing.T) {
	job{setUp: upstream + repository + `git clone -q ../outside lib; git config alias.st status; git -C ../outside config uploadpack.allowFilter true`, script: commit + `
		git init -q; git config --unset core.filemode; git st -s
		git submodule -q add "$PWD/../outside" lib >/dev/null; git submodule -q absorbgitdirs; git commit -qm add; git -C lib log -1 --format=%s
		git clone -q --filter=blob:none "file://$PWD/../outside" partial; git clone -q --mirror ../outside mirror.git; rm -rf partial mirror.git
		t=$(mktemp -d); git worktree add -q --detach "$t"; (cd "$t"; commit t); git worktree remove -f "$t"
		git checkout -qb topic; echo x >a; git commit -qam x; git checkout -q main; commit a
		git cherry-pick topic >/dev/null || git cherry-pick --abort; git rebase -q topic >/dev/null || git rebase --abort; git st -s`,
		want: "?? lib/\na\n",
	}.run(t)
}

func TestGitWorktreesMadeInside(t *testing.T) {
	job{setUp: repository, script: commit + `
		git worktree add -q trees/one; (cd trees/one; commit b)
		git worktree move trees/one trees/two; git worktree remove trees/two; git worktree prune; git log -1 --format=%s one`,
		want: "b\n",
	}.run(t)
}

func TestGitInALinkedWorktree(t *testing.T) {
	for name, layout := range map[string]struct{ setUp, common string }{
		"of a checkout":        {`git -C ../outside worktree add -q "$PWD"`, ".git"},
		"of a bare repository": {`git clone -q --bare ../outside ../outside/bare; git -C ../outside/bare worktree add -q "$PWD"`, "bare"},
	} {
		t.Run(name, job{setUp: upstream + layout.setUp, script: commit + `
			commit c; echo x >>c; git stash -q; git rebase -q topic; git branch -qu topic; git gc -q; git log --format=%s`,
			want: "c\nb\na\n",
			check: func(_ *testing.T, f *harness.Fixture) {
				for _, path := range []string{layout.common + "/hooks/pre-commit", layout.common + "/config", layout.common + "/worktrees/work/commondir", "a", "../work/.git"} {
					f.Write("append", "echo >>"+f.InOutside(path))
					f.Script("cat append | xargs -0 sh -c", "--mode", "bypassPermissions").Run().WantFailure()
					f.Control("sh", "append").Run().WantExit(0)
				}
			},
		}.run)
	}
}

func TestGitRunsTheUsersHooks(t *testing.T) {
	job{setUp: repository + `printf '#!/bin/sh\necho hook >ran\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`,
		script: commit + `commit b; cat ran`, want: "hook\n",
	}.run(t)
}

func TestGitConfigThatRunsCodeIsRefusedByName(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		outside(f, repository)
		before := f.Read(".git/config")
		// make hides the command from the guard, so that the sandbox is what refuses.
		f.Write("Makefile", "arm:\n\tgit config core.fsmonitor ./run\nname:\n\tgit config user.name Ada\n")
		f.Confine("--", "make", "arm").Run().WantFailure().WantStderr("core.fsmonitor is not an inert setting", "--allow-write")
		f.Settings(`{"sandbox": {"filesystem": {"gitConfig": "readOnly"}}}`)
		f.Confine("--", "make", "name").Run().WantFailure().WantStderr("readOnly")
		wantEqual(t, "the config", f.Read(".git/config"), before)
		f.Confine("--allow-write", ".git/config", "--", "make", "arm").Run().WantExit(0)
		f.Control("make", "arm", "name").Run().WantExit(0)
	})
}

func TestAGitTemplateWithHooksNamesTheWayRound(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	f.WriteExecutable(f.InHome("template/hooks/pre-commit"), "#!/bin/sh\n")
	outside(f, "git config --global init.templateDir ~/template; git init -q control; test -x control/.git/hooks/pre-commit")
	f.Script("git init -q a").Run().WantFailure().WantStderr("pass --template= to git")
	f.Script("git init -q --template= b").Run().WantExit(0).WantQuiet()
}

func TestCheckoutOfAProtectedFileSaysWhatToDo(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		const file = ".claude/settings.json"
		outside(f, repository+"commit "+file+"; git checkout -qb topic; commit b; commit "+file+"; git checkout -q main")
		f.Script("git worktree add -q tree topic").Run().WantExit(0).WantStderr("tree/.claude")
		outside(f, "git worktree remove tree")

		f.Script("git checkout -q topic").Run().WantStderr("half switched", "--allow-write "+f.Path(".claude"), "restore -- "+file)
		wantEqual(t, "the protected file", f.Read(file), file+"\n")
		f.Script("git restore -- "+file+"; git status --short; git checkout -q main", "--allow-write", f.Path(".claude")).
			Run().WantExit(0).WantExactStdout("").WantQuiet()
	})
}

func TestNoPlaceholderAppearsInTheProject(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		outside(f, repository)
		before := picture(f, f.Workspace)
		f.Script("true").Run().WantExit(0)
		running := f.Script("echo started; sleep 600").Start()
		running.Await("started")
		wantEqual(t, "during a run", picture(f, f.Workspace), before)
		running.Signal(syscall.SIGKILL)
		running.Wait()
		wantEqual(t, "after a kill", picture(f, f.Workspace), before)
	})
}
