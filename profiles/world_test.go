package profiles

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A world is a fake machine: a home, a workspace, a temporary folder and a
// managed settings file, all below one root.
type world struct {
	t       testing.TB
	root    string
	options Options
}

func newWorld(t testing.TB) *world {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t: t, root: root}
	w.mkdir("home", "work/.git", "tmp", "outside", "spare")
	w.options = Options{Dir: w.path("work"), ManagedFile: w.path(managedAt), Environ: []string{"HOME=" + w.path("home")}}
	return w
}

// Where each layer's file lies in a world.
const (
	managedAt = "etc/settings.json"
	namedAt   = "outside/named.json"
	userAt    = "home/.config/jail/settings.json"
	projectAt = "work/.jail/settings.json"
)

func (w *world) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.root, name)
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) mkdir(names ...string) {
	for _, name := range names {
		w.must(os.MkdirAll(w.path(name), 0o700))
	}
}

// write makes a file, in which ROOT stands for the world's root.
func (w *world) write(name, content string) {
	w.mkdir(filepath.Dir(name))
	w.must(os.WriteFile(w.path(name), []byte(strings.ReplaceAll(content, "ROOT", w.root)), 0o600))
	if name == namedAt {
		w.options.SettingsFile = w.path(name)
	}
}

func (w *world) writeSettings(name string, settings Settings) {
	w.write(name, string(mustJSON(w.t, settings)))
}

func (w *world) link(name, target string) {
	w.mkdir(filepath.Dir(name))
	w.must(os.Symlink(w.path(target), w.path(name)))
}

func (w *world) setenv(name, value string) {
	w.options.Environ = append(w.options.Environ, name+"="+value)
}

func (w *world) tryLoad() (*Policy, error) {
	return load(w.options, system{w.path("etc/passwd"), []string{w.path("tmp")}, []string{w.path("spare")}})
}

func (w *world) load() *Policy {
	w.t.Helper()
	policy, err := w.tryLoad()
	w.must(err)
	return policy
}

// access is what a command may do with a path.
type access string

const (
	none      access = "none"
	readOnly  access = "read-only"
	readWrite access = "read-write"
)

func accessTo(p *Policy, path string) access {
	switch read, write := p.Read(path).Allowed, p.Write(path).Allowed; {
	case read && write:
		return readWrite
	case read:
		return readOnly
	case write:
		return "write-only"
	}
	return none
}

func (w *world) wantAccess(p *Policy, want map[string]access) {
	w.t.Helper()
	for name, wanted := range want {
		path := p.Resolve(w.path(name))
		if got := accessTo(p, path); got != wanted {
			w.t.Errorf("%s is %s, want %s (read: %s; write: %s)", name, got, wanted, p.Read(path).Rule, p.Write(path).Rule)
		}
	}
}

func wantText(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q lacks %q", got, part)
		}
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error, want one with %q", parts)
		return
	}
	wantText(t, err.Error(), parts...)
}

func warningsOf(p *Policy) string { return strings.Join(p.Warnings(), "\n") }

func mustJSON[T any](t testing.TB, value T) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return text
}
