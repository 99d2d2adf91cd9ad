package toolcache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Usage is the size of one entry of a cache folder. What is lent by a symlink
// does not count.
type Usage struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
}

// Measure returns the size of each entry of dir, which may be missing.
func Measure(dir string) ([]Usage, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	usage := make([]Usage, len(entries))
	for i, entry := range entries {
		usage[i].Name = entry.Name()
		_ = filepath.WalkDir(filepath.Join(dir, entry.Name()), func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				if info, err := entry.Info(); err == nil {
					usage[i].Bytes += info.Size()
				}
			}
			return nil // A size is an estimate while commands run.
		})
	}
	return usage, nil
}

// Remove deletes one entry of dir, read-only folders included, as Go's module
// cache has. It follows no symlink.
func Remove(dir, name string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if root.RemoveAll(name) == nil {
		return nil
	}
	_ = fs.WalkDir(root.FS(), name, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700) // RemoveAll reports what is still in the way.
		}
		return nil
	})
	return root.RemoveAll(name)
}
