package listing

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

var buffers = sync.Pool{New: func() any { return new([8 << 10]byte) }}

// Each lists the folder at a path.
func Each(path string, visit Visitor) error {
	dir, err := retry(func() (int, error) { return unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0) })
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return EachIn(dir, visit)
}

// EachIn lists a folder that is open.
func EachIn(dir int, visit Visitor) error {
	const (
		lengthOffset = unsafe.Offsetof(unix.Dirent{}.Reclen)
		typeOffset   = unsafe.Offsetof(unix.Dirent{}.Type)
		nameOffset   = unsafe.Offsetof(unix.Dirent{}.Name)
	)
	buffer := buffers.Get().(*[8 << 10]byte)
	defer buffers.Put(buffer)
	for {
		size, err := retry(func() (int, error) { return unix.Getdents(dir, buffer[:]) })
		if err != nil || size == 0 {
			return err
		}
		for entries := buffer[:size]; len(entries) > 0; entries = entries[binary.NativeEndian.Uint16(entries[lengthOffset:]):] {
			name := entries[nameOffset:]
			name = name[:bytes.IndexByte(name, 0)]
			if string(name) != "." && string(name) != ".." && !visit(name, kindOf(dir, name, entries[typeOffset])) {
				return nil
			}
		}
	}
}

func kindOf(dir int, name []byte, listed byte) fs.FileMode {
	if listed == unix.DT_UNKNOWN { // Some file systems don't say.
		var stat unix.Stat_t
		if unix.Fstatat(dir, string(name), &stat, unix.AT_SYMLINK_NOFOLLOW) == nil {
			listed = byte(stat.Mode & unix.S_IFMT >> 12)
		}
	}
	switch listed {
	case unix.DT_REG:
		return 0
	case unix.DT_DIR:
		return fs.ModeDir
	case unix.DT_LNK:
		return fs.ModeSymlink
	}
	return fs.ModeIrregular
}

// retry is for network file systems, which a signal can interrupt.
func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
