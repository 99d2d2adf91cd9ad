package protect

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

// A move is what was learnt from judging a rename.
type move struct {
	view view
	// judged holds the files that were admitted for their content, by present path.
	judged map[string][]byte
	// made says, by new path, whether the run made each folder.
	made map[string]bool
	// symlinks are the protected ones, by new path.
	symlinks []string
	// copyable says that the refusal would not apply to a copy and a deletion.
	copyable bool
}

// An entry is a name that a walk found.
type entry struct {
	path string
	kind fs.FileMode
}

// walk visits path, if it exists, and all below it, until visit objects. What
// it cannot look into is refused.
func walk(path string, visit func(entry) *sandbox.Denial) *sandbox.Denial {
	info, err := os.Lstat(path)
	if isMissing(err) {
		return nil
	}
	if err != nil {
		return unseen(path, err)
	}
	return walkFrom(entry{path, info.Mode().Type()}, visit)
}

func walkFrom(e entry, visit func(entry) *sandbox.Denial) *sandbox.Denial {
	if denial := visit(e); denial != nil || !e.kind.IsDir() {
		return denial
	}
	children, err := list(e.path, -1)
	if err != nil {
		return unseen(e.path, err)
	}
	for _, child := range children {
		if denial := walkFrom(entry{e.path + "/" + child.Name(), child.Type()}, visit); denial != nil {
			return denial
		}
	}
	return nil
}

func unseen(path string, err error) *sandbox.Denial {
	return deny(path, "cannot be checked for protected content: "+err.Error(), "make it readable, or "+doItOutside)
}

func (j *Judge) rename(c Change) Ruling {
	for _, end := range [...]string{c.From, c.Path} {
		if decision := j.policy.Write(end); isFinal(decision) {
			return Ruling{Denial: refusal(end, decision)}
		}
		if j.policy.Pinned(end) {
			return Ruling{Denial: pinnedRefusal(end)}
		}
	}
	m := &move{view: view{from: c.From, to: c.Path, added: c.Path}}
	denial := walk(c.From, func(e entry) *sandbox.Denial { return j.moveEntry(m, e) })
	if denial == nil {
		denial = j.checkCompletion(write{Change: c, view: m.view})
	}
	if denial != nil {
		return Ruling{Denial: denial, CrossDevice: m.copyable}
	}
	j.rememberRepository(c.From)
	if content, ok := m.judged[c.From]; ok {
		return Ruling{Install: append([]byte{}, content...)}
	}
	if m.made != nil || m.symlinks != nil {
		put(&j.moves, Change{From: c.From, Path: c.Path}, m)
	}
	return Ruling{Denial: j.refresh(m)}
}

// moveEntry rules on one of the names that a rename moves.
func (j *Judge) moveEntry(m *move, e entry) *sandbox.Denial {
	to := m.view.destination(e.path)
	if e.kind.IsDir() {
		put(&m.made, to, j.made[e.path])
	}
	decision := j.policy.Write(e.path)
	if isFinal(decision) {
		return refusal(e.path, decision)
	}
	if read := j.policy.Read(e.path); !read.Allowed {
		return refusal(e.path, read)
	}
	if denial := j.checkAliases(write{Change: Change{Op: Rename, Path: e.path}, view: m.view}); denial != nil {
		return denial
	}
	if e.kind == fs.ModeSymlink {
		m.symlinks = append(m.symlinks, to)
		decision = j.asLeadingName(e.path, decision)
	}
	if decision.Ground == profiles.ProtectedTooling && !j.isOwnTooling(decision.Anchor, view{}) {
		return j.carryTooling(m, e, decision)
	}
	at := j.locate(e.path, view{})
	if at.role == noRole {
		if denial := j.unlessModuleData(e.path, decision, view{}); denial != nil {
			return denial
		}
	} else if j.isSealed(e, at) {
		return j.carryGit(m, e, at)
	}
	return j.admitEntry(m, e, to)
}

// admitEntry rules on an existing thing as if it were made anew at path.
func (j *Judge) admitEntry(m *move, e entry, path string) *sandbox.Denial {
	w, err := creationOf(e, path, m.view)
	if err != nil {
		return unseen(e.path, err)
	}
	if _, name := split(path); w.Op == Mkdir && path == m.view.to && isDotGit(name) && j.isGuarded(path) && !j.isOpened(path, path) {
		return j.checkNewDotGit(e, path)
	}
	return j.admitWithContent(m, e, w, j.admit)
}

// checkNewDotGit lets a repository that was set aside take the name .git again.
func (j *Judge) checkNewDotGit(e entry, path string) *sandbox.Denial {
	if parent, _ := split(path); j.isGuarded(e.path) && isComplete(e.path, view{}) && !j.isTopLevel(parent) && j.policy.Write(parent).Allowed {
		return nil
	}
	return place{role: dotGit, anchor: path}.refusal(path)
}

// admitWithContent asks again, with the file's content, if that decides.
func (j *Judge) admitWithContent(m *move, e entry, w write, admit func(write) Ruling) *sandbox.Denial {
	ruling := admit(w)
	if !ruling.Stage {
		return ruling.Denial
	}
	content, err := readRegular(e.path)
	if err != nil {
		return unseen(e.path, err)
	}
	w.content, w.hasContent = content, true
	put(&m.judged, e.path, content)
	return admit(w).Denial
}

func creationOf(e entry, path string, v view) (w write, err error) {
	w = write{Change: Change{Op: Special, Path: path, IsDir: e.kind.IsDir()}, view: v}
	switch {
	case e.kind.IsDir():
		w.Op = Mkdir
	case e.kind.IsRegular():
		w.Op = Create
	case e.kind == fs.ModeSymlink:
		w.Op = Symlink
		w.Target, err = os.Readlink(e.path)
	}
	return w, err
}

// refresh cuts the files that were judged off from the command's descriptors.
func (j *Judge) refresh(m *move) *sandbox.Denial {
	for path, content := range m.judged {
		if err := j.replace(path, content); err != nil {
			return deny(path, "cannot be replaced by a checked copy: "+err.Error(), "make its folder writable")
		}
	}
	return nil
}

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
	if !within(j.holder(from.Anchor), m.view.from) || to.Ground != profiles.ProtectedTooling || to.Anchor != m.view.destination(from.Anchor) {
		// A shell that stands in the folder would follow it out of protection.
		m.copyable = within(j.holder(from.Anchor), m.view.from) && to.Allowed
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
	if from.role == dotGit && e.path == m.view.from {
		// What the folder holds is judged next. git moves it into modules/.
		if !e.kind.IsDir() || j.isAnchoredGitDir(e.path) {
			return refused
		}
		return j.admitEntry(m, e, w.Path)
	}
	to := j.locate(w.Path, m.view)
	if !within(from.gitDir, m.view.from) || to.role != from.role || to.gitDir != m.view.destination(from.gitDir) || j.isAnchoredGitDir(from.gitDir) {
		m.copyable = within(from.gitDir, m.view.from) && !j.isAnchoredGitDir(from.gitDir) && j.policy.Write(w.Path).Allowed && !j.isGuarded(w.Path)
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
	if path == dir || !within(path, dir) {
		return "", false
	}
	return path[len(dir)+1:], true
}

func (j *Judge) finishMove(c Change) {
	j.hardLinks.moved(c)
	key := Change{From: c.From, Path: c.Path}
	m := j.moves[key]
	if m == nil {
		return
	}
	delete(j.moves, key)
	exchanged := view{}.has(c.From)
	for dir, made := range m.made {
		if !exchanged {
			delete(j.made, m.view.source(dir))
		}
		put(&j.made, dir, made)
		delete(j.survey.folders, dir)
		delete(j.configs.fresh, dir)
		delete(j.configs.added, dir)
	}
	for _, link := range m.symlinks {
		j.surveySymlink(link)
	}
	for dir, made := range m.made {
		if parent, name := split(dir); !made && isDotGit(name) {
			j.surveyRepository(parent)
		}
	}
}
