package profiles

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/jail-sandbox/jail/internal/listing"
)

// maxLinks is Linux's limit on the symlinks in one path.
const maxLinks = 40

// A tree holds every path that a policy mentions and the parents of each. It
// asks the file system about a name once, and never below a missing one.
type tree struct {
	root  *node
	nodes map[string]*node
	// marked lists the nodes that carry rules, in the order they got them.
	marked []*node

	spare  []node
	buffer []byte
}

type node struct {
	path   string
	parent *node
	// target is a symlink's text.
	target string
	// missing is also set where the name can't be looked up.
	missing bool
	pinned  bool
	// trusted marks a symlink that no sandboxed command can have made.
	trusted bool
	marks   *marks
	// names holds a listed folder's entries, in lower case.
	names map[string]bool
}

// marks are the rules that start at a node and cover all below it.
type marks struct {
	denyRead, denyWrite *origin
	secret, protected   *origin
	// openRead and openWrite come from settings, and lift secret and protected.
	openRead, openWrite *origin
	writable            *origin
	socket              *origin
	area                area
	gitDir              bool
	// lifted ends a protection that starts further up.
	lifted bool
	// readable keeps a tree open when reads outside the workspace are blocked.
	readable bool
}

// area is the part that a folder plays.
type area uint8

const (
	areaNone area = iota
	// areaGuarded is writable, but for the protected names.
	areaGuarded
	areaTemp
	areaCache
	// areaHome is not writable for lying in a temporary folder.
	areaHome
	// areaReserved is not writable for lying in any writable folder.
	areaReserved
)

func newTree(size int) *tree {
	root := &node{path: "/"}
	return &tree{root: root, nodes: make(map[string]*node, size), buffer: make([]byte, maxPath)}
}

func (t *tree) child(parent *node, name string) *node {
	key := t.buffer[:0]
	if parent != t.root {
		key = append(append(key, parent.path...), '/')
	} else if runtime.GOOS != "windows" {
		key = append(key, '/')
	}
	key = append(key, name...)
	if known := t.nodes[string(key)]; known != nil {
		return known
	}
	path := string(key)
	if caseless && t.nodes[fold(path)] != nil {
		return t.nodes[fold(path)]
	}
	if len(t.spare) == 0 {
		t.spare = make([]node, 32)
	}
	n := &t.spare[0]
	t.spare = t.spare[1:]
	*n = node{path: path, parent: parent, missing: parent.missing || parent.lacks(name)}
	if !n.missing {
		// One call tells a symlink, a missing name and anything else apart.
		if length, err := syscall.Readlink(path, t.buffer); err == nil {
			n.target = string(t.buffer[:length])
		} else {
			n.missing = !errors.Is(err, syscall.EINVAL) && runtime.GOOS != "windows"
		}
	}
	t.nodes[fold(path)] = n
	return n
}

// list reads a folder once, where that is cheaper than asking about many
// names that are mostly missing. Call forget when they have been looked up.
func (n *node) list() (forget func()) {
	const mostNames = 256
	if names, complete := readNames(n, mostNames); complete {
		n.names = make(map[string]bool, len(names))
		for _, name := range names {
			// The file system may ignore case.
			n.names[strings.ToLower(name)] = true
		}
	}
	return func() { n.names = nil }
}

// lacks leaves names outside ASCII to the file system, which may normalise them.
func (n *node) lacks(name string) bool {
	return n.names != nil && utf8.RuneCountInString(name) == len(name) && !n.names[strings.ToLower(name)]
}

// readNames returns up to limit names in a folder, and whether those are all.
func readNames(dir *node, limit int) (names []string, complete bool) {
	if dir.missing {
		return nil, false
	}
	err := listing.Each(dir.path, func(name []byte, _ fs.FileMode) bool {
		names = append(names, string(name))
		return len(names) < limit
	})
	return names, err == nil && len(names) < limit
}

// follow resolves path as the kernel would, starting at from if it is
// relative. It shows visit each node on the way, symlinks included.
func (t *tree) follow(from *node, path string, visit func(*node)) *node {
	budget := maxLinks
	return t.followWithin(from, path, visit, &budget)
}

func (t *tree) followWithin(at *node, path string, visit func(*node), links *int) *node {
	if path = filepath.ToSlash(path); strings.HasPrefix(path, "/") || filepath.IsAbs(path) {
		at = t.root
	}
	for name, end := nextName(path, 0); name != ""; name, end = nextName(path, end) {
		switch {
		case name == "..":
			if at.parent != nil {
				at = at.parent
			}
		case name != ".":
			at = t.child(at, name)
			if visit != nil {
				visit(at)
			}
			if at.target != "" && *links > 0 {
				*links--
				at = t.followWithin(at.parent, at.target, visit, links)
			}
		}
	}
	return at
}

// at returns the node of a path that has been resolved before.
func (t *tree) at(path string) *node { return cmp.Or(t.nodes[fold(path)], t.root) }

// find resolves a path.
func (t *tree) find(from *node, path string) *node { return t.follow(from, path, nil) }

// pin resolves a path, and holds everything on the way to it in place.
func (t *tree) pin(from *node, path string) *node {
	pinStart(from, path)
	return t.follow(from, path, func(n *node) { n.pinned = true })
}

// trust pins a path that comes from the caller or from jail itself.
func (t *tree) trust(from *node, path string) *node {
	pinStart(from, path)
	return t.follow(from, path, func(n *node) { n.pinned, n.trusted = true, true })
}

func pinStart(from *node, path string) {
	for n := from; n != nil && !n.pinned && !filepath.IsAbs(path); n = n.parent {
		n.pinned = true
	}
}

func (t *tree) mark(n *node) *marks {
	if n.marks == nil {
		n.marks = new(marks)
		t.marked = append(t.marked, n)
	}
	return n.marks
}

// holds reports whether other is n or lies below it. A nil node holds nothing.
func (n *node) holds(other *node) bool {
	for ; other != nil; other = other.parent {
		if other == n {
			return true
		}
	}
	return false
}
