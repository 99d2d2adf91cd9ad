package profiles

import (
	"strings"
	"unicode/utf8"
)

// gitPlace is where in a git folder a path has got to.
type gitPlace uint8

const (
	gitOutside gitPlace = iota
	gitTop
	// gitNested is modules/ or worktrees/, where the next component is a name.
	gitNested
	// gitNamed is a nested git folder, or a part of a submodule's name.
	gitNamed
	gitNamedRefs
)

// protectedName finds the outermost protected name in path that ends past
// offset floor. opened says that one ended at or before it. A git folder ends
// at offset gitDir, whatever it is called.
func protectedName(path string, floor, gitDir int, floorIsWorkspace bool) (found hit, opened bool) {
	place, inDependency := gitOutside, false
	for name, end := nextName(path, 0); name != ""; name, end = nextName(path, end) {
		var from *origin
		switch last := end == len(path); {
		case end == gitDir:
			place = gitTop
		case sameName(name, ".git"):
			if place = gitTop; last {
				from = &originGitLink
			}
		case place != gitOutside:
			place, from = place.next(name, last)
		case isDependencyFolder(name):
			inDependency = inDependency || end > floor || end == floor && !floorIsWorkspace
		case !inDependency:
			from = toolingOrigin(name)
		}
		if from != nil && end > floor {
			return hit{from, path[:end]}, false
		}
		opened = opened || from != nil
	}
	return hit{}, opened
}

func (place gitPlace) next(name string, last bool) (gitPlace, *origin) {
	switch {
	case place == gitNested:
		return gitNamed, nil
	case place == gitNamedRefs && (name == "heads" || name == "tags" || name == "remotes"):
		// A branch may be called config or hooks.
		return gitOutside, nil
	case sameName(name, "hooks"):
		return gitOutside, &originGitHooks
	case (last || place == gitTop) && (sameName(name, "config") || sameName(name, "config.worktree")):
		return gitOutside, &originGitConfig
	case (last || place == gitTop) && (sameName(name, "commondir") || sameName(name, "gitdir")):
		return gitOutside, &originGitLink
	case place == gitTop && (sameName(name, "modules") || sameName(name, "worktrees")):
		return gitNested, nil
	case place == gitTop:
		return gitOutside, nil
	case name == "refs":
		return gitNamedRefs, nil
	}
	return gitNamed, nil
}

func toolingOrigin(name string) *origin {
	if strings.IndexByte(name, '.') < 0 {
		return nil
	}
	// Only letters outside ASCII can fold to a name of another length.
	anyLength := utf8.RuneCountInString(name) != len(name)
	for i := range toolingNames {
		for _, known := range toolingNames[i].names {
			if (anyLength || len(known) == len(name)) && sameName(name, known) {
				return &toolingNames[i].origin
			}
		}
	}
	return nil
}

func isDependencyFolder(name string) bool {
	for _, folder := range dependencyFolders {
		if name == folder {
			return true
		}
	}
	return false
}

// sameName ignores case on every system, since Linux mounts caseless file
// systems too, and a repository travels.
func sameName(a, b string) bool { return strings.EqualFold(a, b) }
