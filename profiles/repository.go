package profiles

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/gitconfig"
)

// markRepository opens the workspace's git folder if it lies elsewhere, and
// protects the files that git's configuration runs or includes.
func (l *loader) markRepository() {
	l.guardRepositoriesAbove()
	var configs []*node
	if gitDir := l.findGitDir(); gitDir != nil {
		common := gitDir
		if isLinkedWorktree(l.tree, gitDir) {
			common = gitDir.parent.parent
		}
		l.markGitDir(gitDir, common)
		configs = append(configs, l.tree.find(common, "config"), l.tree.find(gitDir, "config.worktree"))
	}
	if global := l.absoluteVariable("GIT_CONFIG_GLOBAL"); global != "" {
		configs = append(configs, l.tree.find(nil, global))
	}
	if l.home != nil {
		configs = append(configs, l.tree.find(l.home, ".gitconfig"), l.tree.find(l.baseDir("XDG_CONFIG_HOME", ".config"), "git/config"))
	}
	// Includes join the list; the limit is past git's own depth of ten.
	const mostConfigs = 64
	for i := 0; i < len(configs) && i < mostConfigs; i++ {
		for _, included := range l.protectNamedByGit(configs[i]) {
			if !slices.Contains(configs, included) {
				configs = append(configs, included)
			}
		}
	}
}

// guardRepositoriesAbove covers a workspace in a temporary folder. git looks
// upwards when the workspace has no repository, or a command has damaged it.
func (l *loader) guardRepositoriesAbove() {
	for dir := l.workspace.parent; l.workspaceWritable && dir != nil; dir = dir.parent {
		if !l.isTemporary(dir) {
			continue
		}
		if dotGit := l.tree.pin(dir, ".git"); dotGit == l.tree.child(dir, ".git") && isRepository(l.tree, dotGit) {
			l.makeWritable(dotGit, areaGuarded, &originGitDir)
		} else {
			l.protect(dotGit, &originGitAbove)
		}
		// A bare repository needs this file.
		l.protect(l.tree.pin(dir, "HEAD"), &originGitAbove)
	}
}

// findGitDir returns the folder that the workspace's .git is or points at.
func (l *loader) findGitDir() *node {
	dotGit := l.tree.find(l.workspace, ".git")
	if dotGit.missing {
		return nil
	}
	// A .git that moved away would take its hooks out of the rules' reach.
	l.tree.pin(l.workspace, ".git")
	if !l.tree.child(dotGit, "HEAD").missing {
		return dotGit
	}
	if target, ok := strings.CutPrefix(readLine(dotGit), "gitdir: "); ok {
		return l.tree.pin(l.workspace, target)
	}
	return nil
}

func readLine(file *node) string {
	// A file that can't be read points nowhere.
	data, _ := readRegularFile(file.path)
	if len(data) > maxPath {
		return ""
	}
	return strings.TrimRight(string(data), "\r\n")
}

func isRepository(t *tree, dir *node) bool {
	return !t.child(dir, "HEAD").missing && !t.child(dir, "objects").missing && !t.child(dir, "refs").missing
}

// isLinkedWorktree goes by where the folder lies, not by its commondir file,
// which could name any repository.
func isLinkedWorktree(t *tree, gitDir *node) bool {
	return gitDir.parent != nil && filepath.Base(gitDir.parent.path) == "worktrees" && isRepository(t, gitDir.parent.parent)
}

// markGitDir opens a git folder only if it names the workspace in turn. Anyone
// can write a pointer to a folder, but only who could write the folder can
// have made it point back.
func (l *loader) markGitDir(gitDir, common *node) {
	if !isRepository(l.tree, common) {
		return
	}
	if filepath.Base(common.path) != ".git" {
		l.tree.mark(common).gitDir = true
	}
	if l.workspace.holds(common) || !l.policy.judgeWrite(l.workspace.path).allowed || l.isHomeOrAbove(common) {
		return
	}
	switch {
	case l.pointsBack(gitDir, common):
		l.makeWritable(common, areaGuarded, &originGitDir)
	case !l.policy.judgeWrite(common.path).allowed:
		l.warn("the workspace's .git leads to %q, which does not point back, so it stays read-only; if it is yours, pass --allow-write with that path", common.path)
	}
}

func (l *loader) pointsBack(gitDir, common *node) bool {
	if gitDir != common {
		back := readLine(l.tree.child(gitDir, "gitdir"))
		dir, name := filepath.Split(back)
		return name == ".git" && l.namesWorkspace(gitDir, dir)
	}
	return slices.ContainsFunc(readGitConfig(l.tree.child(gitDir, "config")), func(entry gitconfig.Entry) bool {
		return entry.Key() == "core.worktree" && l.namesWorkspace(gitDir, entry.Value)
	})
}

// namesWorkspace follows no symlink that a command could have made in the place
// of a worktree that is gone.
func (l *loader) namesWorkspace(from *node, path string) bool {
	target, planted := l.findGranted(from, path)
	return target == l.workspace && planted == nil
}

func readGitConfig(file *node) []gitconfig.Entry {
	if file.missing {
		return nil
	}
	// git refuses to run with a file that it can't read or parse.
	data, _ := readRegularFile(file.path)
	entries, _ := gitconfig.Parse(data)
	return entries
}

// protectNamedByGit protects what a config file names, and returns its includes.
func (l *loader) protectNamedByGit(config *node) (includes []*node) {
	for _, entry := range readGitConfig(config) {
		isInclude := entry.Name == "path" && (entry.Section == "include" || entry.Section == "includeif")
		isRun := entry.Section == "core" && (entry.Name == "hookspath" || entry.Name == "fsmonitor" && strings.Contains(entry.Value, "/"))
		if !isInclude && !isRun || entry.Value == "" || len(entry.Value) > maxPath {
			continue
		}
		dir := l.workspace
		if isInclude {
			dir = config.parent
		}
		from, rest, err := l.start(dir, entry.Value)
		if err != nil {
			continue
		}
		named := l.tree.pin(from, rest)
		l.protect(named, &originGitNamed)
		if isInclude {
			includes = append(includes, named)
		}
	}
	return includes
}
