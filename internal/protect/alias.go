package protect

import (
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/subtree"
)

func (j *Judge) protectTarget(dir, target string, from origin) {
	resolved := j.protectWay(dir, target, from)
	// A link to a folder above itself would make the whole project read-only.
	if _, known := j.survey.targets[resolved]; known || subtree.Within(from.path, resolved) || !j.policy.Write(resolved).Allowed {
		return
	}
	put(&j.survey.targets, resolved, from)
	j.surveyProtected(resolved, from)
}

func (j *Judge) protectWay(dir, target string, from origin) (resolved string) {
	resolved, way := view{}.resolve(dir, target)
	for _, step := range way {
		if !j.survey.ways[step].anchored && (step == from.path || !subtree.Within(from.path, step)) {
			put(&j.survey.ways, step, from)
		}
	}
	return resolved
}

// checkAliases refuses changes to a file that is protected under another name,
// and to the way there.
func (j *Judge) checkAliases(w write) *sandbox.Denial {
	if len(j.survey.ways) == 0 {
		return nil
	}
	for path := w.Path; path != "/"; path, _ = split(path) {
		if from, ok := j.survey.targets[path]; ok && from.forbids(w) && !j.isOpened(w.Path, path) && !j.isOpened(from.path, from.path) {
			return deny(w.Path, "protected, because "+display.Escape(from.path)+" leads to it", allowWrite(path))
		}
	}
	redirects := w.Op == Symlink || w.Op == Rename || w.Op == Remove || w.view.to == w.Path
	if from, ok := j.survey.ways[w.Path]; ok && redirects && from.forbids(w) && !j.isOpened(w.Path, w.Path) {
		return deny(w.Path, "lies on the way from the protected "+display.Escape(from.path)+" to its target", allowWrite(w.Path))
	}
	return nil
}

// forbids makes room for deleting below the top level, for moving link and
// target together, and for links that are gone.
func (o origin) forbids(w write) bool {
	if o.anchored {
		return true
	}
	return w.Op != Remove && !subtree.Within(o.path, w.view.from) && view{}.has(o.path)
}
