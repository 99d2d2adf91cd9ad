package profiles

// FileRules is a [Policy]'s answers about paths, as lists for a back end.
// Paths are literal and free of symlinks, and may not exist. Each covers what
// lies below it. Where two lists disagree, the longer path wins, and a deny
// glob always does.
type FileRules struct {
	Writable []WritableRoot
	// WritableGlobs are writable too, and guarded.
	WritableGlobs []Glob
	// Devices are the device files and folders that can be read and written.
	Devices []string

	// Unreadable paths are unwritable too.
	Unreadable      []string
	ReadExceptions  []string
	UnreadableGlobs []Glob
	// ReadOnlyWithin, if not empty, lists the only trees that can be read.
	ReadOnlyWithin []string

	// Unwritable lists the refused paths that lie in a writable tree.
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

// Grants is what a person has approved for one run or session.
type Grants struct {
	// Read and Write hold literal paths.
	Read, Write []string
	// Hosts holds allowlist entries.
	Hosts []string
}
