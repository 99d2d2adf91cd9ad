package toolcache

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
)

// pip looks in its cache before it writes anything, so a Python project at the
// top of the workspace has to be the sign to lend.
func (c *Caches) pip(userCaches string) {
	if runtime.GOOS == "darwin" {
		userCaches = below(c.policy.Home(), "Library/Caches")
	}
	users := cmp.Or(c.get("PIP_CACHE_DIR"), below(userCaches, "pip"))
	if !c.redirect("PIP_CACHE_DIR", users, "pip") || !exists(users) {
		return
	}
	lists := []string{c.projectFile("requirements.txt"), c.projectFile("pyproject.toml"), c.projectFile("setup.py")}
	if !slices.ContainsFunc(lists, exists) {
		return
	}
	c.lendNow("pip", stamp(append(lists, users)...), func(l *lender) {
		for _, name := range [...]string{"http", "http-v2", "wheels"} {
			l.mirror(filepath.Join(users, name), name, pipMethod)
		}
	})
}

// pipMethod links responses and wheels, which pip replaces by a rename.
func pipMethod(relative string) method {
	switch filepath.Ext(relative) {
	case ".lock":
		return skip
	case ".json":
		return (*lender).copy
	}
	return (*lender).link
}
