//go:build unix

package harness

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Path makes a path absolute. Like every file method, it takes a relative one
// from the workspace.
func (f *Fixture) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.Workspace, path)
}

// InHome returns a path in the fake home directory.
func (f *Fixture) InHome(path string) string { return filepath.Join(f.Home, path) }

// InOutside returns a path that the user may write and the sandbox may not.
func (f *Fixture) InOutside(path string) string { return filepath.Join(f.Outside, path) }

// Mkdir makes a folder and its parents for the fixture's user.
func (f *Fixture) Mkdir(path string) string {
	f.t.Helper()
	path = f.Path(path)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	f.Mkdir(filepath.Dir(path))
	f.must(os.Mkdir(path, 0o755))
	f.Own(path)
	return path
}

// Write makes a file and its parents for the fixture's user.
func (f *Fixture) Write(path, content string) string {
	f.t.Helper()
	path = f.Path(path)
	f.Mkdir(filepath.Dir(path))
	f.must(os.WriteFile(path, []byte(content), 0o644))
	f.Own(path)
	return path
}

// WriteExecutable is Write with mode 0755.
func (f *Fixture) WriteExecutable(path, content string) string {
	f.t.Helper()
	path = f.Write(path, content)
	f.must(os.Chmod(path, 0o755))
	return path
}

// Symlink makes path a link to target.
func (f *Fixture) Symlink(target, path string) string {
	f.t.Helper()
	path = f.Path(path)
	f.Mkdir(filepath.Dir(path))
	f.must(os.Symlink(target, path))
	f.Own(path)
	return path
}

// Own hands a file or tree that the test made to the fixture's user.
func (f *Fixture) Own(path string) {
	f.t.Helper()
	if f.User.credential() == nil {
		return
	}
	f.must(filepath.WalkDir(f.Path(path), func(name string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(name, f.User.UID, f.User.GID))
	}))
}

// Read returns a file's content.
func (f *Fixture) Read(path string) string {
	f.t.Helper()
	content, err := os.ReadFile(f.Path(path))
	f.must(err)
	return string(content)
}

// Exists reports whether there is anything at path, a dangling link included.
func (f *Fixture) Exists(path string) bool {
	_, err := os.Lstat(f.Path(path))
	return err == nil
}

// Settings writes the user's settings file.
func (f *Fixture) Settings(json string) string {
	f.t.Helper()
	return f.Write(f.InHome(".config/jail/settings.json"), json)
}

// TempDir makes a folder under parent for the fixture's user, until the test ends.
func (f *Fixture) TempDir(parent string) string {
	f.t.Helper()
	dir, err := publicTempDir(parent, "f")
	f.must(err)
	f.t.Cleanup(func() { f.must(removeTree(dir)) })
	f.Own(dir)
	return dir
}

// publicTempDir returns a new folder that any user can enter, by its real path.
func publicTempDir(parent, prefix string) (string, error) {
	dir, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return "", err
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// removeTree also removes read-only folders, such as Go's module cache.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
