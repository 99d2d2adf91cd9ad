package profiles

import (
	"errors"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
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
	var path string
	switch {
	case parent != t.root:
		path = parent.path + "/" + name
	case runtime.GOOS == "windows":
		path = name
	default:
		path = "/" + name
	}
	if known := t.nodes[fold(path)]; known != nil {
		return known
	}
	if len(t.spare) == 0 {
		t.spare = make([]node, 32)
	}
	n := &t.spare[0]
	t.spare = t.spare[1:]
	*n = node{path: path, parent: parent, missing: parent.missing}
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

// find resolves a path.
func (t *tree) find(from *node, path string) *node { return t.follow(from, path, nil) }

// pin resolves a path, and holds everything on the way to it in place.
func (t *tree) pin(from *node, path string) *node {
	for n := from; n != nil && !n.pinned && !filepath.IsAbs(path); n = n.parent {
		n.pinned = true
	}
	return t.follow(from, path, func(n *node) { n.pinned = true })
}

// trust pins a path that comes from the caller or from jail itself.
func (t *tree) trust(from *node, path string) *node {
	t.follow(from, path, func(n *node) { n.trusted = true })
	return t.pin(from, path)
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
