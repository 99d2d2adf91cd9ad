package protect

import (
	"io/fs"
	"os"
	"syscall"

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
	// routine is set if the refusal would not apply to a copy and a deletion.
	routine syscall.Errno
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
		return Ruling{Denial: denial, Routine: m.routine}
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
