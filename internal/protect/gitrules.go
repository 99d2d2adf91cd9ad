package protect

import (
	"os"
	"strings"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/sandbox"
)

func (p place) refusal(path string) *sandbox.Denial {
	rule := "git reads this to find its hooks and configuration"
	switch p.role {
	case hooks, hook, sample:
		rule = "git hooks are protected"
	case config:
		rule = "git configuration is protected, apart from inert keys set with git config"
	case oldRemote:
		rule = "git remotes are protected"
	case sequence:
		rule = "git runs the commands in this file"
	default:
	}
	return deny(path, rule, allowWrite(p.anchor))
}

// admitGit rules on making or changing a name that has a role.
func (j *Judge) admitGit(w write, at place) Ruling {
	isFile := w.Op == Create || w.Op == Modify
	allowed := false
	switch {
	case j.isOpened(w.Path, at.anchor):
		allowed = true
	case isFile && at.role == config:
		return j.admitConfig(w, at)
	case isFile && at.role == dotGit:
		return j.admitPointer(w, at)
	case isFile && at.role == commondir:
		return j.admitCommondir(w, at)
	case at.role == sequence:
		allowed = isFile || w.Op == Metadata
		j.watchSequence(w.Path)
	case at.role == configLock:
		allowed = true
	case at.role == sample:
		allowed = w.Op == Create || w.Op == Metadata || j.made[w.view.source(at.anchor)]
	case at.role == hook && j.made[at.gitDir] && !w.view.has(at.gitDir+"/HEAD"):
		// git writes HEAD after it has copied the template.
		return Ruling{Denial: deny(w.Path, at.refusal(w.Path).Rule, "if the hook comes from your git template, pass --template= to git")}
	case at.role == hook || at.role == oldRemote:
	case w.Op == Mkdir:
		allowed = true
	case w.Op == Metadata:
		allowed = j.admitsMetadata(w.Change, at)
	}
	if allowed {
		return Ruling{}
	}
	return Ruling{Denial: at.refusal(w.Path)}
}

func (j *Judge) admitsMetadata(c Change, at place) bool {
	if at.role == frame || at.role == dotGit && c.IsDir || j.made[c.Path] || j.isOwnRepository(at) {
		return true
	}
	// git init flips this bit of config, to learn whether the disk keeps modes.
	info, err := os.Lstat(c.Path)
	return at.role == config && c.Chmod && err == nil && (info.Mode()^c.Mode).Perm()&^0o100 == 0 && j.configMayChange()
}

// isOwnRepository says that the run made the repository, or the pointer to one.
func (j *Judge) isOwnRepository(at place) bool {
	parent, _ := split(at.gitDir)
	return j.made[at.gitDir] || j.configs.fresh[at.gitDir] || at.role == dotGit && j.made[parent]
}

func (j *Judge) removeGit(path string, at place) *sandbox.Denial {
	switch at.role {
	case configLock, sequence, frame:
		return nil
	default:
		if j.isAnchoredGitDir(at.gitDir) && !j.isOpened(path, at.anchor) {
			return at.refusal(path)
		}
	}
	if at.role == config {
		j.rememberConfig(path, at.gitDir)
	}
	return nil
}

// checkCompletion rules on a name that turns its folder into a repository. What
// was prepared there is judged as if it arrived now.
func (j *Judge) checkCompletion(w write) *sandbox.Denial {
	dir, name := split(w.Path)
	if oneOf(name, completingNames[:]...) == "" || !j.isGuarded(dir) || j.isGitDir(dir, view{}) || !isComplete(dir, w.view) {
		return nil
	}
	prepared := &move{view: w.view}
	for _, name := range gitNames {
		path := dir + "/" + name
		if path == w.Path {
			continue
		}
		err := walk(path, func(e entry) *sandbox.Denial {
			if j.locate(e.path, w.view).role == noRole || j.locate(e.path, view{}).role != noRole {
				return nil
			}
			return j.admitEntry(prepared, e, e.path)
		})
		if err != nil {
			rule := "this would make its folder a git repository, with " + display.Escape(strings.TrimPrefix(err.Target, dir+"/")) + " in it: " + err.Rule
			return deny(w.Path, rule, err.Fix)
		}
	}
	return j.refresh(prepared)
}
