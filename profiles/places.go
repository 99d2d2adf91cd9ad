package profiles

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// places are the folders that a policy is built around.
type places struct {
	workspace, home   string
	dataDir, cacheDir string
	userFile          string
	projectID         string
	// named says that a flag or JAIL_WORKSPACE chose the workspace.
	named bool
}

func (l *loader) getenv(name string) string {
	for _, entry := range slices.Backward(l.options.Environ) {
		if len(entry) > len(name) && entry[len(name)] == '=' && entry[:len(name)] == name {
			return entry[len(name)+1:]
		}
	}
	return ""
}

// absoluteVariable passes over a relative path, as the XDG rules require: it
// would let the current folder supply settings.
func (l *loader) absoluteVariable(name string) string {
	if value := l.getenv(name); filepath.IsAbs(value) {
		return value
	}
	return ""
}

// findHomes finds the home directory, and the accounts' own homes, whose
// secrets stay closed whatever HOME says.
func (l *loader) findHomes() {
	passwd, _ := readRegularFile(l.system.passwd)
	home := l.absoluteVariable("HOME")
	if runtime.GOOS == "windows" {
		home = cmp.Or(home, l.absoluteVariable("USERPROFILE"))
	}
	if home != "" {
		l.home = l.tree.trust(nil, home)
		l.homes = append(l.homes, l.home)
	}
	for i, uid := range [...]string{strconv.Itoa(os.Geteuid()), l.getenv("SUDO_UID")} {
		dir := homeOf(passwd, uid)
		if dir == "" {
			continue
		}
		account := l.tree.trust(nil, dir)
		if i == 0 && l.home == nil {
			l.home = account
		}
		if !slices.Contains(l.homes, account) {
			l.homes = append(l.homes, account)
		}
	}
	if l.home != nil {
		l.policy.home = l.home.path
	}
}

func homeOf(passwd []byte, uid string) string {
	if uid == "" {
		return ""
	}
	needle := []byte(":" + uid + ":")
	for line := range bytes.Lines(passwd) {
		if !bytes.Contains(line, needle) {
			continue
		}
		if fields := strings.Split(string(line), ":"); len(fields) > 5 && fields[2] == uid && filepath.IsAbs(fields[5]) {
			return fields[5]
		}
	}
	return ""
}

func (l *loader) isHomeOrAbove(dir *node) bool {
	return dir == l.tree.root || slices.ContainsFunc(l.homes, dir.holds)
}

func (l *loader) findTemps() {
	for _, dir := range l.system.temps {
		if temp := l.tree.trust(nil, dir); !temp.missing {
			l.temps = append(l.temps, temp)
		}
	}
	named := l.absoluteVariable("TMPDIR")
	if named == "" {
		return
	}
	temp, planted := l.findGranted(nil, named)
	switch {
	case slices.Contains(l.temps, temp):
	case l.isHomeOrAbove(temp):
		l.warn("TMPDIR is %q, which is or holds a home directory, so it is not writable; point it at a folder of its own", named)
	case planted != nil && !l.isTemporary(temp):
		l.warnPlanted("TMPDIR", named, planted, temp)
	default:
		l.temps = append(l.temps, l.tree.trust(nil, named))
	}
}

// isTemporary reports whether every run can write n.
func (l *loader) isTemporary(n *node) bool {
	for ; n != nil; n = n.parent {
		if slices.Contains(l.temps, n) {
			return true
		}
		if slices.Contains(l.homes, n) {
			break
		}
	}
	return false
}

// start returns the node that a path as written is relative to, and the rest.
func (l *loader) start(dir *node, path string) (*node, string, error) {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return dir, path, nil
	}
	if l.home == nil {
		return nil, "", fmt.Errorf("%q needs a home directory; set HOME, or write the whole path", path)
	}
	return l.home, strings.TrimLeft(path[1:], "/"), nil
}

// baseDir returns an XDG base folder, or nil if there is neither it nor a home.
func (l *loader) baseDir(variable, inHome string) *node {
	if dir := l.absoluteVariable(variable); dir != "" {
		return l.tree.trust(nil, dir)
	}
	if l.home == nil {
		return nil
	}
	return l.tree.trust(l.home, inHome)
}

func (l *loader) findOwnFolders() {
	if config := l.baseDir("XDG_CONFIG_HOME", ".config"); config != nil {
		l.configDir = l.tree.trust(config, "jail")
		l.policy.userFile = filepath.Join(l.configDir.path, settingsName)
	}
	l.dataDir = l.ownFolder("XDG_STATE_HOME", ".local/state", "state")
	l.cacheRoot = l.ownFolder("XDG_CACHE_HOME", ".cache", "cache")
	l.cacheDir = l.tree.child(l.cacheRoot, l.policy.projectID)
	l.policy.dataDir, l.policy.cacheDir = l.dataDir.path, l.cacheDir.path
}

// ownFolder returns jail's folder in an XDG base folder, or a stand-in if that
// can't be written.
func (l *loader) ownFolder(variable, inHome, standIn string) *node {
	var usual *node
	if base := l.baseDir(variable, inHome); base != nil {
		usual = l.tree.trust(base, "jail")
		existing := usual
		for existing.missing {
			existing = existing.parent
		}
		// A HOME that doesn't exist, such as /nonexistent, is not ours to make.
		// Inside a jail neither folder is used, and making a stand-in is refused.
		if (!l.home.holds(usual) || !l.home.missing) && (canWrite(existing.path) || l.getenv("JAIL_ACTIVE") != "") {
			return usual
		}
	}
	for _, parent := range l.system.fallbacks {
		if dir := fallbackFolder(parent); claimFolder(dir) {
			// The tree may have seen the folder before it was made.
			claimed := l.tree.trust(nil, dir)
			claimed.missing = false
			return l.tree.trust(claimed, standIn)
		}
	}
	// Whoever writes there reports the failure; a run needs neither folder.
	return cmp.Or(usual, l.tree.find(nil, "/dev/null/jail/"+standIn))
}

func fallbackFolder(parent string) string { return parent + "/jail-" + strconv.Itoa(os.Geteuid()) }
