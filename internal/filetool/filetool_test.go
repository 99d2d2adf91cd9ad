//go:build unix

package filetool

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/profiles"
)

const secret = "fake private key"

type world struct {
	Files
	t               *testing.T
	home, workspace string
}

func newWorld(t *testing.T, flags profiles.Settings) *world {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	w := &world{t: t, home: home, workspace: filepath.Join(home, "project")}
	w.must(err)
	w.put("../.ssh/key", secret)
	w.put("../notes", "notes")
	w.put(".git/config", "[core]\n")
	w.put(".git/HEAD", "ref: refs/heads/main\n")
	w.put(".git/hooks/pre-push", "hook")
	w.put(".mcp.json", "{}")
	w.Policy, err = profiles.Load(profiles.Options{
		Dir: w.workspace, Environ: []string{"HOME=" + home}, ManagedFile: filepath.Join(home, "none"), Flags: flags,
	})
	w.must(err)
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.workspace, name) }

func (w *world) put(name, content string) {
	w.t.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.must(os.WriteFile(w.path(name), []byte(content), 0o644))
}

func (w *world) want(name, content string) {
	w.t.Helper()
	if got, err := os.ReadFile(w.path(name)); err != nil || string(got) != content {
		w.t.Errorf("%s holds %q (%v), want %q", name, got, err, content)
	}
}

func (w *world) wantMissing(name string) {
	w.t.Helper()
	if _, err := os.Lstat(w.path(name)); !errors.Is(err, fs.ErrNotExist) {
		w.t.Errorf("%s: got %v, want it missing", name, err)
	}
}

func (w *world) wantRefusal(what string, err error) {
	w.t.Helper()
	if _, refused := errors.AsType[*RefusedError](err); !refused {
		w.t.Errorf("%s: got %v, want a refusal", what, err)
	}
}

func TestOrdinaryUse(t *testing.T) {
	w := newWorld(t, profiles.Settings{})
	w.must(w.Write("a/b c/é.txt", []byte("a long first text")))
	w.must(os.Chmod(w.path("a/b c/é.txt"), 0o750))
	w.must(os.Symlink("a/b c", w.path("link")))
	w.must(w.Write("link/é.txt", []byte("short")))
	w.want("a/b c/é.txt", "short")
	if info, _ := os.Stat(w.path("a/b c/é.txt")); info.Mode() != 0o750 {
		t.Errorf("the mode became %v", info.Mode())
	}
	if part, size, err := w.Read("~/project/link/é.txt", 1, 3); err != nil || string(part) != "hor" || size != 5 {
		t.Errorf("Read gave %q, %d, %v", part, size, err)
	}
	if entries, more, err := w.List(".", 10); err != nil || more || len(entries) != 4 || entries[3].Type() != fs.ModeSymlink {
		t.Errorf("List gave %v, %v, %v", entries, more, err)
	}
	if entries, more, err := w.List(".", 2); err != nil || !more || len(entries) != 2 {
		t.Errorf("a short List gave %v, %v, %v", entries, more, err)
	}
	if err := w.Delete("a/b c"); !errors.Is(err, unix.ENOTEMPTY) {
		t.Errorf("deleting a full folder gave %v", err)
	}
	w.must(w.Delete("link"))
	w.want("a/b c/é.txt", "short")
	w.must(w.Delete("a/b c/é.txt"))
	w.must(w.Delete("a/b c/"))
	w.wantMissing("a/b c")
}

func TestRefusedReads(t *testing.T) {
	var flags profiles.Settings
	flags.Sandbox.Filesystem.DenyRead = []string{"**/.env"}
	w := newWorld(t, flags)
	w.put("deep/.env", secret)
	w.must(os.Symlink("../.ssh", w.path("keys")))
	w.must(os.Symlink("deep/.env", w.path("innocent")))
	for _, path := range []string{"../.ssh/key", "keys/key", "deep/../keys/./key", "deep/.env", "innocent"} {
		w.want(path, secret)
		_, _, err := w.Read(path, 0, 100)
		w.wantRefusal(path, err)
	}
	_, _, err := w.List("keys", 10)
	w.wantRefusal("listing", err)
}

func TestRefusedChanges(t *testing.T) {
	w := newWorld(t, profiles.Settings{})
	w.must(os.Symlink(".git/hooks", w.path("hooks")))
	w.must(os.Symlink("../.bashrc", w.path("dangling")))
	w.must(os.Link(w.path(".git/hooks/pre-push"), w.path("twin")))
	w.put("bare/HEAD", "ref: refs/heads/main\n")
	w.put("bare/objects/x", "")
	w.put("bare/refs/x", "")
	for _, path := range []string{
		"../notes", "../new/folder/file", ".git/hooks/pre-commit", "hooks/pre-commit", "dangling", "twin", ".git/config",
		".mcp.json", ".vscode/tasks.json", "new/.git/hooks/pre-commit", "new/.git/config", "bare/config", "bare/hooks/update",
	} {
		w.wantRefusal(path, w.Write(path, []byte("[core]\n\tpager = planted\n")))
	}
	for _, path := range []string{"../notes", ".mcp.json", "../.ssh/key", "../.ssh/missing", "hooks/pre-push", ".", "~"} {
		w.wantRefusal("deleting "+path, w.Delete(path))
	}
	for _, path := range []string{"../new", "../.bashrc", ".git/hooks/pre-commit", ".vscode", "new", "bare/config"} {
		w.wantMissing(path)
	}
	w.want("../notes", "notes")
	w.want(".git/hooks/pre-push", "hook")
	w.want(".git/config", "[core]\n")
}

func TestOnlyRegularFiles(t *testing.T) {
	w := newWorld(t, profiles.Settings{})
	w.must(unix.Mkfifo(w.path("fifo"), 0o600))
	w.must(os.Symlink("loop", w.path("loop")))
	for _, path := range []string{"fifo", "loop", ".", "/dev/zero", "/dev/stdin", "/dev/fd/0", "/proc/self/environ", "/proc/self/mem", "/proc/1/cmdline"} {
		if content, _, err := w.Read(path, 0, 10); err == nil {
			t.Errorf("read %q from %s", content, path)
		}
	}
	for _, path := range []string{"fifo", "loop", ".", "/dev/stdout", "/dev/fd/1", "/proc/self/comm"} {
		if err := w.Write(path, []byte("x")); err == nil {
			t.Errorf("wrote to %s", path)
		}
	}
}

func TestPrivateTmpHidesTheHosts(t *testing.T) {
	dir, err := os.MkdirTemp("/tmp", "filetool") //nolint:usetesting // It must be /tmp itself.
	open := newWorld(t, profiles.Settings{})
	open.must(err)
	defer os.RemoveAll(dir)
	open.must(open.Write(dir+"/file", nil))

	var flags profiles.Settings
	flags.Sandbox.Filesystem.PrivateTmp = new(true)
	private := newWorld(t, flags)
	private.must(private.Write("file", nil))
	if err := private.Write(dir+"/file", nil); !errors.Is(err, errPrivateTmp) {
		t.Errorf("got %v", err)
	}
}

// The window between judging a path and opening it, held open.
func TestALinkThatAppearsIsNotFollowed(t *testing.T) {
	w := newWorld(t, profiles.Settings{})
	w.must(os.Symlink("../.ssh", w.path("folder")))
	w.must(os.Symlink("../.ssh/key", w.path("file")))
	if _, err := openFolder(w.path("folder")); !errors.Is(err, errChanged) {
		t.Errorf("a folder: got %v", err)
	}
	dir, err := openFolder(w.workspace)
	w.must(err)
	defer dir.close()
	for _, how := range []access{toRead, toModify, toCreate} {
		if _, _, err := dir.openRegular("file", how); err == nil {
			t.Errorf("access %#x followed the link", how)
		}
	}
}

func TestRacingSymlinks(t *testing.T) {
	w := newWorld(t, profiles.Settings{})
	w.put("real/key", "harmless")
	w.must(os.Symlink("../.ssh", w.path("link")))
	var stop atomic.Bool
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for !stop.Load() {
			for _, name := range []string{"real", "link"} {
				_ = os.Rename(w.path(name), w.path("swapped"))
				_ = os.Rename(w.path("swapped"), w.path(name))
			}
		}
	}()
	for range 2000 {
		if content, _, _ := w.Read("swapped/key", 0, 100); strings.Contains(string(content), secret) {
			t.Error("the secret was read")
			break
		}
	}
	for range 500 {
		_ = w.Write("swapped/key", []byte("harmless"))
	}
	stop.Store(true)
	<-stopped
	w.want("../.ssh/key", secret)
}
