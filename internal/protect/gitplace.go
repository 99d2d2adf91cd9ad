package protect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

// A role is what git does with a path.
type role uint8

const (
	noRole role = iota
	// dotGit is a .git folder, or a file that points to one elsewhere.
	dotGit
	// config is config or config.worktree.
	config
	// configLock is git's draft of the next config, which nothing reads.
	configLock
	// commondir says where a linked worktree finds its config and hooks.
	commondir
	// hooks is the hooks folder, and hook and sample are what it holds.
	hooks
	hook
	sample
	// oldRemote defines a remote by a file in remotes or branches.
	oldRemote
	// sequence steers an unfinished rebase or cherry-pick.
	sequence
	// frame is a folder that holds some of the above, so it must be no symlink.
	frame
)

// A place is a path's role in one repository.
type place struct {
	role   role
	gitDir string
	// anchor is the entry of gitDir that is the path or holds it.
	anchor string
}

// gitNames are the entries of a git folder that have a role.
var gitNames = [...]string{
	"branches", "commondir", "config", "config.lock", "config.worktree", "config.worktree.lock",
	"hooks", "modules", "rebase-merge", "remotes", "sequencer", "worktrees",
}

// oneOf returns the lower-case name that equals name in any case, or "".
func oneOf(name string, names ...string) string {
	if name == "" {
		return ""
	}
	first := name[0] | 0x20
	for _, known := range names {
		// Some letters outside ASCII fold to ones inside it.
		if (first == known[0]|0x20 || first >= 0x80) && strings.EqualFold(name, known) {
			return known
		}
	}
	return ""
}

func isDotGit(name string) bool { return oneOf(name, ".git") != "" }

func insideDotGit(path string) bool { return hasComponent(path, ".git") }

func hasComponent(path string, names ...string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if oneOf(name, names...) != "" {
			return true
		}
	}
	return false
}

// locate finds a path's role in the outermost repository that gives it one. It
// looks at the disk only if the path has one of git's names in it.
func (j *Judge) locate(path string, v view) place {
	for start := 1; start < len(path); {
		name, below, _ := strings.Cut(path[start:], "/")
		dir, anchor := path[:max(start-1, 1)], path[:start+len(name)]
		start += len(name) + 1
		if below == "" && isDotGit(name) && j.isGuarded(dir) {
			return place{dotGit, path, path}
		}
		known := oneOf(name, gitNames[:]...)
		if known == "" {
			continue
		}
		if found := roleOf(known, below); found != noRole && j.isGuarded(dir) && j.hasRole(dir, found, below, v) {
			return place{found, dir, anchor}
		}
	}
	return place{}
}

// roleOf is the role of name/below, if name lies in a git folder.
func roleOf(name, below string) role {
	switch name {
	case "hooks":
		switch {
		case below == "":
			return hooks
		case strings.HasSuffix(below, ".sample") && !strings.Contains(below, "/"):
			return sample
		}
		return hook
	case "remotes", "branches":
		if below != "" {
			return oldRemote
		}
	case "rebase-merge", "sequencer":
		if oneOf(below, "git-rebase-todo", "strategy", "opts", "todo") != "" {
			return sequence
		}
	}
	switch {
	case below != "":
		return noRole
	case name == "commondir":
		return commondir
	case strings.HasSuffix(name, ".lock"):
		return configLock
	case strings.HasPrefix(name, "config"):
		return config
	}
	return frame
}

func (j *Judge) hasRole(dir string, found role, below string, v view) bool {
	if j.isGitDir(dir, v) {
		return true
	}
	// A submodule's name can end in "hooks" or "remotes", so in an unfinished git
	// folder only the plainest cases count. The rest is judged when it is complete.
	plain := found == config || found == configLock || found == commondir || found == sample || found == hook && isHookName(below)
	return plain && j.isSlot(dir, v)
}

func isHookName(name string) bool {
	first, _, _ := strings.Cut(name, "-")
	return oneOf(first, "pre", "post", "prepare", "commit", "update", "applypatch", "push", "reference", "fsmonitor") != ""
}

// isGitDir says that git could take its config or hooks from dir.
func (j *Judge) isGitDir(dir string, v view) bool {
	_, name := split(dir)
	return isDotGit(name) || slices.Contains(j.files().GitDirs, dir) || isComplete(dir, v)
}

// completingNames are those that isComplete looks for.
var completingNames = [...]string{"head", "objects", "refs", "commondir", "worktrees"}

// isComplete is git's own test for a repository, less the reading of HEAD. The
// folder that linked worktrees have in common needs no HEAD.
func isComplete(dir string, v view) bool {
	hasHead := v.has(dir + "/HEAD")
	return hasHead && v.has(dir+"/commondir") ||
		(hasHead || v.has(dir+"/worktrees")) && v.has(dir+"/objects") && v.has(dir+"/refs")
}

// isSlot says that dir is where a repository keeps the git folder of a linked
// worktree or a submodule, whether or not one is there yet.
func (j *Judge) isSlot(dir string, v view) bool {
	for depth := 0; dir != "/"; depth++ {
		parent, name := split(dir)
		switch known := oneOf(name, "modules", "worktrees", "refs", "logs"); {
		case known == "refs" || known == "logs":
			if j.isGitDir(parent, v) {
				return false
			}
		case known == "modules" && depth > 0, known == "worktrees" && depth == 1:
			if j.isGitDir(parent, v) {
				return true
			}
		}
		dir = parent
	}
	return false
}

// unlessModuleData upholds a policy's refusal for a path that has no role. The
// policy goes by names, so it cannot tell a submodule's config from its branch
// named config.
func (j *Judge) unlessModuleData(path string, decision profiles.Decision, v view) *sandbox.Denial {
	if decision.Ground != profiles.ProtectedGit {
		return nil
	}
	for dir, _ := split(path); dir != "/"; dir, _ = split(dir) {
		if j.isSlot(dir, v) {
			return nil
		}
	}
	return refusal(path, decision)
}

// isAnchoredGitDir says that a git folder belongs to the workspace's top level
// and was there before the run.
func (j *Judge) isAnchoredGitDir(gitDir string) bool {
	if j.made[gitDir] || j.configs.fresh[gitDir] {
		return false
	}
	parent, name := split(gitDir)
	return isDotGit(name) && j.isTopLevel(parent) || j.isTopLevel(gitDir) || slices.Contains(j.files().GitDirs, gitDir)
}

// gitDirOf finds the git folder of a working tree's top folder, or "".
func gitDirOf(worktree string) string {
	path := filepath.Join(worktree, ".git")
	if content, err := readRegular(path); err == nil {
		if target, ok := parsePointer(content); ok {
			path, _ = view{}.resolve(worktree, target)
			return path
		}
	}
	if !(view{}).has(path) {
		return ""
	}
	path, _ = view{}.resolve(worktree, ".git")
	return path
}
