//go:build unix

package protect

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/internal/fileid"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

// A world is a throwaway home, temp folder and workspace. It makes changes as
// the supervisor does: through its judge, or freely while it has none.
type world struct {
	tb        testing.TB
	root      string
	workspace string
	judge     *Judge
	notices   []string
}

// A step is one action of a command. Its paths are relative to the workspace,
// beside which lie ../home and ../tmp.
type step func(*world) error

type refusalError struct{ *sandbox.Denial }

func (e refusalError) Error() string { return e.Target + ": " + e.Rule + "; " + e.Fix }

func (w *world) Denied(sandbox.Denial) {}
func (w *world) Notice(message string) { w.notices = append(w.notices, message) }

func newWorld(tb testing.TB, before ...step) *world {
	tb.Helper()
	// The workspace lies in a temp folder, the harder case, whatever TMPDIR says.
	root, err := os.MkdirTemp(resolved("/tmp"), "judge")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = os.RemoveAll(root) })
	w := &world{tb: tb, root: root, workspace: root + "/work"}
	w.must(mkdir("."), mkdir("../home"), mkdir("../tmp"))
	w.must(before...)
	return w
}

func (w *world) policy(files profiles.Filesystem) *profiles.Policy {
	w.tb.Helper()
	policy, err := profiles.Load(profiles.Options{
		Dir: w.workspace, Workspace: w.workspace, ManagedFile: w.root + "/managed/settings.json",
		Environ: []string{"HOME=" + w.root + "/home", "TMPDIR=" + w.root + "/tmp"},
		Flags:   profiles.Settings{Sandbox: profiles.Sandbox{Filesystem: files}},
	})
	if err != nil {
		w.tb.Fatal(err)
	}
	return policy
}

// confine starts a run.
func (w *world) confine(files profiles.Filesystem) *world {
	w.tb.Helper()
	w.judge = New(w.policy(files), w)
	return w
}

func (w *world) must(steps ...step) {
	w.tb.Helper()
	for i, step := range steps {
		if err := step(w); err != nil {
			w.tb.Fatalf("step %d (confined: %v): %v", i+1, w.judge != nil, err)
		}
	}
}

func (w *world) read(name string) string {
	w.tb.Helper()
	content, err := os.ReadFile(w.name(name))
	if err != nil {
		w.tb.Fatal(err)
	}
	return string(content)
}

// name resolves all of a path but its last component, and target that too.
func (w *world) name(path string) string {
	path = filepath.Join(w.workspace, path)
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}

func (w *world) target(path string) string { return resolved(w.name(path)) }

func resolved(path string) string {
	if found, err := filepath.EvalSymlinks(path); err == nil {
		return found
	}
	dir := resolved(filepath.Dir(path))
	if link, err := os.Readlink(path); err == nil {
		return resolved(filepath.Join(dir, link))
	}
	return filepath.Join(dir, filepath.Base(path))
}

func (w *world) apply(c Change, perform func(Ruling) error) error {
	if w.judge == nil {
		return perform(Ruling{})
	}
	ruling := w.judge.Judge(c)
	if ruling.Denial != nil {
		return refusalError{ruling.Denial}
	}
	err := perform(ruling)
	if err == nil {
		w.judge.Done(c)
	}
	return err
}

func steps(all ...step) step {
	return func(w *world) error {
		for _, step := range all {
			if err := step(w); err != nil {
				return err
			}
		}
		return nil
	}
}

// mkdir makes the missing parents too, as save does.
func mkdir(name string) step {
	return func(w *world) error {
		path := w.target(name)
		if _, err := os.Stat(path); err == nil {
			return nil
		}
		parent, _ := filepath.Rel(w.workspace, filepath.Dir(path))
		if err := mkdir(parent)(w); err != nil {
			return err
		}
		return w.apply(Change{Op: Mkdir, Path: path, IsDir: true}, func(Ruling) error { return os.Mkdir(path, 0o755) })
	}
}

func save(name, content string) step {
	return steps(mkdir(filepath.Dir(name)), func(w *world) error {
		c := Change{Op: Create, Path: w.target(name)}
		if info, err := os.Lstat(c.Path); err == nil {
			c.Op, c.Links = Modify, fileid.Links(info)
		}
		return w.apply(c, func(ruling Ruling) error {
			if ruling.Stage {
				if denial := w.judge.Land(c.Path, []byte(content)); denial != nil {
					return refusalError{denial}
				}
			}
			return os.WriteFile(c.Path, []byte(content), 0o644)
		})
	})
}

func chmod(name string, mode fs.FileMode) step {
	return func(w *world) error {
		path := w.target(name)
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		c := Change{Op: Metadata, Path: path, IsDir: info.IsDir(), Links: fileid.Links(info), Chmod: true, Mode: mode}
		return w.apply(c, func(Ruling) error { return os.Chmod(path, mode) })
	}
}

// remove is rm -r.
func remove(name string) step {
	return func(w *world) error {
		path := w.name(name)
		if isFolder(path) {
			entries, _ := os.ReadDir(path)
			for _, entry := range entries {
				if err := remove(name + "/" + entry.Name())(w); err != nil {
					return err
				}
			}
		}
		return w.apply(Change{Op: Remove, Path: path, IsDir: isFolder(path)}, func(Ruling) error { return os.Remove(path) })
	}
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func rename(from, to string) step {
	return func(w *world) error {
		c := Change{Op: Rename, From: w.name(from), Path: w.name(to), IsDir: isFolder(w.name(from))}
		return w.apply(c, func(ruling Ruling) error {
			if ruling.Install != nil {
				return errors.Join(os.Remove(c.From), os.WriteFile(c.Path, ruling.Install, 0o644))
			}
			return os.Rename(c.From, c.Path)
		})
	}
}

func symlink(target, name string) step {
	return steps(mkdir(filepath.Dir(name)), func(w *world) error {
		c := Change{Op: Symlink, Path: w.name(name), Target: target}
		return w.apply(c, func(Ruling) error { return os.Symlink(target, c.Path) })
	})
}

func hardLink(from, to string) step {
	return func(w *world) error {
		c := Change{Op: Link, From: w.name(from), Path: w.name(to)}
		return w.apply(c, func(Ruling) error { return os.Link(c.From, c.Path) })
	}
}

// A scenario is a run that is allowed, or whose last step is refused.
type scenario struct {
	name   string
	files  profiles.Filesystem
	before []step
	run    []step
	// refused is part of the refusal's text.
	refused string
}

func do(all ...step) []step { return all }

func play(t *testing.T, common step, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			before := slices.Concat(do(common), s.before)
			if s.refused == "" {
				newWorld(t, before...).confine(s.files).must(s.run...)
				return
			}
			newWorld(t, before...).must(s.run...)
			w := newWorld(t, before...).confine(s.files)
			last := len(s.run) - 1
			w.must(s.run[:last]...)
			var refusal refusalError
			if err := s.run[last](w); !errors.As(err, &refusal) || !strings.Contains(err.Error(), s.refused) {
				t.Fatalf("got %v, want a refusal with %q", err, s.refused)
			}
		})
	}
}
