package seatbelt

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/subtree"
	"github.com/jail-sandbox/jail/profiles"
)

const (
	// A clone is a copy, and a hard link is a second name to write through.
	readOperations  = "file-read* file-clone"
	writeOperations = "file-write* file-link"
	// nameOperations are what a rename needs at its two ends.
	nameOperations = "file-write-create file-write-unlink"

	isDirectory filter = "(vnode-type DIRECTORY)"
)

func (p *profile) addReads(files *profiles.FileRules) {
	p.section("Reading.")
	trees := files.ReadOnlyWithin
	if len(trees) == 0 {
		trees = []string{"/"}
	}
	p.source.WriteString("(deny file-clone)\n(allow file-read-metadata)\n")
	p.rule(allow, "file-read-data", `(literal "/")`) // dyld opens it
	p.layer(readOperations, slices.Concat(trees, files.ReadExceptions), files.Unreadable, func(tree string) {
		p.rule(allow, readOperations, p.subpath(tree))
	})
	// A folder is cloned whole, with no check of what is in it.
	p.rule(deny, "file-clone", isDirectory)
}

func (p *profile) addWrites(files *profiles.FileRules) {
	p.section("Writing.")
	p.source.WriteString("(deny file-link)\n")
	for _, glob := range files.WritableGlobs {
		p.rule(allow, writeOperations, p.glob(glob, narrow))
		p.protectNames(files, glob.Root)
	}
	guarded := map[string]bool{}
	for _, root := range files.Writable {
		guarded[root.Path] = guarded[root.Path] || root.Guarded
	}
	p.layer(writeOperations, slices.Sorted(maps.Keys(guarded)), slices.Concat(files.Unwritable, files.Unreadable), func(root string) {
		p.rule(allow, writeOperations, p.subpath(root))
		if guarded[root] {
			p.protectNames(files, root)
		}
	})
}

// layer opens and closes trees from the shallowest down, so that the longer
// path wins, and a deny wins a tie.
func (p *profile) layer(operations string, opened, closed []string, open func(tree string)) {
	type step struct {
		depth  int
		closes bool
		path   string
	}
	var steps []step
	for _, tree := range opened {
		steps = append(steps, step{depth: depth(tree), path: tree})
	}
	siblings := map[string][]string{}
	for _, tree := range slices.Compact(slices.Sorted(slices.Values(closed))) {
		parent := path.Dir(kernelPath(tree))
		if siblings[parent] == nil {
			steps = append(steps, step{depth: depth(tree), closes: true, path: parent})
		}
		siblings[parent] = append(siblings[parent], tree)
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.depth, b.depth) })
	for _, s := range steps {
		if s.closes {
			p.rule(deny, operations, p.trees(s.path, siblings[s.path])...)
		} else {
			open(s.path)
		}
	}
}

// trees matches children of one folder as they are written, and in every
// spelling that a case-insensitive volume takes for the same.
func (p *profile) trees(parent string, children []string) []filter {
	var filters []filter
	var names []string
	for _, child := range children {
		filters = append(filters, p.subpath(child))
		names = append(names, anyCase(path.Base(child)))
	}
	return append(filters, p.oneOf(anchored(parent)+"/", names, orBelow)...)
}

func (p *profile) addDeniedGlobs(files *profiles.FileRules) {
	p.section("Denied patterns.")
	for _, glob := range files.UnwritableGlobs {
		p.rule(deny, writeOperations, p.glob(glob, wide))
	}
	for _, glob := range files.UnreadableGlobs {
		p.rule(deny, readOperations+" "+writeOperations, p.glob(glob, wide))
		p.rule(deny, readOperations, p.movedAway(files, glob)...)
	}
}

// movedAway matches a file of a ** pattern after its folder has been moved to
// another writable tree, which Seatbelt can't prevent.
func (p *profile) movedAway(files *profiles.FileRules, glob profiles.Glob) []filter {
	at := strings.LastIndex("/"+glob.Pattern, "/**/")
	if at < 0 {
		return nil
	}
	var filters []filter
	for _, root := range files.Writable {
		if !subtree.Within(root.Path, glob.Root) {
			elsewhere := p.glob(profiles.Glob{Root: root.Path, Pattern: glob.Pattern[at:]}, wide)
			filters = append(filters, all(elsewhere, not(p.subpath(glob.Root))))
		}
	}
	return filters
}

// addPins keeps the folders that lead to a rule's path in place. Seatbelt's
// rules follow names, so moving a folder would take its files out of them.
func (p *profile) addPins(files *profiles.FileRules) {
	p.section("Folders on the way to a rule stay where they are.")
	pinned := map[string]bool{}
	pinFrom := func(dir string) {
		for ; dir != "/" && !pinned[dir]; dir = path.Dir(dir) {
			pinned[dir] = true
		}
	}
	for _, root := range files.Writable {
		pinFrom(root.Path)
	}
	for _, tree := range slices.Concat(files.Unwritable, files.Unreadable) {
		pinFrom(path.Dir(tree))
	}
	var filters []filter
	for _, glob := range slices.Concat(files.UnreadableGlobs, files.UnwritableGlobs) {
		pinFrom(glob.Root)
		for dir := path.Dir(glob.Pattern); dir != "."; dir = path.Dir(dir) {
			if path.Base(dir) != "**" {
				filters = append(filters, all(isDirectory, p.regex(anchored(glob.Root)+globExpression(dir, wide)+"$")))
			}
		}
	}
	p.rule(deny, "file-write-unlink", filters...)

	filters = nil
	for _, dir := range slices.Sorted(maps.Keys(pinned)) {
		if slices.ContainsFunc(files.Writable, func(root profiles.WritableRoot) bool { return subtree.Within(dir, root.Path) }) {
			filters = append(filters, p.regex(anchored(dir)+"$"))
		}
	}
	p.rule(deny, nameOperations, filters...)
}
