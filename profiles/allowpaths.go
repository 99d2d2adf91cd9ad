package profiles

import (
	"os"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"
)

// findGranted resolves a path that is about to be opened. It also returns the
// first symlink on the way that a sandboxed command or a cloned repository
// could have put there.
func (l *loader) findGranted(from *node, path string) (target, planted *node) {
	target = l.tree.follow(from, path, func(n *node) {
		exposed := l.workspaceWritable && l.workspace.holds(n) || l.isTemporary(n) || l.cacheRoot.holds(n)
		if planted == nil && n.target != "" && !n.trusted && exposed {
			planted = n
		}
	})
	return target, planted
}

func (l *loader) warnPlanted(source, rule string, link, target *node) {
	l.warn("%s: %s is ignored, because a sandboxed command could have made the symlink %q; if you mean its target, name %q",
		source, rule, link.path, target.path)
}

// grant resolves an allow pattern, or returns nil if it must not be followed.
func (c *compiler) grant(p pattern, from *origin, isSocket bool) (root *node, segments []string) {
	literal, segments := splitPattern(p.text)
	if len(segments) > 0 && !c.tree.find(p.from, p.text).missing {
		literal, segments = p.text, nil
	}
	root, planted := c.findGranted(p.from, literal)
	inside := c.workspaceWritable && c.workspace.holds(root) || c.isTemporary(root)
	switch {
	case planted != nil:
		if !inside || isSocket {
			c.warnPlanted(from.source, from.rule, planted, root)
		}
		return nil, nil
	case inside:
		// Left unpinned, so that a build can remove and remake its folder.
	case c.confined && !isSocket:
		c.warn("%s: %s is ignored, because the managed settings block reads outside the working folders", from.source, from.rule)
		return nil, nil
	default:
		c.tree.pin(p.from, literal)
	}
	return root, segments
}

// openForWriting makes a path writable, even if it is protected itself.
func (c *compiler) openForWriting(p pattern, from *origin) {
	if root := c.allowWriting(p, from); root != nil {
		c.tree.mark(root).openWrite = from
	}
}

// addWritable makes a path writable, and leaves every protection in place.
func (c *compiler) addWritable(p pattern, from *origin) {
	literal, _ := splitPattern(p.text)
	if root := c.tree.find(p.from, literal); !c.workspaceWritable || !c.workspace.holds(root) {
		c.allowWriting(p, from)
	}
}

func (c *compiler) allowWriting(p pattern, from *origin) *node {
	root, segments := c.grant(p, from, false)
	switch {
	case root == nil:
	case len(segments) > 0:
		c.policy.paths.allowWrite.add(newGlob(root.path, segments, from))
	case root.marks != nil && root.marks.writable != nil:
		if root.marks.area == areaGuarded {
			return root
		}
	default:
		c.makeWritable(root, areaGuarded, from)
		return root
	}
	return nil
}

func (c *compiler) openForReading(p pattern, from *origin) {
	root, segments := c.grant(p, from, false)
	for _, n := range c.expand(root, segments) {
		c.tree.mark(n).openRead = from
	}
}

func (c *compiler) allowSocket(p pattern, from *origin) {
	root, segments := c.grant(p, from, true)
	for _, n := range c.expand(root, segments) {
		c.tree.mark(n).socket = from
	}
}

// expand lists what a glob matches now, following no symlink, for the rules
// that the kernel needs as plain paths.
func (c *compiler) expand(root *node, segments []string) []*node {
	const mostEntries = 10000
	if root == nil {
		return nil
	}
	var found []*node
	budget := mostEntries
	var search func(dir *node, segments []string)
	search = func(dir *node, segments []string) {
		if len(segments) == 0 {
			found = append(found, dir)
			return
		}
		if segments[0] == anyDepth {
			search(dir, segments[1:])
		}
		// A folder that can't be listed matches nothing.
		entries, _ := os.ReadDir(dir.path + "/.")
		for _, entry := range entries {
			if budget--; budget < 0 {
				return
			}
			switch {
			case entry.Type() == os.ModeSymlink:
			case segments[0] == anyDepth && entry.IsDir():
				search(c.tree.child(dir, entry.Name()), segments)
			case segments[0] != anyDepth && doublestar.MatchUnvalidated(segments[0], entry.Name()):
				search(c.tree.child(dir, entry.Name()), segments[1:])
			}
		}
	}
	if search(root, segments); budget < 0 {
		c.warn("%s: a glob below %q was cut short at %d files; start it in a deeper folder", c.layer.Source, root.path, mostEntries)
	}
	return found
}

func (l *loader) blockReads(from *origin) {
	l.policy.paths.blocked = from
	for _, dir := range systemFolders {
		l.tree.mark(l.tree.find(nil, dir)).readable = true
	}
	for _, dir := range filepath.SplitList(l.getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		// PATH is the caller's to set, so it opens only folders of programs.
		n, planted := l.findGranted(nil, dir)
		if name := filepath.Base(n.path); planted == nil && (name == "bin" || name == "sbin" || name == "shims") {
			l.tree.mark(n).readable = true
		}
	}
}
