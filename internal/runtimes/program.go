package runtimes

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/jail-sandbox/jail/profiles"
)

// Program returns the path by which a runtime should start jail. The one on PATH
// is preferred, since a package manager keeps it across upgrades.
func Program(policy *profiles.Policy) (string, error) {
	if onPath, err := exec.LookPath("jail"); err == nil && IsSelf(policy, onPath) {
		return onPath, nil
	}
	return os.Executable()
}

// IsSelf reports whether an absolute path leads to this program, by a name that
// no sandboxed command can replace.
func IsSelf(policy *profiles.Policy, path string) bool {
	self, err := os.Executable()
	if err != nil || !filepath.IsAbs(path) {
		return false
	}
	ours, _ := os.Stat(self)
	theirs, _ := os.Stat(path)
	return os.SameFile(ours, theirs) && !policy.Write(filepath.Join(policy.Resolve(filepath.Dir(path)), filepath.Base(path))).Allowed
}
