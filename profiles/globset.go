package profiles

import (
	"path"
	"slices"
	"strings"
)

// A globSet finds the first of many globs that matches. The usual rules, a name
// or an extension at any depth, cost two lookups for each component of a path
// however many there are.
type globSet struct {
	all                 []*glob
	byName, byExtension map[string][]*glob
	others              []*glob
}

func (s *globSet) add(g *glob) {
	if s.all = append(s.all, g); s.byName == nil {
		s.byName, s.byExtension = map[string][]*glob{}, map[string][]*glob{}
	}
	var last string
	if len(g.segments) > 0 {
		last = g.segments[len(g.segments)-1]
	}
	switch extension := path.Ext(last); {
	case last != "" && !strings.ContainsAny(last, globCharacters):
		s.byName[last] = append(s.byName[last], g)
	case extension != "" && !strings.ContainsAny(extension, globCharacters):
		s.byExtension[extension] = append(s.byExtension[extension], g)
	default:
		s.others = append(s.others, g)
	}
}

func (s *globSet) match(file string) hit {
	if len(s.all) == 0 {
		return hit{}
	}
	for name, end := nextName(file, 0); name != ""; name, end = nextName(file, end) {
		name = fold(name)
		if found := firstMatch(s.byName[name], file).or(firstMatch(s.byExtension[path.Ext(name)], file)); found.origin != nil {
			return found
		}
	}
	return firstMatch(s.others, file)
}

func firstMatch(globs []*glob, path string) hit {
	for _, g := range globs {
		if anchor := g.match(path); anchor != "" {
			return hit{g.origin, anchor}
		}
	}
	return hit{}
}

func (s *globSet) export() []Glob {
	exported := slices.Grow([]Glob(nil), len(s.all))
	for _, g := range s.all {
		exported = append(exported, g.export())
	}
	return exported
}
