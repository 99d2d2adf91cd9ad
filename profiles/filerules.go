package profiles

import (
	"slices"
	"strings"
)

// FileRules is a [Policy]'s answers about paths, as lists for a back end.
// Paths are literal and free of symlinks, and may not exist. Each covers what
// lies below it. Where two lists disagree, the longer path wins, and a deny
// glob always does.
type FileRules struct {
	Writable []WritableRoot
	// WritableGlobs are writable too, and guarded, but not in an Unwritable path.
	WritableGlobs []Glob
	// Devices are the device files and folders that can be read and written.
	Devices []string

	// Unreadable paths are unwritable too.
	Unreadable []string
	// UnreadableFound are those of them that existed when the policy was loaded.
	UnreadableFound []string
	ReadExceptions  []string
	UnreadableGlobs []Glob
	// ReadOnlyWithin, if not empty, lists the only trees that can be read.
	ReadOnlyWithin []string

	// Unwritable lists the refused paths that lie in a writable tree, apart
	// from those that ProtectedNames cover.
	Unwritable      []string
	UnwritableGlobs []Glob
	// ProtectedNames are read-only at any depth of a guarded root, in any
	// letter case. Some have several components, such as ".git/hooks".
	ProtectedNames []string
	// DependencyFolders hold other people's packages. Below one, only git's
	// names are protected.
	DependencyFolders []string
	// GitDirs are the workspace's git folders that are not named .git.
	GitDirs []string

	UnixSockets []string
	PrivateTmp  bool
	Supervise   bool
	GitConfig   GitConfig
}

// A WritableRoot is a tree that the command can change.
type WritableRoot struct {
	Path string
	// Guarded says that the protected names hold in it. They don't in
	// temporary folders and caches.
	Guarded bool
}

// Files lists the rules on paths. It asks [Policy.Read] and [Policy.Write] about
// each path that a rule names, so the lists can't disagree with them.
func (p *Policy) Files() FileRules { return p.files() }

func (p *Policy) listFiles() FileRules {
	settings := &p.merged.Sandbox.Filesystem
	files := FileRules{
		Devices: devices, DependencyFolders: dependencyFolders, ProtectedNames: slices.Clone(gitNames),
		UnreadableGlobs: p.paths.denyRead.export(), UnwritableGlobs: p.paths.denyWrite.export(),
		PrivateTmp: *settings.PrivateTmp, Supervise: *settings.Supervise, GitConfig: settings.GitConfig,
	}
	for _, group := range &toolingNames {
		files.ProtectedNames = append(files.ProtectedNames, group.names...)
	}
	if p.paths.plan == nil {
		files.WritableGlobs = p.paths.allowWrite.export()
	}
	if p.paths.blocked != nil {
		files.ReadOnlyWithin = slices.Clone(devices)
	}
	files.ReadExceptions = slices.Clone(devices)
	list := fileLister{p, &files, map[string]surroundings{}}
	for _, n := range p.paths.tree.marked {
		before := len(files.Unreadable)
		if list.add(n.path, n.marks); len(files.Unreadable) > before && !n.missing {
			files.UnreadableFound = append(files.UnreadableFound, n.path)
		}
	}
	for _, path := range p.grants.read {
		if n := p.paths.tree.nodes[fold(path)]; n == nil || n.marks == nil {
			list.add(path, &marks{})
		}
	}
	for _, path := range p.grants.write {
		if !slices.Contains(p.grants.read, path) {
			list.add(path, &marks{})
		}
	}
	return files
}

type fileLister struct {
	policy *Policy
	files  *FileRules
	// parents saves judging a folder again for each rule in it.
	parents map[string]surroundings
}

type surroundings struct {
	unreadable hit
	writable   bool
}

func (l fileLister) surroundingsIn(dir string) surroundings {
	known, ok := l.parents[dir]
	if !ok {
		known.unreadable, _ = l.policy.judgeRead(dir)
		// A protected name may be writable inside, as .git is, or by an exception.
		write := l.policy.judgeWrite(dir)
		known.writable = write.allowed || write.origin.ground.isByName()
		l.parents[dir] = known
	}
	return known
}

// add lists a path where its answers differ from its parent's.
func (l fileLister) add(path string, m *marks) {
	p, files, outer := l.policy, l.files, l.surroundingsIn(path[:max(1, strings.LastIndexByte(path, '/'))])
	l.addReading(path, outer.unreadable)
	switch write := p.judgeWrite(path); {
	case write.allowed && (m.writable != nil || slices.Contains(p.grants.write, path)):
		files.Writable = append(files.Writable, WritableRoot{path, write.guarded})
	case write.allowed || write.origin.ground.isByName():
	case outer.writable || len(files.WritableGlobs) > 0 && (write.origin != p.paths.outside || m.area == areaReserved):
		files.Unwritable = append(files.Unwritable, path)
	}
	if m.gitDir {
		files.GitDirs = append(files.GitDirs, path)
	}
	if m.socket != nil && p.UnixSocket(path).Allowed {
		files.UnixSockets = append(files.UnixSockets, path)
	}
}

func (l fileLister) addReading(path string, around hit) {
	files, blocked := l.files, l.policy.paths.blocked
	refusal, _ := l.policy.judgeRead(path)
	switch {
	case refusal.origin == nil && around.origin != nil && around.origin != blocked:
		files.ReadExceptions = append(files.ReadExceptions, path)
	case refusal.origin != nil && refusal.origin != blocked && (around.origin == nil || around.origin == blocked || path == "/"),
		refusal.origin != nil && around.origin == nil:
		files.Unreadable = append(files.Unreadable, path)
	}
	if blocked != nil && refusal.origin == nil && (around.origin != nil || path == "/") {
		files.ReadOnlyWithin = append(files.ReadOnlyWithin, path)
	}
}
