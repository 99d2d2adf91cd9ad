package profiles

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (l *loader) findWorkspace() error {
	dir := l.options.Dir
	if !filepath.IsAbs(dir) {
		current, err := os.Getwd()
		if err != nil {
			return fmt.Errorf("cannot find the current folder: %w; change to one that exists", err)
		}
		dir = current + "/" + dir
	}
	l.dir = l.tree.find(nil, dir)
	if named := cmp.Or(l.options.Workspace, l.getenv("JAIL_WORKSPACE")); named != "" {
		l.workspaceWritable, l.policy.named = true, true
		return l.useWorkspace(named)
	}
	found := cmp.Or(l.options.SessionWorkspace, l.discover().path)
	err := l.useWorkspace(found)
	l.workspaceWritable = err == nil && !l.isHomeOrAbove(l.workspace)
	return err
}

// discover stops short of a temporary folder, where any run can leave a marker.
func (l *loader) discover() *node {
	for dir := l.dir; !l.isHomeOrAbove(dir) && !slices.Contains(l.temps, dir); dir = dir.parent {
		if !l.tree.child(dir, ".git").missing || !l.tree.child(dir, ".jail").missing {
			return dir
		}
	}
	return l.dir
}

func (l *loader) useWorkspace(path string) error {
	from, rest, err := l.start(l.dir, path)
	if err != nil {
		return err
	}
	l.workspace = l.tree.trust(from, rest)
	if info, err := os.Stat(l.workspace.path); err != nil || !info.IsDir() {
		return fmt.Errorf("the workspace %q is not a folder that can be opened; create it, or name another with --workspace", path)
	}
	l.policy.workspace = l.workspace.path
	l.policy.projectID = projectID(l.workspace.path)
	return nil
}

func projectID(workspace string) string {
	const longestName = 32
	name := strings.Map(func(r rune) rune {
		if isAlphanumeric(r) || r == '_' {
			return r
		}
		return '-'
	}, filepath.Base(workspace))
	name = strings.Trim(name[:min(len(name), longestName)], "-")
	sum := sha256.Sum256([]byte(workspace))
	return cmp.Or(name, "project") + "-" + hex.EncodeToString(sum[:8])
}
