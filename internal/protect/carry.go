package protect

import (
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/subtree"
	"github.com/jail-sandbox/jail/profiles"
)

const carryRule = ", and may move only with its folder, to where it stays protected"

// carryTooling rules on moving a protected file that the run may not edit.
func (j *Judge) carryTooling(m *move, e entry, from profiles.Decision) *sandbox.Denial {
	w, err := creationOf(e, m.view.destination(e.path), m.view)
	if err != nil {
		return unseen(e.path, err)
	}
	to := j.policy.Write(w.Path)
	if w.Op == Symlink {
		to = j.asLeadingName(w.Path, to)
	}
	if !subtree.Within(j.holder(from.Anchor), m.view.from) || to.Ground != profiles.ProtectedTooling || to.Anchor != m.view.destination(from.Anchor) {
		if !j.isTopLevel(j.holder(from.Anchor)) {
			j.offerCopy(m, e.path)
		}
		return deny(e.path, from.Rule+carryRule, from.Fix)
	}
	if denial := j.checkCarried(w, e); denial != nil {
		return denial
	}
	j.rememberTooling(e.path, from)
	if !j.tooling.vacated[to.Anchor] {
		return nil
	}
	return j.admitWithContent(m, e, w, func(w write) Ruling { return j.admitReturn(w, to) })
}

// offerCopy lets mv copy a deletable protected path to where its name is free.
// It may not be moved there: a shell that stands in it would follow.
func (j *Judge) offerCopy(m *move, path string) {
	if to := m.view.destination(path); filepath.Base(to) == filepath.Base(path) && j.policy.Write(to).Allowed {
		m.routine = syscall.EXDEV
	}
}

// isSealed says that a name with a role is not the run's to take elsewhere.
func (j *Judge) isSealed(e entry, at place) bool {
	switch at.role {
	case configLock, sequence:
		return false
	case frame:
		return e.kind == fs.ModeSymlink
	default:
		return !j.isOwnRepository(at) && !j.isOpened(e.path, at.anchor)
	}
}

// carryGit rules on moving a part of a repository that the run did not make.
func (j *Judge) carryGit(m *move, e entry, from place) *sandbox.Denial {
	w, err := creationOf(e, m.view.destination(e.path), m.view)
	if err != nil {
		return unseen(e.path, err)
	}
	refused := from.refusal(e.path)
	refused.Rule += carryRule
	if !j.isAnchoredGitDir(from.gitDir) && !j.isGuarded(w.Path) {
		j.offerCopy(m, e.path)
	}
	if from.role == dotGit && e.path == m.view.from {
		// What the folder holds is judged next. git moves it into modules/.
		if !e.kind.IsDir() || j.isAnchoredGitDir(e.path) {
			return refused
		}
		return j.admitEntry(m, e, w.Path)
	}
	to := j.locate(w.Path, m.view)
	if !subtree.Within(from.gitDir, m.view.from) || to.role != from.role || to.gitDir != m.view.destination(from.gitDir) || j.isAnchoredGitDir(from.gitDir) {
		return refused
	}
	decision := j.policy.Write(w.Path)
	if isFinal(decision) || decision.Ground == profiles.ProtectedTooling {
		return refusal(w.Path, decision)
	}
	if denial := j.checkCarried(w, e); denial != nil {
		return denial
	}
	if w.Op == Create && !j.keepsMeaning(e.path, to, m.view) {
		return deny(e.path, "git would find other hooks and configuration through this file after the move", doItOutside)
	}
	if from.role == dotGit {
		j.pointers.paths.add(w.Path)
	}
	return nil
}

// checkCarried applies the rules that hold for protected content too.
func (j *Judge) checkCarried(w write, e entry) *sandbox.Denial {
	if denial := j.checkAliases(w); denial != nil || w.Op != Symlink {
		return denial
	}
	if !leadsToSame(filepath.Dir(e.path), w.Target, w.view) {
		return deny(e.path, "this protected symlink would lead elsewhere after the move", doItOutside)
	}
	return j.checkSymlink(w)
}

func leadsToSame(dir, target string, v view) bool {
	before, _ := view{}.resolve(dir, target)
	after, _ := v.resolve(v.destination(dir), target)
	return after == v.destination(before)
}

// keepsMeaning says that the relative paths in a git file stay harmless.
func (j *Judge) keepsMeaning(path string, to place, v view) bool {
	dir, _ := split(path)
	content, err := readRegular(path)
	switch to.role {
	case dotGit:
		target, ok := parsePointer(content)
		after, _ := v.resolve(v.destination(dir), target)
		// git mv mends the pointer afterwards; until then it may lead nowhere.
		return err == nil && (!ok || leadsToSame(dir, target, v) || j.isGuarded(after) || isFinal(j.policy.Write(after)) && !v.has(after))
	case commondir:
		return j.admitCommondir(write{Change: Change{Op: Create}, content: content, hasContent: true}, to).Denial == nil
	case config:
		return j.configKeepsMeaning(path, to.gitDir, v)
	default:
		return true
	}
}

func (j *Judge) configKeepsMeaning(path, newGitDir string, v view) bool {
	gitDir, _ := split(path)
	entries, err := readConfig(path)
	for _, e := range entries {
		if e.Key() == "core.worktree" && !filepath.IsAbs(e.Value) && !leadsToSame(gitDir, e.Value, v) && !j.isSubmoduleTree(newGitDir, e.Value, v) {
			return false
		}
	}
	for _, target := range j.configTargets(gitDir, filepath.Dir(gitDir)) {
		if relative, ok := cutDir(target, v.from); ok && !leadsToSame(v.from, relative, v) {
			return false
		}
	}
	return err == nil
}

func cutDir(path, dir string) (string, bool) {
	if path == dir || !subtree.Within(path, dir) {
		return "", false
	}
	return path[len(dir)+1:], true
}
