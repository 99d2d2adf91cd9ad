package profiles

import (
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	// caseless is set where the usual file system ignores case.
	caseless = runtime.GOOS == "darwin" || runtime.GOOS == "windows"

	globCharacters = `*?[]{}\`
	anyDepth       = "**"
	// maxSegments lets a set of positions in a pattern fit in a word.
	maxSegments = 62
	maxPath     = 4096
)

// A Glob matches paths below Root, and everything below a path that it matches.
type Glob struct {
	// Root is literal and free of symlinks.
	Root string
	// Pattern is relative to Root. ** stands for any number of folders.
	Pattern string
	// Except lists the patterns that a "!" rule took out again.
	Except []Glob `json:",omitempty"`

	contentOnly bool
}

// A glob is a compiled [Glob]. With no segments it matches its root.
type glob struct {
	root     string
	segments []string
	// needle is text that every match holds, for a quick first test.
	needle string
	except []*glob
	// contentOnly marks dir/**, from which an exception can take a file back.
	contentOnly bool
	origin      *origin
}

func newGlob(root string, segments []string, from *origin) *glob {
	g := &glob{root: root, segments: slices.Clone(segments), origin: from}
	for i, segment := range segments {
		g.segments[i] = fold(segment)
		if strings.ContainsAny(segment, `[{\`) {
			continue
		}
		for piece := range strings.FieldsFuncSeq(g.segments[i], func(r rune) bool { return r == '*' || r == '?' }) {
			if len(piece) > len(g.needle) {
				g.needle = piece
			}
		}
	}
	return g
}

func (g *glob) export() Glob {
	exported := Glob{Root: g.root, Pattern: strings.Join(g.segments, "/"), contentOnly: g.contentOnly}
	for _, exception := range g.except {
		exported.Except = append(exported.Except, exception.export())
	}
	return exported
}

func (g Glob) compile() *glob {
	compiled := newGlob(g.Root, strings.FieldsFunc(g.Pattern, func(r rune) bool { return r == '/' }), nil)
	compiled.contentOnly = g.contentOnly
	for _, exception := range g.Except {
		compiled.except = append(compiled.except, exception.compile())
	}
	return compiled
}

// match returns the part of path that the glob matches, which is path or a
// parent of it, or "".
func (g *glob) match(path string) string {
	if !strings.Contains(fold(path), g.needle) {
		return ""
	}
	matched := g.shortestMatch(path)
	for _, exception := range g.except {
		// As in gitignore, nothing comes back from under a matched folder,
		// unless the rule was about the folder's content.
		if excepted := exception.match(path); excepted != "" && (g.contentOnly || len(excepted) == len(matched)) {
			return ""
		}
	}
	return matched
}

// shortestMatch feeds path to the pattern, keeping the positions reached as bits.
func (g *glob) shortestMatch(path string) string {
	if !within(path, g.root) {
		return ""
	}
	done := uint64(1) << len(g.segments)
	positions := g.skipAnyDepth(1)
	end := len(g.root)
	for positions&done == 0 {
		var name string
		if name, end = nextName(path, end); name == "" || positions == 0 {
			return ""
		}
		positions = g.step(positions, fold(name))
	}
	return path[:end]
}

func (g *glob) step(positions uint64, name string) uint64 {
	var next uint64
	for ; positions != 0; positions &= positions - 1 {
		i := bits.TrailingZeros64(positions)
		if g.segments[i] == anyDepth {
			next |= 1 << i
		} else if doublestar.MatchUnvalidated(g.segments[i], name) {
			next |= 2 << i
		}
	}
	return g.skipAnyDepth(next)
}

func (g *glob) skipAnyDepth(positions uint64) uint64 {
	for i, segment := range g.segments {
		if segment == anyDepth && positions&(1<<i) != 0 {
			positions |= 2 << i
		}
	}
	return positions
}

// splitPattern parts a path as written into its literal start and the segments
// from the first wildcard on. A final /** adds nothing, since a rule covers
// what lies below its match.
func splitPattern(pattern string) (literal string, segments []string) {
	if !strings.ContainsAny(pattern, globCharacters) {
		return pattern, nil
	}
	segments = strings.Split(pattern, "/")
	first := 0
	for ; first < len(segments); first++ {
		plain, ok := unescape(segments[first])
		if !ok {
			break
		}
		literal += plain + "/"
	}
	segments = slices.DeleteFunc(segments[first:], func(s string) bool { return s == "" || s == "." })
	for len(segments) > 0 && segments[len(segments)-1] == anyDepth {
		segments = segments[:len(segments)-1]
	}
	return literal, segments
}

// unescape returns the one name that a segment matches, if it has no wildcard.
func unescape(segment string) (string, bool) {
	if !strings.ContainsAny(segment, globCharacters) || !doublestar.ValidatePattern(segment) {
		return segment, true
	}
	var name strings.Builder
	for i := 0; i < len(segment); i++ {
		if segment[i] == '\\' {
			i++
		} else if strings.IndexByte("*?[{", segment[i]) >= 0 {
			return "", false
		}
		name.WriteByte(segment[i])
	}
	return name.String(), true
}

// escapeGlob returns the pattern that matches path alone.
func escapeGlob(path string) string {
	if !strings.ContainsAny(path, globCharacters) {
		return path
	}
	var pattern strings.Builder
	for i := range len(path) {
		if strings.IndexByte(globCharacters, path[i]) >= 0 {
			pattern.WriteByte('\\')
		}
		pattern.WriteByte(path[i])
	}
	return pattern.String()
}

func checkPath(pattern string) error {
	switch {
	case pattern == "":
		return errors.New("the path is empty; write . for the workspace")
	case len(pattern) > maxPath:
		return fmt.Errorf("a path has at most %d bytes", maxPath)
	case strings.ContainsRune(pattern, 0):
		return errors.New("a path can't hold a NUL byte")
	case pattern[0] == '~' && pattern != "~" && pattern[1] != '/':
		return fmt.Errorf("%q: only ~ and ~/ are expanded; write the whole path, or ./%s for a name that starts with ~", pattern, pattern)
	case strings.HasPrefix(pattern, "$HOME") || strings.HasPrefix(pattern, "${"):
		return fmt.Errorf("%q: variables are not expanded; write ~ or the whole path", pattern)
	}
	if !strings.ContainsAny(pattern, globCharacters) {
		return nil
	}
	for segment := range strings.SplitSeq(pattern, "/") {
		if !doublestar.ValidatePattern(segment) {
			return fmt.Errorf(`%q is not a valid glob; close each [ and { before the next /, or put \ before it`, pattern)
		}
		// Alternatives multiply the cost of a match.
		if strings.Count(segment, "{")-strings.Count(segment, `\{`) > 4 {
			return fmt.Errorf("%q has more than 4 {...} groups in one name", pattern)
		}
	}
	_, segments := splitPattern(pattern)
	if len(segments) >= maxSegments {
		return fmt.Errorf("a glob has fewer than %d parts", maxSegments)
	}
	if slices.Contains(segments, "..") {
		return fmt.Errorf("%q: .. can't follow a wildcard", pattern)
	}
	return nil
}

func fold(name string) string {
	if caseless {
		return strings.ToLower(name)
	}
	return name
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	if dir == "" || len(path) < len(dir) || fold(path[:len(dir)]) != fold(dir) {
		return false
	}
	return len(path) == len(dir) || path[len(dir)] == '/' || dir == "/"
}

// nextName returns the component of path that follows offset, and its end.
func nextName(path string, offset int) (name string, end int) {
	for offset < len(path) && path[offset] == '/' {
		offset++
	}
	if length := strings.IndexByte(path[offset:], '/'); length >= 0 {
		return path[offset : offset+length], offset + length
	}
	return path[offset:], len(path)
}
