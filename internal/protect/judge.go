// Package protect judges each write that a confined command asks for.
//
// A [profiles.Policy] knows names. This package adds what depends on the disk
// and on the run so far: which folders git would take for repositories, what
// lands in their configuration, which folders the run made, and where links
// lead. A rename is judged as the arrival of everything that it moves.
package protect

import (
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/subtree"
	"github.com/jail-sandbox/jail/profiles"
)

// A Judge rules on the writes of one run. It is called from one goroutine,
// while no other write of the run can happen.
type Judge struct {
	policy   *profiles.Policy
	observer sandbox.Observer
	// rules is loaded at the first write, so that other runs pay nothing.
	rules   *profiles.FileRules
	leading []leadingName

	// made holds the folders that this run made, under their present names.
	made set
	// moves holds the renames that were allowed and are not yet done.
	moves map[Change]*move

	tooling   toolingState
	configs   configState
	survey    surveyState
	pointers  pointerState
	hardLinks hardLinkState
	rebases   rebaseState
	// anticipated tells when a survey in the background has ended.
	anticipated chan time.Time
	// explained holds the paths whose failed checkout has had its notice.
	explained set
}

// New returns the judge for one run. It makes no system call.
func New(policy *profiles.Policy, observer sandbox.Observer) *Judge {
	return &Judge{policy: policy, observer: observer}
}

// Judge rules on a change that is about to happen.
func (j *Judge) Judge(c Change) Ruling {
	j.surveyAround(c.Path)
	var ruling Ruling
	switch c.Op {
	case Rename:
		j.surveyAround(c.From)
		ruling = j.rename(c)
	case Link:
		j.surveyAround(c.From)
		ruling = j.link(c)
	case Remove:
		if ruling.Denial = j.remove(c); ruling.Denial != nil && c.IsDir && j.hasEntries(c.Path) {
			return Ruling{Denial: ruling.Denial, Routine: syscall.ENOTEMPTY}
		}
	case Modify, Metadata:
		if ruling = j.admit(write{Change: c}); ruling.Denial == nil && c.Links > 1 && !c.IsDir {
			ruling.Denial = j.checkOtherNames(c)
		}
	default:
		ruling = j.arrive(write{Change: c})
	}
	if ruling.Denial != nil {
		j.explainCheckout(c, ruling.Denial)
		return Ruling{Denial: ruling.Denial, Routine: ruling.Routine}
	}
	return ruling
}

// Land rules on the content of a staged file. Nil lets it reach the path.
func (j *Judge) Land(path string, content []byte) *sandbox.Denial {
	return j.arrive(write{Change: Change{Op: Create, Path: path}, content: content, hasContent: true}).Denial
}

// Done records that a change succeeded.
func (j *Judge) Done(c Change) {
	switch c.Op {
	case Mkdir:
		j.made.add(c.Path)
	case Remove:
		delete(j.made, c.Path)
	case Rename:
		j.finishMove(c)
	case Link:
		j.hardLinks.note(c.From, c.Path)
	case Metadata:
		if c.IsDir && j.survey.blind {
			j.survey = surveyState{}
		}
	default:
	}
}

// Close must be called once nothing of the run is left. It disarms what an
// unfinished rebase would run, and gives notice of the exceptions used.
func (j *Judge) Close() {
	j.awaitAnticipated()
	j.disarmRebases()
	j.announceTooling()
}

// A write is a change to a single name, as one part of what was asked for.
type write struct {
	Change
	// view is the disk as it will be.
	view view
	// content is what the file will hold, if that is known.
	content    []byte
	hasContent bool
}

// arrive rules on a new name, and on the repository that it may complete.
func (j *Judge) arrive(w write) Ruling {
	w.view.added = w.Path
	ruling := j.admit(w)
	if ruling.Denial == nil {
		ruling.Denial = j.checkCompletion(w)
	}
	return ruling
}

// admit rules on making or changing one name. With no content to go by, it
// answers Stage where the content decides.
func (j *Judge) admit(w write) Ruling {
	decision := j.policy.Write(w.Path)
	if isFinal(decision) {
		return Ruling{Denial: refusal(w.Path, decision)}
	}
	if denial := j.checkAliases(w); denial != nil {
		return Ruling{Denial: denial}
	}
	if w.Op == Symlink {
		if denial := j.checkSymlink(w); denial != nil {
			return Ruling{Denial: denial}
		}
		decision = j.asLeadingName(w.Path, decision)
	}
	if decision.Ground == profiles.ProtectedTooling {
		if ruling := j.admitTooling(w, decision); ruling.Denial != nil || ruling.Stage {
			return ruling
		}
	}
	place := j.locate(w.Path, w.view)
	if place.role == noRole {
		return Ruling{Denial: j.unlessModuleData(w.Path, decision, w.view)}
	}
	return j.admitGit(w, place)
}

func (j *Judge) remove(c Change) *sandbox.Denial {
	decision := j.policy.Write(c.Path)
	if isFinal(decision) {
		return refusal(c.Path, decision)
	}
	if !j.made[c.Path] && j.policy.Pinned(c.Path) {
		return pinnedRefusal(c.Path)
	}
	if denial := j.checkAliases(write{Change: c}); denial != nil {
		return denial
	}
	if decision.Ground == profiles.ProtectedTooling {
		if j.isTopLevel(j.holder(decision.Anchor)) {
			return refusal(c.Path, decision)
		}
		j.rememberTooling(c.Path, decision)
	}
	j.rememberRepository(c.Path)
	place := j.locate(c.Path, view{})
	if place.role == noRole {
		return j.unlessModuleData(c.Path, decision, view{})
	}
	return j.removeGit(c.Path, place)
}

// hasEntries gives nothing away about a folder that the command may not read.
func (j *Judge) hasEntries(dir string) bool {
	entries, _ := list(dir, 1)
	return len(entries) > 0 && j.policy.Read(dir).Allowed
}

// isFinal says that a refusal has no exception.
func isFinal(d profiles.Decision) bool {
	return !d.Allowed && d.Ground != profiles.ProtectedGit && d.Ground != profiles.ProtectedTooling
}

func (j *Judge) files() *profiles.FileRules {
	if j.rules == nil {
		j.rules = new(j.policy.Files())
	}
	return j.rules
}

// isGuarded says that protected names hold in dir, unlike in temp and caches.
func (j *Judge) isGuarded(dir string) bool {
	ground := j.policy.Write(dir + "/_/.git/hooks/_").Ground
	return ground == profiles.ProtectedGit || ground == profiles.ProtectedTooling
}

// isTopLevel says that dir is the workspace or another guarded root.
func (j *Judge) isTopLevel(dir string) bool {
	return dir == j.policy.Workspace() || !j.isGuarded(filepath.Dir(dir))
}

// isOpened says that the user has allowed writing to path by naming it, or a
// folder between it and anchor, where the protection starts.
func (j *Judge) isOpened(path, anchor string) bool {
	if decision := j.policy.Write(path); decision.Allowed && subtree.Within(decision.Anchor, anchor) {
		return true
	}
	for _, root := range j.files().Writable {
		if subtree.Within(path, root.Path) && subtree.Within(root.Path, anchor) && root.Path != j.policy.Workspace() {
			return true
		}
	}
	return false
}

// split is filepath.Dir and filepath.Base for a clean path, without cleaning.
func split(path string) (dir, name string) {
	at := strings.LastIndexByte(path, '/')
	return path[:max(at, min(1, len(path)))], path[at+1:]
}

// A set's zero value is empty and ready to use.
type set map[string]bool

func (s *set) add(member string) { put(s, member, true) }

func put[M ~map[K]V, K comparable, V any](m *M, key K, value V) {
	if *m == nil {
		*m = M{}
	}
	(*m)[key] = value
}
