//go:build unix

package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// A run changes a workspace as the supervisor would, announcing each change.
type run struct {
	*testing.T
	data, workspace string
	recorder        *Recorder
}

func newRun(t *testing.T, files ...string) *run {
	workspace, err := filepath.EvalSymlinks(t.TempDir())
	r := &run{T: t, data: t.TempDir(), workspace: workspace}
	r.must(err)
	for _, name := range files {
		r.put(name, "original "+name+"\n")
	}
	return r
}

func (r *run) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *run) path(name string) string { return filepath.Join(r.workspace, name) }

// put writes a file unannounced.
func (r *run) put(name, content string) {
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	r.must(os.WriteFile(r.path(name), []byte(content), 0o644))
}

func (r *run) begin() {
	var err error
	r.recorder, err = Begin(r.data, "project", r.workspace)
	r.must(err)
}

func (r *run) announce(name string) string {
	r.must(r.recorder.BeforeChange(r.path(name)))
	return r.path(name)
}

func (r *run) write(name, content string) {
	r.must(os.WriteFile(r.announce(name), []byte(content), 0o644))
}

func (r *run) last() (*Snapshot, []Change) {
	r.Helper()
	last, err := Last(r.data, "project", r.workspace)
	r.must(err)
	changes, err := last.Changes()
	r.must(err)
	return last, changes
}

func (r *run) undo() {
	r.Helper()
	last, changes := r.last()
	defer last.Close()
	r.must(last.Undo(changes))
}

// picture describes every path's mode and content.
func (r *run) picture() map[string]string {
	picture := map[string]string{}
	r.must(filepath.WalkDir(r.workspace, func(path string, entry fs.DirEntry, err error) error {
		r.must(err)
		info, err := entry.Info()
		r.must(err)
		target, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content, _ := os.ReadFile(path)
			target = string(content)
		}
		picture[strings.TrimPrefix(path, r.workspace)] = fmt.Sprint(info.Mode(), " ", target)
		return nil
	}))
	return picture
}

func (r *run) wantPicture(want map[string]string) {
	r.Helper()
	if got := r.picture(); !maps.Equal(got, want) {
		r.Fatalf("got  %q\nwant %q", got, want)
	}
}

// scramble makes one random change. Many fail, as a command's do.
func (r *run) scramble(random *rand.Rand) {
	pick := func() string {
		for {
			name := ""
			for range 1 + random.IntN(3) {
				name = filepath.Join(name, []string{"a", "b", "-\xff\n"}[random.IntN(3)])
			}
			if dir, err := filepath.EvalSymlinks(filepath.Dir(r.path(name))); err == nil && dir == filepath.Dir(r.path(name)) {
				return name
			}
		}
	}
	name, other := pick(), pick()
	info, err := os.Lstat(r.path(name))
	isPlain := err != nil || info.Mode().IsRegular()
	switch choice := random.IntN(9); {
	case choice <= 1 && isPlain:
		_ = os.WriteFile(r.announce(name), fmt.Append(nil, random.Int()), 0o644)
	case choice == 2:
		_ = os.Mkdir(r.announce(name), 0o755)
	case choice == 3:
		_ = os.Remove(r.announce(name))
	case choice == 4:
		_ = os.Symlink(other, r.announce(name))
	case choice == 5 && (isPlain || info.IsDir()):
		_ = os.Chmod(r.announce(name), 0o700|fs.FileMode(random.IntN(0o100)))
	case choice == 6 && isPlain:
		_ = os.Link(r.announce(name), r.announce(other))
	case choice == 7:
		_ = syscall.Mkfifo(r.announce(name), 0o600)
	case choice == 8 && r.recorder.BeforeMove(r.path(name), r.path(other)) == nil:
		_ = syscall.Rename(r.path(name), r.path(other))
	}
}

func TestUndoRestoresAfterRandomChanges(t *testing.T) {
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			r := newRun(t, "a/a/a", "a/b", "b/a/b")
			r.must(os.Symlink("a/b", r.path("b/b")))
			r.must(syscall.Mkfifo(r.path("a/a/b"), 0o640))
			before := r.picture()
			r.begin()
			if seed%5 == 0 {
				r.must(r.recorder.SaveAll())
			}
			for range 60 {
				r.scramble(random)
			}
			r.must(r.recorder.Finish())
			last, changes := r.last()
			conflicts, err := last.Conflicts(changes)
			last.Close()
			if err != nil || len(conflicts) > 0 {
				t.Fatalf("conflicts %q, %v", conflicts, err)
			}
			r.undo()
			r.wantPicture(before)
		})
	}
}

func TestSaveAllFindsUnannouncedChanges(t *testing.T) {
	r := newRun(t, "kept", "edited", "dir/deleted")
	before := r.picture()
	r.begin()
	r.must(r.recorder.SaveAll())
	r.put("edited", "new")
	r.put("new/file", "new")
	r.must(os.RemoveAll(r.path("dir")))
	r.must(r.recorder.Finish())
	r.undo()
	r.wantPicture(before)
}

func TestOnlyWhatChangesIsSaved(t *testing.T) {
	r := newRun(t, "dir/edited", "dir/other")
	r.begin()
	r.announce("dir")
	r.announce(".")
	r.write("dir/edited", "1")
	r.write("dir/edited", "2")
	r.must(r.recorder.Finish())
	saved, err := os.ReadFile(filepath.Join(r.recorder.dir, contentFile))
	if err != nil || string(saved) != "original dir/edited\n" {
		t.Errorf("saved %q, %v", saved, err)
	}
}

func TestLaterWorkIsAConflictAndLaterFilesSurvive(t *testing.T) {
	r := newRun(t, "edited", "untouched")
	r.begin()
	r.write("edited", "by the run")
	r.must(os.Mkdir(r.announce("made"), 0o755))
	r.must(r.recorder.Finish())
	for _, name := range []string{"edited", "untouched", "made/later"} {
		r.put(name, "by the user")
	}
	last, changes := r.last()
	defer last.Close()
	if got, err := last.Conflicts(changes); err != nil || !slices.Equal(got, []string{"edited", "made/later"}) {
		t.Errorf("conflicts %q, %v", got, err)
	}
	r.must(last.Undo(changes))
	for name, want := range map[string]string{"/edited": "original edited\n", "/untouched": "by the user", "/made/later": "by the user"} {
		if got := r.picture()[name]; !strings.HasSuffix(got, want) {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestUndoWritesThroughNoSymlink(t *testing.T) {
	r, outside := newRun(t, "dir/file"), newRun(t, "file")
	before, outsideBefore := r.picture(), outside.picture()
	r.begin()
	r.must(os.Remove(r.announce("dir/file")))
	r.must(os.Remove(r.announce("dir")))
	r.must(os.Symlink(outside.workspace, r.announce("dir")))
	r.must(r.recorder.Finish())
	r.undo()
	r.wantPicture(before)
	outside.wantPicture(outsideBefore)
}

func TestFileWithTwoNamesIsRestoredUnderBoth(t *testing.T) {
	for _, written := range [][]string{{"a"}, {"a", "b"}} {
		r := newRun(t, "a")
		r.must(os.Link(r.path("a"), r.path("b")))
		before := r.picture()
		r.begin()
		for _, name := range written {
			r.write(name, "through "+name)
		}
		r.must(r.recorder.Finish())
		r.undo()
		r.wantPicture(before)
	}
}

func TestGitStateIsMarkedUnlessTheRunMadeOrDeletedTheRepository(t *testing.T) {
	r := newRun(t, ".git/HEAD", ".git/index", "gone/.git/HEAD")
	r.begin()
	r.write(".git/index", "new")
	r.must(os.Remove(r.announce("gone/.git/HEAD")))
	r.must(os.Mkdir(r.announce("gone/new"), 0o755))
	r.must(os.Mkdir(r.announce("gone/new/.git"), 0o755))
	r.write("gone/new/.git/HEAD", "new")
	r.must(r.recorder.Finish())
	last, changes := r.last()
	defer last.Close()
	for _, c := range changes {
		if c.GitState != (c.Name == ".git/index") {
			t.Errorf("%s: GitState is %v", c.Name, c.GitState)
		}
	}
	if len(changes) != 5 {
		t.Errorf("%d changes, want 5", len(changes))
	}
}

func TestLifeCycle(t *testing.T) {
	r := newRun(t, "file")
	if _, err := Last(r.data, "project", r.workspace); !errors.Is(err, ErrNone) {
		t.Errorf("before any run: %v", err)
	}
	r.begin()
	r.write("file", "first")
	if _, err := Last(r.data, "project", r.workspace); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("during a run: %v", err)
	}
	_, err := r.recorder.journal.WriteString(`{"name":"cut sh`)
	r.must(err)
	r.recorder.release() // as a kill would
	last, changes := r.last()
	if last.Close(); last.Finished || len(changes) != 1 {
		t.Errorf("after a kill: finished %v with %d changes", last.Finished, len(changes))
	}
	r.begin()
	r.write("file", "second")
	r.must(r.recorder.Finish())
	r.begin()
	r.recorder.Discard()
	if kept, _ := os.ReadDir(projectDir(r.data, "project")); len(kept) != 1 {
		t.Errorf("%d snapshots are kept", len(kept))
	}
	r.undo()
	if got := r.picture()["/file"]; !strings.HasSuffix(got, " first") {
		t.Errorf("undo left %q", got)
	}
}

func TestDamagedSnapshotUndoesNothing(t *testing.T) {
	r := newRun(t, "file")
	r.begin()
	r.write("added", "new")
	r.write("file", "new")
	r.must(r.recorder.Finish())
	after := r.picture()
	r.must(os.Truncate(filepath.Join(r.recorder.dir, contentFile), 3))
	last, changes := r.last()
	defer last.Close()
	if err := last.Undo(changes); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
	r.wantPicture(after)
}

func TestPatch(t *testing.T) {
	r := newRun(t, "binary", "text")
	r.begin()
	r.write("binary", "\x00")
	r.write("text", "new\n")
	r.must(r.recorder.Finish())
	last, changes := r.last()
	defer last.Close()
	for i, want := range []string{"Binary file binary differs\n", "--- a/text\n+++ b/text\n@@ -1,1 +1,1 @@\n-original text\n+new\n"} {
		if patch, err := last.Patch(changes[i]); err != nil || !strings.HasSuffix(string(patch), want) {
			t.Errorf("got %q, %v; want %q", patch, err, want)
		}
	}
}
