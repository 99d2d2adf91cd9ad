package profiles

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/jail-sandbox/jail/internal/builtin"
)

// An origin is a rule and where it comes from.
type origin struct {
	rule, source string
	ground       Ground
	// final says that no flag or approval overrules it.
	final bool
}

var (
	originWorkspace = origin{"the workspace is writable", sourceBuiltIn, Granted, false}
	originGitDir    = origin{"the workspace's git folder is writable", sourceBuiltIn, Granted, false}
	originTemp      = origin{"temporary folders are writable", sourceBuiltIn, Granted, false}
	originCache     = origin{"the workspace's private cache is writable", sourceBuiltIn, Granted, false}
	originDevice    = origin{"the usual devices are open", sourceBuiltIn, Granted, false}
	originReadable  = origin{"all but secret stores is readable", sourceBuiltIn, Unlisted, false}
	originApproval  = origin{"approved by a person", "approval", Granted, false}

	originOutside     = origin{"outside the workspace", sourceBuiltIn, Unlisted, false}
	originNoWorkspace = origin{"no workspace: the current folder is the home directory or above it", sourceBuiltIn, Unlisted, false}
	originOtherDevice = origin{"only the usual devices are open", sourceBuiltIn, Unlisted, false}
	originNoSocket    = origin{"the host's Unix sockets are closed", sourceBuiltIn, Unlisted, false}

	originSecret        = origin{"secret store", sourceBuiltIn, SecretStore, false}
	originData          = origin{"secret store: jail's data directory", sourceBuiltIn, SecretStore, true}
	originSecretFile    = origin{"secret store: the file of a secret in the settings", sourceBuiltIn, SecretStore, true}
	originProxyPassword = origin{"secret store: settings that hold a proxy's password", sourceBuiltIn, SecretStore, true}

	originOwn       = origin{"protected path: jail's own files", sourceBuiltIn, ProtectedFixed, true}
	originStartup   = origin{"protected path: runs outside the sandbox", sourceBuiltIn, ProtectedFixed, false}
	originHook      = origin{"protected path: a hook runs it outside the sandbox", sourceBuiltIn, ProtectedFixed, false}
	originGitNamed  = origin{"protected path: git's configuration runs or includes it", sourceBuiltIn, ProtectedFixed, false}
	originGitAbove  = origin{"protected path: git would take it for the workspace's repository", sourceBuiltIn, ProtectedFixed, false}
	originGitHooks  = origin{"protected path: git hooks", sourceBuiltIn, ProtectedGit, false}
	originGitConfig = origin{"protected path: git configuration", sourceBuiltIn, ProtectedGit, false}
	originGitLink   = origin{"protected path: redirects git", sourceBuiltIn, ProtectedGit, false}
)

// markDefaults marks what holds with no settings at all.
func (l *loader) markDefaults() {
	l.markAreas()
	for _, home := range l.homes {
		l.markHome(home)
	}
	for _, path := range builtin.SystemSecrets {
		l.hide(l.tree.trust(nil, path), &originSecret)
	}
	l.eachRelocated(relocatedSecrets, func(n *node) { l.hide(n, &originSecret) })
	l.eachRelocated(relocatedProtected, func(n *node) { l.protect(n, &originStartup) })
	l.markOwnFiles()
}

func (l *loader) markAreas() {
	for _, home := range l.homes {
		l.tree.mark(home).area = areaHome
	}
	for _, dir := range [...]string{"/dev", "/proc", "/sys"} {
		l.tree.mark(l.tree.find(nil, dir)).area = areaReserved
	}
	l.tree.mark(l.cacheRoot).area = areaReserved
	for _, temp := range l.temps {
		l.makeWritable(temp, areaTemp, &originTemp)
	}
	l.policy.paths.outside = &originNoWorkspace
	if l.workspaceWritable {
		l.policy.paths.outside = &originOutside
		l.makeWritable(l.workspace, areaGuarded, &originWorkspace)
	}
	if l.cacheDir.target != "" {
		l.warn("the cache %q is a symlink, so it is not writable; remove it", l.cacheDir.path)
		return
	}
	l.makeWritable(l.tree.pin(l.cacheDir, ""), areaCache, &originCache)
}

func (l *loader) makeWritable(n *node, as area, from *origin) {
	marks := l.tree.mark(n)
	marks.area, marks.writable = as, from
}

func (l *loader) markHome(home *node) {
	defer home.list()()
	defer l.tree.find(home, ".config").list()()
	l.eachInHome(home, homeSecrets, func(n *node) { l.hide(n, &originSecret) })
	l.eachInHome(home, linkedStores, l.hideLinkTargets)
	l.eachInHome(home, homeProtected, func(n *node) { l.protect(n, &originStartup) })
	l.eachInHome(home, []string{".local/state/jail"}, func(n *node) { l.hide(n, &originData) })
	l.eachInHome(home, []string{".config/jail"}, func(n *node) { l.protect(n, &originOwn) })
	l.openAgentWorktree(home)
}

// eachInHome visits paths of a home directory, and their XDG counterparts.
func (l *loader) eachInHome(home *node, paths []string, visit func(*node)) {
	for _, path := range paths {
		visit(l.tree.trust(home, path))
	}
	if home != l.homes[0] {
		return
	}
	for _, base := range [...]relocation{
		{"XDG_CONFIG_HOME", ".config/"}, {"XDG_DATA_HOME", ".local/share/"},
		{"XDG_STATE_HOME", ".local/state/"}, {"XDG_CACHE_HOME", ".cache/"},
	} {
		dir := l.absoluteVariable(base.variable)
		if dir == "" {
			continue
		}
		moved := l.tree.trust(nil, dir)
		for _, path := range paths {
			if rest, ok := strings.CutPrefix(path, base.below); ok {
				visit(l.tree.trust(moved, rest))
			}
		}
	}
}

func (l *loader) eachRelocated(relocations []relocation, visit func(*node)) {
	for _, moved := range relocations {
		for _, path := range filepath.SplitList(l.getenv(moved.variable)) {
			if filepath.IsAbs(path) {
				visit(l.tree.pin(l.tree.pin(nil, path), moved.below))
			}
		}
	}
}

func (l *loader) hideLinkTargets(store *node) {
	const mostEntries = 256
	if store.marks == nil || store.marks.secret == nil {
		return
	}
	// What could not be listed is closed all the same, but for links out of it.
	names, _ := readNames(store, mostEntries)
	for _, name := range names {
		if l.tree.child(store, name).target != "" {
			if target := l.tree.trust(store, name); !target.holds(l.workspace) {
				l.hide(target, &originSecret)
			}
		}
	}
}

func (l *loader) markOwnFiles() {
	l.hide(l.dataDir, &originData)
	for _, parent := range l.system.fallbacks {
		// Anyone can make this name, so a symlink there is not followed.
		dir := l.tree.child(l.tree.trust(nil, parent), filepath.Base(fallbackFolder(parent)))
		if dir.target == "" {
			l.tree.mark(l.tree.pin(dir, "")).area = areaReserved
			// Hiding a name in /tmp slows every read, so one that is not in use is left.
			if state := l.tree.pin(dir, "state"); !state.missing {
				l.hide(state, &originData)
			}
		}
	}
	if l.configDir != nil {
		l.protect(l.configDir, &originOwn)
	}
	l.protectOwn(nil, filepath.Dir(managedFile))
	if binary, err := os.Executable(); err == nil {
		folder := l.protectOwn(nil, binary).parent
		l.protectOwn(folder, "jail-bash")
	}
}

func (l *loader) protectOwn(from *node, path string) *node {
	n := l.tree.pin(from, path)
	l.protect(n, &originOwn)
	return n
}

func (l *loader) hide(n *node, from *origin) {
	if !l.isTooWide(n) {
		marks := l.tree.mark(n)
		marks.secret = firmer(marks.secret, from)
	}
}

func (l *loader) protect(n *node, from *origin) {
	if !l.isTooWide(n) {
		marks := l.tree.mark(n)
		marks.protected = firmer(marks.protected, from)
	}
}

// isTooWide passes over a built-in path that leads to /dev/null, as a history
// that is turned off does, or to a folder that everything else needs.
func (l *loader) isTooWide(n *node) bool {
	if n.missing {
		return false
	}
	for _, temp := range l.temps {
		if n == temp {
			return true
		}
	}
	return l.isHomeOrAbove(n) || isDevice(n.path)
}

// openAgentWorktree opens a workspace that is one of the checkouts that agents
// keep in their own, protected folder.
func (l *loader) openAgentWorktree(home *node) {
	for _, agent := range [...]string{".claude", ".codex", ".cursor", ".gemini"} {
		if dir := l.tree.find(home, agent); dir.holds(l.workspace) && strings.HasPrefix(l.workspace.path[len(dir.path):], "/worktrees/") {
			l.tree.mark(l.workspace).lifted = true
		}
	}
}

func firmer(old, next *origin) *origin {
	if old == nil || next.final && !old.final {
		return next
	}
	return old
}
