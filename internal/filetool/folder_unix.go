//go:build unix

package filetool

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// A folder is a descriptor, so what it stands for can't be swapped by name.
type folder int

type access int

const (
	toRead   access = unix.O_RDONLY
	toModify access = unix.O_WRONLY
	toCreate access = unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL
)

func openFolder(path string) (folder, error) {
	dir, err := folder(unix.AT_FDCWD).enter("/")
	for name := range strings.SplitSeq(path, "/") {
		if err == nil && name != "" {
			parent := dir
			dir, err = parent.enter(name)
			parent.close()
		}
	}
	return dir, err
}

func (d folder) enter(name string) (folder, error) {
	fd, err := d.open(name, searchOnly|unix.O_DIRECTORY)
	return folder(fd), err
}

func (d folder) open(name string, flags int) (int, error) {
	fd, err := unix.Openat(int(d), name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o666)
	switch {
	case errors.Is(err, unix.ELOOP), errors.Is(err, unix.ENOTDIR) && d.kind(name) == unix.S_IFLNK:
		return -1, errChanged
	case err != nil:
		return -1, err
	}
	if err := checkOpened(fd, name); err != nil {
		_ = unix.Close(fd)
		return -1, err
	}
	return fd, nil
}

func (d folder) close() { _ = unix.Close(int(d)) }

// kind gives the S_IFMT bits of a name, or 0.
func (d folder) kind(name string) uint32 {
	var stat unix.Stat_t
	_ = unix.Fstatat(int(d), name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	return uint32(stat.Mode) & unix.S_IFMT //nolint:unconvert // The type differs between systems.
}

func (d folder) isFolder(name string) (bool, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(int(d), name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	return stat.Mode&unix.S_IFMT == unix.S_IFDIR, err
}

func (d folder) openRegular(name string, how access) (*os.File, fs.FileInfo, error) {
	// Merely opening a device or a FIFO has effects, so look first.
	switch d.kind(name) {
	case 0, unix.S_IFREG, unix.S_IFLNK:
	case unix.S_IFDIR:
		return nil, nil, errIsFolder
	default:
		return nil, nil, errNotRegular
	}
	fd, err := d.open(name, int(how)|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, nil, err
	}
	file := os.NewFile(uintptr(fd), name)
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errNotRegular
	}
	if err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

func (d folder) entries(limit int) ([]fs.DirEntry, error) {
	fd, err := d.open(".", unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), ".")
	defer file.Close()
	return file.ReadDir(limit)
}

func (d folder) mkdir(name string) error { return unix.Mkdirat(int(d), name, 0o777) }

func (d folder) remove(name string, isFolder bool) error {
	if isFolder {
		return unix.Unlinkat(int(d), name, unix.AT_REMOVEDIR)
	}
	return unix.Unlinkat(int(d), name, 0)
}
