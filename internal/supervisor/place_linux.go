package supervisor

import (
	"errors"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// A pathArg is a path in the caller's memory and the folder it is relative to.
type pathArg struct {
	dirFD   int
	address uint64
}

// at is the pair of arguments that starts at n.
func (c *call) at(n int) pathArg { return pathArg{c.int(n), c.args[n+1]} }

// path is argument n, relative to the current folder.
func (c *call) path(n int) pathArg { return pathArg{unix.AT_FDCWD, c.args[n]} }

// A place is where a path led: a name in a folder that we hold open, or, when
// name is empty, a file that we hold open.
type place struct {
	fd int
	// name keeps a trailing slash, which changes what the kernel answers.
	name string
	// path is absolute and free of symlinks, unless the file is a pipe or the like.
	path string
	stat unix.Stat_t
	// missing is why stat is empty.
	missing error
}

func (p *place) close() { closeFD(p.fd) }

func (p *place) inspect() {
	p.missing = unix.Fstatat(p.fd, strings.TrimSuffix(p.name, "/"), &p.stat, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
}

func (p *place) is(fileType uint32) bool {
	return p.missing == nil && p.stat.Mode&unix.S_IFMT == fileType
}

func (p *place) links() uint64 { return uint64(p.stat.Nlink) } //nolint:unconvert // It is narrower on arm64.

// anonymous reports whether the file is part of no file system's tree.
func (p *place) anonymous() bool {
	return !strings.HasPrefix(p.path, "/") || p.name == "" && p.stat.Nlink == 0 && strings.HasPrefix(p.path, "/memfd:")
}

// free returns nil if the name can be made.
func (p *place) free() error {
	switch {
	case p.missing == nil:
		return unix.EEXIST
	case errors.Is(p.missing, unix.ENOENT):
		return nil
	}
	return p.missing
}

// found returns nil if the place holds a file that fits the way it was named.
func (p *place) found() error {
	if p.missing == nil && strings.HasSuffix(p.name, "/") && !p.is(unix.S_IFDIR) {
		return unix.ENOTDIR
	}
	return p.missing
}

// lookup says how to treat the last component of a path.
type lookup uint8

const (
	// theName is for calls that make, move or remove a name.
	theName lookup = iota
	// theLink stops at a final symlink, unless a slash follows it.
	theLink
	theTarget
	// theFile is like theTarget, but gives up at a trailing slash, as O_CREAT does.
	theFile
)

func (l lookup) follows(name string) bool {
	if strings.HasSuffix(name, "/") {
		return l == theTarget || l == theLink
	}
	return l == theTarget || l == theFile
}

func (s *Supervisor) locateArg(c *call, arg pathArg, last lookup) (*place, error) {
	text, err := c.readString(arg.address)
	if err != nil {
		return nil, err
	}
	return s.locate(c, arg.dirFD, text, last)
}

// locate resolves a path as the kernel would for the caller.
func (s *Supervisor) locate(c *call, dirFD int, text string, last lookup) (*place, error) {
	if text == "" {
		return nil, unix.ENOENT
	}
	if p := s.locatePlain(c, dirFD, text); p != nil {
		if !p.is(unix.S_IFLNK) || !last.follows(p.name) {
			return p.inSearchableFolder()
		}
		p.close()
	}
	w := walker{Supervisor: s, call: c, root: s.view.runRoot}
	return w.walk(dirFD, text, last)
}

// locatePlain serves the usual path, with no symlink or "..", in a few calls.
// It returns nil for anything else, failures included.
func (s *Supervisor) locatePlain(c *call, dirFD int, text string) *place {
	dir, name := splitLast(text)
	if strings.Contains(text, "..") || strings.TrimSuffix(name, "/") == "." {
		return nil
	}
	if text[0] != '/' {
		base, err := s.view.readlink(s.view.hostProc, c.descriptorPath(dirFD))
		if err != nil || base[0] != '/' || strings.HasSuffix(base, deletedSuffix) {
			return nil
		}
		dir = base + "/" + dir
	}
	dir = path.Clean(dir)
	p := &place{name: name, path: path.Join(dir, name)}
	var err error
	if p.fd, err = openExactly(s.rootFor(p.path), "."+dir, pathOnly|unix.O_DIRECTORY, 0); err != nil {
		return nil
	}
	p.inspect()
	return p
}

// inSearchableFolder fails as early as the kernel does, which matters where a
// call takes two paths.
func (p *place) inSearchableFolder() (*place, error) {
	if errors.Is(p.missing, unix.EACCES) || errors.Is(p.missing, unix.ENOTDIR) {
		p.close()
		return nil, p.missing
	}
	return p, nil
}

// splitLast splits off the last component, with at most one trailing slash.
func splitLast(text string) (dir, name string) {
	trimmed := strings.TrimRight(text, "/")
	if trimmed == "" {
		return "/", "."
	}
	cut := strings.LastIndexByte(trimmed, '/') + 1
	return text[:cut], text[cut:min(len(trimmed)+1, len(text))]
}

// locateDescriptor finds the file behind one of the caller's descriptors.
func (s *Supervisor) locateDescriptor(c *call, fd int) (*place, error) {
	ours, err := s.openTheirs(c, fd)
	if err != nil {
		return nil, err
	}
	return s.placeOf(ours)
}

func (s *Supervisor) openTheirs(c *call, fd int) (int, error) {
	ours, err := unix.Openat(s.view.hostProc, c.descriptorPath(fd), pathOnly, 0)
	if errors.Is(err, unix.ENOENT) {
		return -1, unix.EBADF
	}
	return ours, err
}

// placeOf takes over fd.
func (s *Supervisor) placeOf(fd int) (*place, error) {
	p := &place{fd: fd}
	var err error
	if p.path, err = s.view.pathOf(fd); err != nil {
		p.close()
		return nil, err
	}
	p.inspect()
	return p, nil
}

// hold turns a name into the file itself, so that a later call can't be led elsewhere.
func (p *place) hold() error {
	if err := p.found(); err != nil || p.name == "" {
		return err
	}
	fd, err := openExactly(p.fd, p.name, pathOnly|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	p.close()
	p.fd, p.name = fd, ""
	return nil
}
