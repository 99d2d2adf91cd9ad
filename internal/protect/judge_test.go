//go:build unix

package protect

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/profiles"
)

func TestToolingFiles(t *testing.T) {
	const tasks = ".vscode/tasks.json"
	old := save("app/"+tasks, "old")
	play(t, mkdir("app"), []scenario{
		{name: "at the top", run: do(save(".mcp.json", "")), refused: "agent configuration"},
		{name: "in an old folder", run: do(save("app/"+tasks, "")), refused: "editor configuration"},
		{name: "another letter case", run: do(save("app/.EnvRC", "")), refused: "runs code"},
		{name: "as a symlink", run: do(symlink("x", ".claude")), refused: "agent configuration"},
		{name: "by a rename", run: do(save("x/tasks.json", ""), rename("x", ".vscode")), refused: "editor configuration"},
		{name: "by a hard link", run: do(save("x", ""), hardLink("x", ".envrc")), refused: "runs code"},
		{name: "in a dependency", before: do(mkdir("node_modules/a")), run: do(save("node_modules/a/"+tasks, ""), rename("node_modules/a", "node_modules/.a-old"), remove("node_modules"))},
		{name: "in a new folder", run: do(save("new/sub/"+tasks, "a"), save("new/sub/"+tasks, "b"), rename("new", "app/new"), save("app/new/.envrc", ""))},
		{name: "moved up from a new folder", run: do(save("new/"+tasks, ""), rename("new/.vscode", ".vscode")), refused: "editor configuration"},
		{name: "linked up from a new folder", run: do(save("new/.envrc", ""), hardLink("new/.envrc", "app/.envrc")), refused: "runs code"},
		{name: "a renamed folder is not new", run: do(rename("app", "b"), save("b/.envrc", "")), refused: "runs code"},
		{name: "nor one that takes a new folder's name", run: do(mkdir("b"), remove("b"), rename("app", "b"), save("b/.envrc", "")), refused: "runs code"},
		{name: "nor one that was a dependency", run: do(rename("app", "vendor"), save("vendor/.envrc", ""), rename("vendor", "app")), refused: "runs code"},
		{name: "delete at the top", before: do(save(tasks, "")), run: do(remove(tasks)), refused: "editor configuration"},
		{name: "move from the top", before: do(save(tasks, "")), run: do(rename(".vscode", "x")), refused: "editor configuration"},
		{name: "delete below the top", before: do(old), run: do(remove("app"))},
		{name: "move with its folder", before: do(old), run: do(rename("app", "b"), rename("b", "app"))},
		{name: "delete, and link to a copy", before: do(old), run: do(remove("app"), symlink("../tmp", "app")), refused: "stand in"},
		{name: "delete and unpack again", before: do(old), run: do(remove("app"), old)},
		{name: "delete in order to edit", before: do(old), run: do(remove("app"), save("app/"+tasks, "new")), refused: "only unchanged"},
		{name: "move aside in order to edit", before: do(old), run: do(rename("app", "b"), save("app/"+tasks, "new")), refused: "only unchanged"},
		{name: "the target of a link", before: do(save("env/dev", ""), symlink("env/dev", ".envrc")), run: do(save("env/dev", "x")), refused: "protected"},
		{name: "the missing target of a link", before: do(symlink("../cfg", "app/.vscode")), run: do(save("cfg/tasks.json", "x")), refused: "protected"},
		{name: "beside that target", before: do(save("env/dev", ""), symlink("env/dev", ".envrc")), run: do(save("env/other", "x"))},
		{name: "opened by name", files: profiles.Filesystem{AllowWrite: []string{".vscode"}}, run: do(save(tasks, "a"), remove(tasks))},
	})
}

func TestDeniedAndSecretPaths(t *testing.T) {
	const key = "../home/.ssh/id"
	denied := profiles.Filesystem{DenyWrite: []string{"data/kept"}, DenyRead: []string{"**/*.pem"}}
	play(t, steps(save(key, ""), save("../home/notes", ""), save("data/kept/a", ""), save("certs/a.pem", "")), []scenario{
		{name: "outside", run: do(save("../home/notes", "x")), refused: "--allow-write"},
		{name: "through a symlink", run: do(symlink("../home", "h"), save("h/notes", "x")), refused: "outside"},
		{name: "move in from outside", run: do(rename("../home/notes", "n")), refused: "outside"},
		{name: "link a secret", run: do(hardLink(key, "k")), refused: "secret store"},
		{name: "link from outside", run: do(hardLink("../home/notes", "n")), refused: "outside"},
		{name: "an older link to outside", before: do(hardLink("../home/notes", "n")), run: do(save("n", "x")), refused: "hard link"},
		{name: "its mode", before: do(hardLink("../home/notes", "n")), run: do(chmod("n", 0o777)), refused: "hard link"},
		{name: "links within", before: do(save("a/1", ""), mkdir("b"), hardLink("a/1", "b/2")), run: do(save("a/1", "x"), hardLink("a/1", "../tmp/3"), rename("b", "c"), save("c/2", "y"))},
		{name: "denied", files: denied, run: do(save("data/kept/a", "x")), refused: "data/kept"},
		{name: "move its parent", files: denied, run: do(rename("data", "d")), refused: "protected path"},
		{name: "rename an unreadable file", files: denied, run: do(rename("certs/a.pem", "a.txt")), refused: "*.pem"},
		{name: "move it with its folder", files: denied, run: do(rename("certs", "../tmp/c")), refused: "*.pem"},
		{name: "move the workspace", run: do(rename(".", "../tmp/w")), refused: "protected path"},
	})
}

// mv answers EXDEV by copying and deleting, both of which are allowed here.
func TestAProjectLeavesProtectionOnlyAsACopy(t *testing.T) {
	w := newWorld(t, save("a/.vscode/x", ""), repository("b/.git"), save(".vscode/x", ""), repository(".git"), mkdir("vendor")).confine(profiles.Filesystem{})
	for _, c := range []struct {
		from, to string
		copyable bool
	}{
		{"a", "../tmp/a", true}, {"a", "vendor/a", true}, {"b", "../tmp/b", true},
		{"a", "../home/a", false}, {"a/.vscode", "a/v", false}, {".vscode", "../tmp/.vscode", false}, {".git", "../tmp/.git", false},
	} {
		ruling := w.judge.Judge(Change{Op: Rename, From: w.name(c.from), Path: w.name(c.to), IsDir: true})
		if ruling.Denial == nil || (ruling.Routine == syscall.EXDEV) != c.copyable {
			t.Errorf("%s to %s: %+v", c.from, c.to, ruling)
		}
	}
}

func TestToolingInANewFolderGetsOneNotice(t *testing.T) {
	w := newWorld(t).confine(profiles.Filesystem{})
	w.must(save("a/.vscode/x", ""), save("a/.vscode/y", ""), rename("a", "b"), save("gone/.envrc", ""), remove("gone"), save("node_modules/p/.envrc", ""))
	w.judge.Close()
	if len(w.notices) != 1 || !strings.HasSuffix(w.notices[0], ": "+w.name("b/.vscode")) {
		t.Errorf("notices %q", w.notices)
	}
}

func TestALinkIsFoundInAFolderTooLargeToList(t *testing.T) {
	w := newWorld(t, symlink("env", ".envrc"))
	for i := range 2 * mostEntries {
		w.must(symlink("x", strconv.Itoa(i)))
	}
	if save("env", "x")(w.confine(profiles.Filesystem{})) == nil {
		t.Error("the target of .envrc was written")
	}
}

func TestExistingListsTheTopmostProtectedPaths(t *testing.T) {
	w := newWorld(t, repository(".git"), repository("a/b/.git"), save("a/.vscode/tasks.json", ""), save("src/config", ""),
		save("node_modules/p/.envrc", ""), save("env", ""), symlink("env", ".envrc"))
	got, err := Existing(w.policy(profiles.Filesystem{}))
	for i := range got {
		got[i] = strings.TrimPrefix(got[i], w.workspace+"/")
	}
	want := []string{".envrc", ".git/config", ".git/hooks", "a/.vscode", "a/b/.git/config", "a/b/.git/hooks", "env"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}

// ordinaryChanges returns a judge that has met each change's folder once.
func ordinaryChanges(tb testing.TB) (*world, map[string]Change) {
	w := newWorld(tb, repository(".git"), save("env", ""), symlink("env", ".envrc"), mkdir("src/app/server")).confine(profiles.Filesystem{})
	changes := map[string]Change{
		"create":     {Op: Create, Path: w.name("src/app/server/handler.go")},
		"modify":     {Op: Modify, Path: w.name("src/app/server/handler.go"), Links: 1},
		"remove":     {Op: Remove, Path: w.name("src/app/server/handler.go")},
		"chmod":      {Op: Metadata, Path: w.name("src/app/server/handler.go"), Links: 1, Chmod: true},
		"mkdir":      {Op: Mkdir, Path: w.name("src/app/client"), IsDir: true},
		"dependency": {Op: Create, Path: w.name("node_modules/a/node_modules/b/lib/index.js")},
		"git object": {Op: Create, Path: w.name(".git/objects/ab/tmp_obj_123456")},
		"temp":       {Op: Create, Path: w.name("../tmp/go-build123/b001/_pkg_.a")},
	}
	for name, c := range changes {
		if ruling := w.judge.Judge(c); ruling.Denial != nil || ruling.Stage {
			tb.Fatalf("%s: %+v", name, ruling)
		}
	}
	return w, changes
}

// Go allocates for every system call on a path, so this also shows that the
// judge makes none.
func TestAnOrdinaryChangeAllocatesNothing(t *testing.T) {
	w, changes := ordinaryChanges(t)
	if testing.AllocsPerRun(10, func() { _, _ = os.Lstat(w.workspace) }) == 0 {
		t.Fatal("a system call no longer allocates")
	}
	for name, c := range changes {
		if allocations := testing.AllocsPerRun(100, func() { w.judge.Judge(c) }); allocations > 0 {
			t.Errorf("%s: %v allocations", name, allocations)
		}
	}
}

func BenchmarkOrdinaryChange(b *testing.B) {
	w, changes := ordinaryChanges(b)
	for name, c := range changes {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				w.judge.Judge(c)
			}
		})
	}
}

func TestAnEarlySurveyCountsOnlyWhileItIsFresh(t *testing.T) {
	var folders []step
	for i := range 40 {
		folders = append(folders, mkdir("d"+strconv.Itoa(i)))
	}
	w := newWorld(t, append(folders, symlink("../early", "d39/.envrc"))...).confine(profiles.Filesystem{})
	w.judge.Anticipate()
	if save("early", "x")(w) == nil {
		t.Error("the target of an early link was written")
	}

	w.confine(profiles.Filesystem{}).judge.Anticipate()
	w.judge.anticipated <- (<-w.judge.anticipated).Add(-time.Second)
	if err := os.Symlink("../late", w.name("d0/.envrc")); err != nil {
		t.Fatal(err)
	}
	if save("late", "x")(w) == nil {
		t.Error("the target of a link that the host made after the survey was written")
	}
	w.must(save("other", "x"))
}
