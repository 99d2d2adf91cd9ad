// Package mounts plans what a run's mount namespace shows.
//
// Under a supervisor the mounts are a second line of defence, and make access(2)
// tell the truth. Without one, they are what holds the protected paths.
package mounts

import (
	"cmp"
	"os"
	"path"
	"slices"

	"github.com/jail-sandbox/jail/internal/subtree"
	"github.com/jail-sandbox/jail/profiles"
)

// Kind is what a mount does to its path.
type Kind string

// The kinds of mount. What none covers is read-only.
const (
	Writable Kind = "writable"
	ReadOnly Kind = "read-only"
	// Hidden can't be read or listed.
	Hidden Kind = "hidden"
	// Private is an empty, writable folder of the run's own.
	Private Kind = "private"
)

// A Mount covers a path that exists.
type Mount struct {
	Kind  Kind
	Path  string
	IsDir bool
}

// A Plan lists mounts with parents first.
type Plan []Mount

const sharedMemory = "/dev/shm"

// ForWrites opens the writable trees. The command will start in dir.
func ForWrites(policy *profiles.Policy, files *profiles.FileRules, dir string, supervised bool) Plan {
	var plan Plan
	for _, root := range files.Writable {
		isTemp := !root.Guarded && root.Path != policy.CacheDir()
		switch {
		case isTemp && (files.PrivateTmp || root.Path == sharedMemory && !usesSharedMemory(policy, files, dir)):
			plan.add(Private, root.Path)
		case supervised && root.Guarded:
			plan.add(Writable, NearestFolder(root.Path))
		default:
			plan.add(Writable, root.Path)
		}
	}
	if supervised {
		for _, glob := range files.WritableGlobs {
			plan.add(Writable, NearestFolder(glob.Root))
		}
	}
	return plan
}

// usesSharedMemory reports whether the run needs files in the host's /dev/shm.
func usesSharedMemory(policy *profiles.Policy, files *profiles.FileRules, dir string) bool {
	return subtree.Within(dir, sharedMemory) || subtree.Within(policy.Home(), sharedMemory) ||
		slices.ContainsFunc(files.Writable, func(root profiles.WritableRoot) bool {
			return root.Path != sharedMemory && subtree.Within(root.Path, sharedMemory)
		})
}

// NearestFolder stands in for a file that may yet be made or replaced.
func NearestFolder(file string) string {
	for ; file != "/"; file = path.Dir(file) {
		if info, err := os.Lstat(file); err == nil && info.IsDir() {
			break
		}
	}
	return file
}

func (p *Plan) add(kind Kind, file string) {
	if info, err := os.Lstat(file); err == nil {
		*p = append(*p, Mount{kind, file, info.IsDir()})
	}
}

// HideFolders covers the unreadable folders, whose names Landlock would list.
func (p *Plan) HideFolders(files *profiles.FileRules) {
	for _, file := range files.UnreadableFound {
		if HasException(files, file) {
			continue
		}
		if info, err := os.Lstat(file); err == nil && info.IsDir() {
			*p = append(*p, Mount{Hidden, file, true})
		}
	}
}

// HasException reports whether something below an unreadable path stays open.
func HasException(files *profiles.FileRules, unreadable string) bool {
	below := func(file string) bool { return subtree.Within(file, unreadable) }
	return slices.ContainsFunc(files.ReadExceptions, below) || slices.ContainsFunc(files.UnixSockets, below)
}

// Hold covers refused paths for a run that has no supervisor to refuse them.
func (p *Plan) Hold(policy *profiles.Policy, files *profiles.FileRules, refused []string) {
	for _, file := range refused {
		if policy.Read(file).Allowed || HasException(files, file) {
			p.add(ReadOnly, file)
		} else {
			p.add(Hidden, file)
		}
	}
}

// Ordered puts parents first, and drops the mounts that would change nothing.
func (p Plan) Ordered() Plan {
	slices.SortStableFunc(p, func(a, b Mount) int { return cmp.Compare(len(a.Path), len(b.Path)) })
	var needed Plan
	for _, mount := range p {
		around := needed.Around(mount.Path)
		switch {
		case around == Hidden, around == mount.Kind && around != Private:
		case around == Private && mount.Kind != Writable && mount.Kind != Private:
		default:
			needed = append(needed, mount)
		}
	}
	return needed
}

// Around returns the kind of the last mount that covers a path.
func (p Plan) Around(file string) Kind {
	for _, mount := range slices.Backward(p) {
		if subtree.Within(file, mount.Path) {
			return mount.Kind
		}
	}
	return ReadOnly
}

// PrivateDirs lists where the run sees something other than the host's files.
func (p Plan) PrivateDirs() []string {
	dirs := []string{"/proc"}
	for _, mount := range p {
		if mount.Kind == Private {
			dirs = append(dirs, mount.Path)
		}
	}
	return dirs
}
