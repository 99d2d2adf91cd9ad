package verdict

import (
	"path"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/guard"
	"github.com/jail-sandbox/jail/internal/subtree"
)

// wipe asks before the removal of a tree that can't be made again.
func (j *judge) wipe(c *guard.Command, file guard.File) {
	if file.Shape == guard.Below || file.Unless != "" && exists(file.Unless) {
		return
	}
	roots := []string{file.Path}
	if file.Shape == guard.Glob {
		roots = j.expand(file.Path)
		if dir, ok := emptiedBy(file.Path); ok {
			roots = append([]string{dir}, roots...)
		}
	}
	for _, root := range roots {
		if what := j.precious(j.resolve(root, file.Use)); what != "" {
			if file.Unless != "" {
				what += ", since the cd to " + file.Unless + " would fail"
			}
			j.danger(c, guard.Danger{Name: "wipe", Why: "deletes " + what})
			return
		}
	}
}

// emptiedBy returns the folder of a glob that matches nearly all in it.
func emptiedBy(glob string) (dir string, ok bool) {
	for dir = glob; ; ok = true {
		parent, last := path.Split(strings.TrimRight(dir, "/"))
		if last == "" || !strings.Contains(last, "*") || strings.Trim(last, "*?.[]!^") != "" {
			return dir, ok
		}
		dir = parent
	}
}

func (j *judge) precious(name string) string {
	workspace, home := j.policy.Workspace(), j.policy.Home()
	switch {
	case name == "/":
		return "everything"
	case home != "" && subtree.Within(home, name):
		return "the home directory"
	case subtree.Within(workspace, name):
		return "the whole workspace"
	case name == path.Join(workspace, ".git"):
		return "the repository and its history"
	case slices.Contains([]string{"/bin", "/boot", "/etc", "/home", "/lib", "/opt", "/root", "/sbin", "/usr", "/usr/bin", "/usr/lib", "/var", "/Users", "/System"}, name):
		return "a system folder"
	}
	return ""
}
