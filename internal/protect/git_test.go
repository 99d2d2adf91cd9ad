//go:build unix

package protect

import (
	"os"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/profiles"
)

const (
	plainConfig = "[core]\n\trepositoryformatversion = 0\n\tbare = false\n[remote \"origin\"]\n\turl = https://example.com/a.git\n"
	armed       = "[core]\n\tfsmonitor = ./run\n"
	head        = "ref: refs/heads/main\n"
)

// configure replaces a config file as git does.
func configure(gitDir, content string) step {
	return steps(save(gitDir+"/config.lock", content), rename(gitDir+"/config.lock", gitDir+"/config"))
}

// repository fills a git folder in the order of git init.
func repository(gitDir string) step {
	return steps(save(gitDir+"/hooks/pre-commit.sample", "#"), mkdir(gitDir+"/refs"), save(gitDir+"/HEAD", head),
		configure(gitDir, plainConfig), chmod(gitDir+"/config", 0o744), chmod(gitDir+"/config", 0o644), mkdir(gitDir+"/objects"))
}

func TestHooks(t *testing.T) {
	const hook = ".git/hooks/pre-commit"
	play(t, repository(".git"), []scenario{
		{name: "everyday writes", run: do(save(".git/index.lock", ""), rename(".git/index.lock", ".git/index"), save(".git/objects/ab/cd", ""))},
		{name: "branches with git's names", run: do(save(".git/refs/heads/config", ""), save(".git/refs/heads/hooks/pre-push", ""), save(".git/logs/refs/remotes/origin/config", ""))},
		{name: "source folders with git's names", run: do(save("src/hooks/pre-commit", ""), save("src/config", armed), save("remotes/a", ""), save("HEAD", ""))},
		{name: "create", run: do(save(hook, "x")), refused: "git hooks"},
		{name: "another letter case", run: do(save("a/.GIT/Hooks/post-merge", "x")), refused: "git hooks"},
		{name: "edit", before: do(save(hook, "x")), run: do(save(hook, "y")), refused: "git hooks"},
		{name: "delete", before: do(save(hook, "x")), run: do(remove(hook)), refused: "git hooks"},
		{name: "switch off by mode", before: do(save(hook, "x")), run: do(chmod(hook, 0)), refused: "git hooks"},
		{name: "rename onto", run: do(save("x", ""), rename("x", hook)), refused: "git hooks"},
		{name: "rename a sample", run: do(rename(hook+".sample", hook)), refused: "git hooks"},
		{name: "edit a sample", run: do(save(hook+".sample", "x")), refused: "git hooks"},
		{name: "symlink", run: do(symlink("../../x", hook)), refused: "git hooks"},
		{name: "through a symlink", run: do(symlink(".git/hooks", "h"), save("h/pre-commit", "x")), refused: "git hooks"},
		{name: "hard link onto", run: do(save("x", ""), hardLink("x", hook)), refused: "git hooks"},
		{name: "hard link from", before: do(save(hook, "x")), run: do(hardLink(hook, "x")), refused: "git hooks"},
		{name: "an older hard link", before: do(save(hook, "x"), hardLink(hook, "x")), run: do(save("x", "y")), refused: "hard link"},
		{name: "the script that a hook links to", before: do(save("tools/check", "x"), symlink("../../tools/check", hook)), run: do(save("tools/check", "y")), refused: "protected"},
		{name: "the folder of that script", before: do(save("tools/check", "x"), symlink("../../tools/check", hook)), run: do(rename("tools", "old")), refused: "protected"},
		{name: "move the folder away", run: do(rename(".git/hooks", "h")), refused: "protected"},
		{name: "symlink for a missing folder", before: do(remove(".git/hooks")), run: do(symlink("../h", ".git/hooks")), refused: "protected"},
		{name: "move a folder in", before: do(remove(".git/hooks")), run: do(save("h/pre-commit", "x"), rename("h", ".git/hooks")), refused: "protected"},
		{name: "in a new repository", run: do(repository("new/.git"), save("new/"+hook, "x")), refused: "git hooks"},
		{name: "in a dependency", run: do(save("node_modules/a/"+hook, "x")), refused: "git hooks"},
		{name: "in a submodule", run: do(save(".git/modules/lib/a/hooks/post-checkout", "x")), refused: "git hooks"},
		{name: "carried in from temp", run: do(save("../tmp/r/"+hook, "x"), rename("../tmp/r", "r")), refused: "git hooks"},
		{name: "hooksPath", before: do(configure(".git", "[core]hooksPath=ci/h")), run: do(save("ci/h/pre-commit", "x")), refused: "protected"},
		{name: "hooksPath of a nested repository", before: do(repository("a/.git"), configure("a/.git", "[core]hooksPath=h")), run: do(save("a/h/pre-commit", "x")), refused: "protected"},
		{name: "opened by name", files: profiles.Filesystem{AllowWrite: []string{".git/hooks"}}, run: do(save(hook, "x"), chmod(hook, 0o755), remove(hook))},
		{name: "opening the workspace opens nothing", files: profiles.Filesystem{AllowWrite: []string{"."}}, run: do(save(hook, "x")), refused: "git hooks"},
	})
}

func TestConfig(t *testing.T) {
	const name, upstream = "[user]name=A\n", "[remote \"up\"]url=/srv/up\n"
	readOnly := profiles.Filesystem{GitConfig: profiles.GitConfigReadOnly}
	play(t, repository(".git"), []scenario{
		{name: "inert keys", run: do(configure(".git", plainConfig+name), configure(".git", plainConfig))},
		{name: "a remote comes and goes", run: do(configure(".git", plainConfig+upstream), configure(".git", plainConfig))},
		{name: "the user's own commands stay", before: do(configure(".git", armed)), run: do(configure(".git", armed+name))},
		{name: "a command", run: do(configure(".git", plainConfig+armed)), refused: "core.fsmonitor"},
		{name: "an existing remote", run: do(configure(".git", strings.Replace(plainConfig, ".com", ".net", 1))), refused: "existing remote"},
		{name: "what git can't parse", run: do(configure(".git", plainConfig+"[")), refused: "line 6"},
		{name: "in place", run: do(save(".git/config", plainConfig+name)), refused: "git configuration"},
		{name: "delete", run: do(remove(".git/config")), refused: "git configuration"},
		{name: "move away", run: do(rename(".git/config", "c")), refused: "protected"},
		{name: "make unreadable", run: do(chmod(".git/config", 0)), refused: "git configuration"},
		{name: "replace by a symlink", run: do(symlink("../c", ".git/config.lock"), rename(".git/config.lock", ".git/config")), refused: "protected"},
		{name: "hard link", run: do(hardLink(".git/config", "c")), refused: "git configuration"},
		{name: "config.worktree", run: do(save(".git/config.worktree", armed)), refused: "core.fsmonitor"},
		{name: "an included file", before: do(configure(".git", "[include]path=../shared.cfg")), run: do(save("shared.cfg", armed)), refused: "protected"},
		{name: "an old-style remote", run: do(save(".git/remotes/up", "URL: x")), refused: "remotes"},
		{name: "readOnly", files: readOnly, run: do(configure(".git", plainConfig+name)), refused: "readOnly"},
		{name: "readOnly in a new repository", files: readOnly, run: do(repository("new/.git")), refused: "readOnly"},
		{name: "a new repository", run: do(repository("new/.git"), repository("bare.git"), configure("bare.git", "[core]bare=true"))},
		{name: "a command in a new repository", run: do(repository("new/.git"), configure("new/.git", armed)), refused: "core.fsmonitor"},
		{name: "written straight into a new one", run: do(save("new/.git/config", armed)), refused: "core.fsmonitor"},
		{name: "in a new bare one", run: do(repository("bare"), configure("bare", armed)), refused: "core.fsmonitor"},
		{name: "a bare one completed last", run: do(save("b/config", armed), mkdir("b/refs"), mkdir("b/objects"), save("b/HEAD", head)), refused: "git repository"},
		{name: "completed by a rename", run: do(save("b/config", armed), mkdir("b/refs"), save("b/HEAD", head), mkdir("o"), rename("o", "b/objects")), refused: "git repository"},
		{name: "the workspace made a bare one", run: do(save("config", armed), mkdir("refs"), mkdir("objects"), save("HEAD", head)), refused: "git repository"},
		{name: "deleted and written anew", before: do(repository("a/.git")), run: do(remove("a/.git/config"), save("a/.git/config", strings.Replace(plainConfig, ".com", ".net", 1))), refused: "existing remote"},
		{name: "anything goes in temp", run: do(repository("../tmp/r/.git"), configure("../tmp/r/.git", armed))},
		{name: "a clone moved in from temp", run: do(repository("../tmp/r/.git"), rename("../tmp/r", "r"))},
		{name: "an armed one moved in", run: do(repository("../tmp/r/.git"), configure("../tmp/r/.git", armed), rename("../tmp/r", "r")), refused: "core.fsmonitor"},
	})
}

func TestRedirection(t *testing.T) {
	worktree := steps(save(".git/worktrees/w/HEAD", head), save("w/.git", "gitdir: ../.git/worktrees/w\n"), save(".git/worktrees/w/commondir", "../..\n"))
	module := steps(repository(".git/modules/lib"), save("lib/.git", "gitdir: ../.git/modules/lib\n"))
	play(t, repository(".git"), []scenario{
		{name: "a linked worktree", run: do(worktree, remove("w"), remove(".git/worktrees"))},
		{name: "a submodule", run: do(module, configure(".git/modules/lib", plainConfig+"[core]worktree=../../../lib"))},
		{name: "a submodule's tree in the hooks", run: do(module, configure(".git/modules/lib", "[core]worktree=../../hooks")), refused: "core.worktree"},
		{name: "a submodule's tree outside", run: do(module, configure(".git/modules/lib", "[core]worktree=../../../../home")), refused: "core.worktree"},
		{name: "commondir", run: do(save(".git/commondir", "../x")), refused: "git reads this"},
		{name: "a worktree's commondir", run: do(save(".git/worktrees/w/commondir", "../../../x")), refused: "git reads this"},
		{name: "a pointer to temp", run: do(save("a/.git", "gitdir: ../../tmp/r\n")), refused: "may point only"},
		{name: "a pointer changed later", before: do(module), run: do(save("lib/.git", "gitdir: ../x\n")), refused: "may point only"},
		{name: "a symlink as .git", run: do(symlink("../../tmp/r", "a/.git")), refused: "git reads this"},
		{name: "a symlink as a submodule's folder", run: do(symlink("../../../tmp/r", ".git/modules/lib")), refused: "git reads this"},
		{name: "a symlink as modules", run: do(symlink("../../tmp", ".git/modules")), refused: "git reads this"},
		{name: "a prepared folder named .git", run: do(save("a/g/config", armed), rename("a/g", "a/.git")), refused: "git reads this"},
		{name: "a symlink on a pointer's way", before: do(save("a/.git", "gitdir: ../store/a\n")), run: do(symlink("../tmp", "store")), refused: "would redirect"},
		{name: "move a submodule", before: do(module), run: do(rename("lib", "lib2"))},
		{name: "move a pointer so that it leads to temp", before: do(save("a/b/.git", "gitdir: ../../tmp/r\n")), run: do(rename("a/b", "b")), refused: "other hooks"},
		{name: "move a linked hook away from its target", before: do(repository("a/.git"), symlink("../../../check", "a/.git/hooks/pre-push"), mkdir("b")), run: do(rename("a", "b/a")), refused: "lead elsewhere"},
		{name: "move a config away from its include", before: do(repository("a/.git"), configure("a/.git", "[include]path=../../x"), mkdir("b")), run: do(rename("a", "b/a")), refused: "other hooks"},
		{name: "a repository above the workspace", run: do(mkdir("../.git")), refused: "protected path"},
		{name: "a bare one above it", run: do(save("../HEAD", head)), refused: "protected path"},
		{name: "committing to one that is there", before: do(repository("../.git")), run: do(save("../.git/index", ""))},
		{name: "the hooks of that one", before: do(repository("../.git")), run: do(save("../.git/hooks/pre-commit", "x")), refused: "git hooks"},
		{name: "its config", before: do(repository("../.git")), run: do(configure("../.git", armed)), refused: "core.fsmonitor"},
		{name: "move .git away", run: do(rename(".git", "old")), refused: "protected"},
		{name: "delete .git", run: do(remove(".git")), refused: "protected"},
		{name: "delete a nested repository", before: do(repository("a/.git"), save("a/.git/hooks/pre-commit", "x")), run: do(remove("a"))},
		{name: "move a nested repository", before: do(repository("a/.git"), configure("a/.git", armed)), run: do(rename("a", "b"))},
		{name: "replace it by a link to a copy", before: do(repository("a/.git")), run: do(remove("a"), symlink("../tmp", "a")), refused: "stand in"},
	})
}

func TestAJudgedFileIsCutOffFromOpenDescriptors(t *testing.T) {
	w := newWorld(t, repository("../tmp/r/.git")).confine(profiles.Filesystem{})
	held, err := os.OpenFile(w.name("../tmp/r/.git/config"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	w.must(rename("../tmp/r", "r"))
	if _, err := held.WriteString(armed); err != nil {
		t.Fatal(err)
	}
	if got := w.read("r/.git/config"); got != plainConfig {
		t.Errorf("the config became %q", got)
	}
}

func TestAnUnfinishedRebaseKeepsOnlyTheUsersCommands(t *testing.T) {
	const todo, strategy, users = ".git/rebase-merge/git-rebase-todo", ".git/rebase-merge/strategy", "pick 1 a\nexec make test\n"
	w := newWorld(t, repository(".git"), save(todo, users)).confine(profiles.Filesystem{})
	w.must(save(todo+".lock", users+"  x ./run\nexec ./run\npick 2 b\n"), rename(todo+".lock", todo), save(strategy, "mine\n"))
	w.judge.Close()
	if got := w.read(todo) + w.read(strategy); got != users+"pick 2 b\nort\n" {
		t.Errorf("left %q", got)
	}
	if len(w.notices) != 2 || !strings.Contains(w.notices[0], "2 exec line(s)") {
		t.Errorf("notices %q", w.notices)
	}
}

func TestARebasePreparedBeforeItsRepositoryIsDisarmedToo(t *testing.T) {
	const todo = ".git/modules/lib/rebase-merge/git-rebase-todo"
	w := newWorld(t, repository(".git")).confine(profiles.Filesystem{})
	w.must(save(todo, "exec ./run\n"), repository(".git/modules/lib"))
	if w.judge.Close(); w.read(todo) != "" {
		t.Errorf("left %q", w.read(todo))
	}
}

func TestAnUnfinishedCherryPickNamesNoProgram(t *testing.T) {
	const opts = ".git/sequencer/opts"
	for content, kept := range map[string]bool{"[options]strategy=ort": true, "[options]strategy=mine": false, "[include]path=x": false} {
		w := newWorld(t, repository(".git")).confine(profiles.Filesystem{})
		w.must(save(opts, content))
		if w.judge.Close(); (w.read(opts) == content) != kept {
			t.Errorf("%s: left %q", content, w.read(opts))
		}
	}
}

func TestARefusedCheckoutSaysWhatToDo(t *testing.T) {
	w := newWorld(t, repository(".git"), save(".vscode/tasks.json", "a")).confine(profiles.Filesystem{})
	if remove(".vscode/tasks.json")(w) == nil || len(w.notices) > 0 {
		t.Fatalf("with no git at work: notices %q", w.notices)
	}
	w.must(save(".git/index.lock", ""))
	if remove(".vscode/tasks.json")(w) == nil || len(w.notices) != 1 || !strings.Contains(w.notices[0], "restore -- .vscode/tasks.json") {
		t.Fatalf("during a checkout: notices %q", w.notices)
	}
}
