// Package statefile keeps the private files that concurrent jail processes
// share with no daemon. Folders are made 0700 and files 0600.
//
// Nothing here calls fsync: state survives a kill, but not always a power cut.
package statefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	dirMode  = 0o700
	fileMode = 0o600
)

// MkdirAll makes a private folder and its missing parents.
func MkdirAll(dir string) error { return os.MkdirAll(dir, dirMode) }

// Open opens a private file for reading and writing, making it and its folder
// if need be. It does not follow a symlink at path.
func Open(path string) (*os.File, error) {
	return inFolder(filepath.Dir(path), func() (*os.File, error) { return openOrCreate(path) })
}

// Write replaces the file at path in one step: a reader, or a kill, finds the
// old content or the new. It makes the folder if need be.
func Write(path string, content []byte) error {
	dir := filepath.Dir(path)
	temp, err := inFolder(dir, func() (*os.File, error) {
		return os.CreateTemp(dir, "."+filepath.Base(path)+".*.tmp")
	})
	if err != nil {
		return err
	}
	_, err = temp.Write(content)
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}

// inFolder tries open first, because the folder nearly always exists.
func inFolder(dir string, open func() (*os.File, error)) (*os.File, error) {
	file, err := open()
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := MkdirAll(dir); err != nil {
		return nil, err
	}
	return open()
}
