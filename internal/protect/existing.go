package protect

import (
	"fmt"
	"maps"
	"slices"

	"github.com/jail-sandbox/jail/profiles"
)

// Existing scans the guarded trees for protected paths, and returns the topmost
// ones in order. It is for runs with no supervisor, which can hold only what
// exists. A symlink is listed along with its target.
func Existing(policy *profiles.Policy) ([]string, error) {
	j := New(policy, nil)
	var found set
	for _, root := range j.files().Writable {
		if root.Guarded {
			if err := j.collect(root.Path, &found); err != nil {
				return nil, fmt.Errorf("cannot look for protected paths: %w; make that folder readable", err)
			}
		}
	}
	for target := range j.survey.targets {
		if (view{}).has(target) && !j.isOpened(target, target) {
			found.add(target)
		}
	}
	return slices.Sorted(maps.Keys(found)), nil
}

func (j *Judge) collect(dir string, found *set) error {
	entries, err := list(dir, -1)
	if err != nil {
		if isMissing(err) || !isOurs(dir) {
			return nil // The command cannot get in there either.
		}
		return err
	}
	j.surveyFolder(dir)
	for _, e := range entries {
		path := dir + "/" + e.Name()
		if j.isHeld(path, e.IsDir()) {
			found.add(path)
		} else if e.IsDir() {
			if err := j.collect(path, found); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *Judge) isHeld(path string, isDir bool) bool {
	decision := j.policy.Write(path)
	if !decision.Allowed && decision.Ground != profiles.ProtectedGit {
		return true
	}
	switch at := j.locate(path, view{}); at.role {
	case noRole:
		return j.unlessModuleData(path, decision, view{}) != nil
	case configLock, sequence, frame:
		return false
	default:
		return (!isDir || at.role == hooks) && !j.isOpened(path, at.anchor)
	}
}
