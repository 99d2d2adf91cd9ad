package landlock

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/mounts"
)

// A branch is a path at or above one where readability changes. Landlock can't
// take a right away below a grant, so a folder that holds a secret is not
// granted itself: each of its other entries is.
type branch struct {
	below map[string]*branch
	// closed and opened say that a rule starts here.
	closed, opened bool
	holdsClosed    bool
}

func (p *plan) readableTree() *branch {
	root := &branch{closed: len(p.files.ReadOnlyWithin) > 0}
	for _, path := range p.files.Unreadable {
		// With no supervisor, mounts hide what lies in a writable tree.
		if !p.inWritableTree(path) {
			root.at(path, true).closed = true
		}
	}
	for _, path := range slices.Concat(p.files.ReadExceptions, p.files.ReadOnlyWithin) {
		// Other people's terminals are in /dev/pts.
		if !slices.ContainsFunc(p.files.Devices, func(device string) bool { return mounts.Within(path, device) }) {
			root.at(path, false).opened = true
		}
	}
	// These may lie in a folder that can be entered but not listed.
	for _, writable := range p.files.Writable {
		root.at(writable.Path, false).opened = true
	}
	return root
}

func (b *branch) at(path string, closes bool) *branch {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" {
			continue
		}
		b.holdsClosed = b.holdsClosed || closes
		next := b.below[name]
		if next == nil {
			if next = new(branch); b.below == nil {
				b.below = map[string]*branch{}
			}
			b.below[name] = next
		}
		b = next
	}
	return b
}

func (b *branch) grant(grant granter) error {
	w := branchWalker{grant: grant, buffer: make([]byte, 16<<10)}
	w.visit(unix.AT_FDCWD, "", "/", b, true)
	return w.failure
}

type branchWalker struct {
	grant   granter
	buffer  []byte
	failure error
}

// open returns -1 for what is missing or out of this user's reach.
func (w *branchWalker) open(parent int, name string, flags int) int {
	fd, err := unix.Openat(parent, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if isShortage(err) {
		w.failure = err
	}
	return fd
}

func (w *branchWalker) grantWhole(parent int, dir, name string) {
	if fd := w.open(parent, name, unix.O_PATH); fd >= 0 {
		if err := w.grant(fd, dir, name, readFiles); err != nil {
			w.failure = err
		}
		_ = unix.Close(fd)
	}
}

func (w *branchWalker) visit(parent int, dir, name string, b *branch, readable bool) {
	readable = (readable || b.opened) && !b.closed
	if readable && !b.holdsClosed {
		w.grantWhole(parent, dir, name)
		return
	}
	if len(b.below) == 0 {
		return
	}
	path := strings.TrimSuffix(dir+name, "/") + "/"
	if readable {
		if fd := w.open(parent, name, unix.O_RDONLY|unix.O_DIRECTORY); fd >= 0 {
			defer unix.Close(fd)
			for _, entry := range w.list(fd) {
				if next := b.below[entry]; next != nil {
					w.visit(fd, path, entry, next, true)
				} else {
					w.grantWhole(fd, path, entry)
				}
			}
			return
		}
	}
	fd := w.open(parent, name, unix.O_PATH|unix.O_DIRECTORY)
	if fd < 0 {
		if readable {
			w.grantFile(parent, dir, name)
		}
		return
	}
	defer unix.Close(fd)
	for entry, next := range b.below {
		w.visit(fd, path, entry, next, readable)
	}
}

// grantFile is for a file that stands where a secret's folder would.
func (w *branchWalker) grantFile(parent int, dir, name string) {
	var stat unix.Stat_t
	if unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG {
		w.grantWhole(parent, dir, name)
	}
}

// list leaves out symlinks, since their targets have rules of their own.
func (w *branchWalker) list(dir int) (names []string) {
	const (
		lengthOffset = unsafe.Offsetof(unix.Dirent{}.Reclen)
		typeOffset   = unsafe.Offsetof(unix.Dirent{}.Type)
		nameOffset   = unsafe.Offsetof(unix.Dirent{}.Name)
	)
	for {
		size, err := unix.Getdents(dir, w.buffer)
		if err != nil || size == 0 {
			return names
		}
		for entries := w.buffer[:size]; len(entries) > 0; entries = entries[binary.NativeEndian.Uint16(entries[lengthOffset:]):] {
			name, _, _ := bytes.Cut(entries[nameOffset:], []byte{0})
			if entries[typeOffset] != unix.DT_LNK && string(name) != "." && string(name) != ".." {
				names = append(names, string(name))
			}
		}
	}
}
