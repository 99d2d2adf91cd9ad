package protect

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/fileid"
	"github.com/jail-sandbox/jail/internal/sandbox"
)

// pointerState knows the .git files, since git status follows each one that the
// index names and runs what the config at its end says.
type pointerState struct {
	paths   set
	scanned bool
}

func parsePointer(content []byte) (target string, ok bool) {
	target, ok = strings.CutPrefix(strings.TrimRight(string(content), "\r\n"), "gitdir: ")
	return target, ok && target != "" && !strings.Contains(target, "\x00")
}

// admitPointer lets a .git file lead only to the place of a submodule or linked
// worktree in a guarded repository, where every write is judged too.
func (j *Judge) admitPointer(w write, at place) Ruling {
	dir, _ := split(w.Path)
	switch {
	case j.isTopLevel(dir) && !j.isNewRoot(dir):
		return Ruling{Denial: at.refusal(w.Path)}
	case !w.hasContent:
		return Ruling{Stage: true}
	case len(w.content) == 0:
		return Ruling{} // Some tools mark a folder so, to keep git out of it.
	}
	if target, ok := parsePointer(w.content); ok && j.isSafeTarget(dir, target, w.view) {
		j.pointers.paths.add(w.Path)
		return Ruling{}
	}
	return Ruling{Denial: deny(w.Path, "a .git file may point only to a submodule or linked worktree of a repository in the workspace", allowWrite(w.Path))}
}

// isNewRoot says that dir was granted so that a worktree could be put there.
func (j *Judge) isNewRoot(dir string) bool {
	entries, err := list(dir, 1)
	return dir != j.policy.Workspace() && err == nil && len(entries) == 0
}

func (j *Judge) isSafeTarget(dir, target string, v view) bool {
	resolved, _ := v.resolve(dir, target)
	written := filepath.Clean(target)
	if !filepath.IsAbs(target) {
		written = filepath.Join(dir, target)
	}
	return filepath.Clean(target) == target && resolved == written && j.isGuarded(resolved) && j.isSlot(resolved, v)
}

// admitCommondir accepts the one form that git writes.
func (j *Judge) admitCommondir(w write, at place) Ruling {
	worktrees, _ := split(at.gitDir)
	common, name := split(worktrees)
	switch {
	case name != "worktrees" || !j.isGuarded(common) || w.Op == Modify && !j.made[at.gitDir] || j.isAnchoredGitDir(at.gitDir):
	case !w.hasContent:
		return Ruling{Stage: true}
	case strings.TrimRight(string(w.content), "\r\n") == "../..":
		return Ruling{}
	}
	return Ruling{Denial: at.refusal(w.Path)}
}

// checkSymlink refuses a symlink that would change where a protected path or a
// .git file leads.
func (j *Judge) checkSymlink(w write) *sandbox.Denial {
	if j.policy.Pinned(w.Path) {
		return pinnedRefusal(w.Path)
	}
	dir, _ := split(w.Path)
	if !j.isGuarded(dir) {
		return nil
	}
	if gone := j.vacatedBelow(w.Path); gone != "" {
		return deny(w.Path, "a symlink here would stand in for the protected "+display.Escape(gone)+", which this run removed", doItOutside)
	}
	// git init makes a link to a sibling, to learn whether the disk has symlinks.
	if (strings.Contains(w.Target, "/") || w.Target == "..") && j.isSlot(w.Path, w.view) {
		return place{role: frame, anchor: w.Path}.refusal(w.Path)
	}
	if !j.mayLeadAway(dir, w.Target, w.view) {
		return nil
	}
	if err := j.findPointers(); err != nil {
		return deny(w.Path, "cannot tell whether a .git file leads through this name: "+err.Error(), "make that folder readable")
	}
	for pointer := range j.pointers.paths {
		if slices.ContainsFunc(wayOfPointer(pointer, w.view), func(step string) bool { return strings.EqualFold(step, w.Path) }) {
			return deny(w.Path, "a symlink here would redirect "+display.Escape(pointer), "delete that file first")
		}
	}
	return nil
}

// mayLeadAway says that a path through the link could end in an unguarded tree.
// Any chain that does has such a link in it, so the others need no scan.
func (j *Judge) mayLeadAway(dir, target string, v view) bool {
	resolved, _ := v.resolve(dir, target)
	if info, err := os.Lstat(v.source(resolved)); err == nil && info.IsDir() {
		return true
	}
	return !j.isGuarded(resolved) && j.policy.Write(resolved).Allowed
}

// wayOfPointer lists the names that lead to a pointer's git folder, and from
// there to its working tree.
func wayOfPointer(pointer string, v view) []string {
	content, _ := readRegular(pointer)
	target, ok := parsePointer(content)
	if !ok {
		return nil
	}
	gitDir, way := v.resolve(filepath.Dir(v.destination(pointer)), target)
	entries, _ := readConfig(v.source(gitDir) + "/config")
	for _, e := range entries {
		if e.Key() == "core.worktree" {
			_, more := v.resolve(gitDir, e.Value)
			way = append(way, more...)
		}
	}
	return way
}

// findPointers scans the guarded trees, once.
func (j *Judge) findPointers() error {
	if j.pointers.scanned {
		return nil
	}
	for _, root := range j.files().Writable {
		if root.Guarded {
			if err := j.findPointersIn(root.Path); err != nil {
				return err
			}
		}
	}
	j.pointers.scanned = true
	return nil
}

func (j *Judge) findPointersIn(dir string) error {
	entries, err := list(dir, -1)
	if errors.Is(err, fs.ErrPermission) && isOurs(dir) {
		return err // The command could have locked it to hide something.
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case isDotGit(name) && !entry.IsDir():
			j.pointers.paths.add(dir + "/" + name)
		case entry.IsDir() && !isDotGit(name):
			if err := j.findPointersIn(dir + "/" + name); err != nil {
				return err
			}
		}
	}
	return nil
}

// isOurs says that the user owns path, or cannot even tell.
func isOurs(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		parent, _ := split(path)
		return path != "/" && isOurs(parent)
	}
	return fileid.OwnerOf(info).UID == os.Geteuid()
}
