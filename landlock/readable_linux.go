package landlock

import (
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/linuxrun"
	"github.com/jail-sandbox/jail/internal/listing"
	"github.com/jail-sandbox/jail/internal/subtree"
)

// A boundary is a path where readability changes. Landlock can't take a right
// away below a grant, so a folder that holds a secret is not granted itself:
// each of its other entries is.
type boundary struct {
	// prefix is the path and a slash, so that all below it sorts right after it.
	prefix string
	closes bool
}

// boundaries are sorted by prefix.
type boundaries []boundary

func (p *plan) boundaries() boundaries {
	if p.sorted != nil {
		return p.sorted
	}
	all := make(boundaries, 0, len(p.files.Unreadable)+len(p.files.ReadExceptions)+len(p.files.Writable))
	add := func(path string, closes bool) {
		all = append(all, boundary{strings.TrimSuffix(path, "/") + "/", closes})
	}
	for _, path := range p.files.Unreadable {
		// With no supervisor, mounts hide what lies in a writable tree.
		if !p.inWritableTree(path) {
			add(path, true)
		}
	}
	for _, path := range slices.Concat(p.files.ReadExceptions, p.files.ReadOnlyWithin) {
		// Other people's terminals are in /dev/pts.
		if !slices.ContainsFunc(p.files.Devices, func(device string) bool { return subtree.Within(path, device) }) {
			add(path, false)
		}
	}
	// These may lie in a folder that can be entered but not listed.
	for _, writable := range p.files.Writable {
		add(writable.Path, false)
	}
	slices.SortFunc(all, func(a, b boundary) int { return strings.Compare(a.prefix, b.prefix) })
	p.sorted = all
	return all
}

// within returns those that start with a prefix.
func (b boundaries) within(prefix string) boundaries {
	start, _ := slices.BinarySearchFunc(b, prefix, func(at boundary, prefix string) int { return strings.Compare(at.prefix, prefix) })
	end := start
	for end < len(b) && strings.HasPrefix(b[end].prefix, prefix) {
		end++
	}
	return b[start:end]
}

func (p *plan) grantReadable(grant granter) error {
	w := treeWalker{grant: grant, skipsEtc: p.early != nil}
	w.visit(unix.AT_FDCWD, "", "/", p.boundaries(), len(p.files.ReadOnlyWithin) == 0)
	return w.wait()
}

type treeWalker struct {
	grant    granter
	skipsEtc bool
	helpers  sync.WaitGroup
	failure  atomic.Pointer[error]
}

func (w *treeWalker) wait() error {
	w.helpers.Wait()
	if failure := w.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (w *treeWalker) fail(err error) { w.failure.Store(&err) }

// open returns -1 for what is missing or out of this user's reach.
func (w *treeWalker) open(parent int, name string, flags int) int {
	fd, err := unix.Openat(parent, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if linuxrun.IsShortage(err) {
		w.fail(err)
	}
	return fd
}

func (w *treeWalker) grantWhole(parent int, dir, name string) {
	if fd := w.open(parent, name, unix.O_PATH); fd >= 0 {
		if err := w.grant(fd, dir, name, readFiles); err != nil {
			w.fail(err)
		}
		_ = unix.Close(fd)
	}
}

// visit is given the boundaries of the parent, whose path is dir.
func (w *treeWalker) visit(parent int, dir, name string, around boundaries, readable bool) {
	prefix := dir + strings.TrimSuffix(name, "/") + "/"
	if w.skipsEtc && prefix == etc {
		return
	}
	below, closed := around.within(prefix), false
	for ; len(below) > 0 && below[0].prefix == prefix; below = below[1:] {
		closed = closed || below[0].closes
		readable = !closed
	}
	if readable && !slices.ContainsFunc(below, func(b boundary) bool { return b.closes }) {
		w.grantWhole(parent, dir, name)
		return
	}
	if len(below) == 0 {
		return
	}
	if readable {
		if fd := w.open(parent, name, unix.O_RDONLY|unix.O_DIRECTORY); fd >= 0 {
			w.visitEntries(fd, prefix, below)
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
	for len(below) > 0 {
		entry, _, _ := strings.Cut(below[0].prefix[len(prefix):], "/")
		w.visit(fd, prefix, entry, below, readable)
		below = below[len(below.within(prefix+entry+"/")):]
	}
}

// visitEntries closes dir. A large folder goes to another core.
func (w *treeWalker) visitEntries(dir int, prefix string, below boundaries) {
	const large = 48
	entries := list(dir)
	visitAll := func() {
		defer unix.Close(dir)
		for _, entry := range entries {
			w.visit(dir, prefix, entry, below, true)
		}
	}
	if len(entries) < large {
		visitAll()
	} else {
		w.helpers.Go(visitAll)
	}
}

// grantFile is for a file that stands where a secret's folder would.
func (w *treeWalker) grantFile(parent int, dir, name string) {
	var stat unix.Stat_t
	if unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG {
		w.grantWhole(parent, dir, name)
	}
}

// list leaves out symlinks, since their targets have rules of their own.
func list(dir int) (names []string) {
	// What can't be listed gets no rule, and so stays closed.
	_ = listing.EachIn(dir, func(name []byte, kind fs.FileMode) bool {
		if kind != fs.ModeSymlink {
			names = append(names, string(name))
		}
		return true
	})
	return names
}
