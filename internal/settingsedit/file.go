package settingsedit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jail-sandbox/jail/internal/jsonc"
	"github.com/jail-sandbox/jail/internal/statefile"
)

// Read returns a file's content, or nil if there is no such file.
func Read(path string) ([]byte, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > jsonc.MaxSize {
		return nil, fmt.Errorf("%s is not a regular file of at most %d MiB", path, jsonc.MaxSize>>20)
	}
	return os.ReadFile(path)
}

// Write replaces a file in one step, through any symlink, and keeps its mode.
func Write(path string, text []byte) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return statefile.Write(path, text)
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Mode()&0o200 == 0 {
		return fmt.Errorf("%s is read-only", path)
	}
	if err := statefile.Write(path, text); err != nil {
		return err
	}
	return os.Chmod(path, info.Mode().Perm())
}
