package landlock

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/linuxrun"
	"github.com/jail-sandbox/jail/internal/mounts"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/subtree"
	"github.com/jail-sandbox/jail/internal/supervisor"
	"github.com/jail-sandbox/jail/profiles"
)

// A plan is a policy as this kernel will hold it.
type plan struct {
	supervisor.Tier
	spec       *sandbox.Spec
	files      profiles.FileRules
	supervised bool
	mounts     mounts.Plan
	// sorted keeps what [plan.boundaries] worked out.
	sorted boundaries
	early  *earlyRules
}

// newPlan uses namespaces unless noNamespaces says why not.
func newPlan(spec *sandbox.Spec, abi int, noNamespaces error, watch *linuxrun.Watch) (*plan, error) {
	p := &plan{spec: spec, files: spec.Policy.Files(), supervised: watch == nil}
	p.LandlockABI, p.Namespaces = abi, noNamespaces == nil
	if os.Geteuid() != 0 {
		p.files.Unreadable = slices.DeleteFunc(slices.Clone(p.files.Unreadable), p.isClosedByMode)
	}
	p.HoldsReads = p.supervised && p.readsNeedSupervisor()
	if !p.Namespaces {
		return p, p.checkWithoutNamespaces(noNamespaces, watch)
	}
	p.mounts = mounts.ForWrites(spec.Policy, &p.files, spec.Dir, p.supervised)
	if !p.HoldsReads {
		p.mounts.HideFolders(&p.files)
	}
	if !p.supervised {
		for _, path := range p.files.Unreadable {
			if p.inWritableTree(path) && mounts.HasException(&p.files, path) {
				return nil, watch.Lacks("an exception inside the unreadable " + path)
			}
		}
		p.mounts.Hold(spec.Policy, &p.files, slices.Concat(watch.Existing, p.files.Unreadable))
	}
	p.mounts = p.mounts.Ordered()
	p.PrivateDirs = p.mounts.PrivateDirs()
	return p, nil
}

func (p *plan) checkWithoutNamespaces(why error, watch *linuxrun.Watch) error {
	switch {
	case watch != nil:
		return watch.Lacks(fmt.Sprintf("the protected paths without namespaces (%v)", why))
	case p.files.PrivateTmp:
		return &sandbox.UnavailableError{
			Protection: "sandbox.filesystem.privateTmp", Cause: fmt.Errorf("it needs namespaces (%w)", why), Fix: "turn it off",
		}
	}
	return nil
}

// isClosedByMode spots the system's secrets that this user can't read anyway.
// Leaving them out saves a rule for each entry of /etc.
func (p *plan) isClosedByMode(path string) bool {
	return subtree.Within(path, "/etc") && p.spec.Policy.Read(path).Ground == profiles.SecretStore && !p.inWritableTree(path) &&
		(!slices.Contains(p.files.UnreadableFound, path) || unix.Access(path, unix.R_OK) != nil && unix.Access(path, unix.X_OK) != nil)
}

func (p *plan) inWritableTree(path string) bool {
	return slices.ContainsFunc(p.files.Writable, func(root profiles.WritableRoot) bool { return subtree.Within(path, root.Path) })
}

// readsNeedSupervisor reports whether grants on what exists now would hide what
// the command makes later, or show what a pattern forbids.
func (p *plan) readsNeedSupervisor() bool {
	if len(p.files.UnreadableGlobs) > 0 || slices.ContainsFunc(p.files.Unreadable, p.inWritableTree) {
		return true
	}
	if p.spec.Dir != "" && !p.spec.Policy.Read(p.spec.Dir).Allowed {
		return true // No mount can cover the folder that the command is already in.
	}
	return slices.ContainsFunc(p.files.WritableGlobs, func(glob profiles.Glob) bool { return !p.isGrantedWhole(glob.Root) }) ||
		slices.ContainsFunc(p.files.Writable, func(root profiles.WritableRoot) bool {
			return root.Guarded && !p.isGrantedWhole(root.Path)
		})
}

// isGrantedWhole reports whether one rule covers all that may appear at a path.
func (p *plan) isGrantedWhole(path string) bool {
	dir := mounts.NearestFolder(path)
	return p.spec.Policy.Read(dir).Allowed &&
		!slices.ContainsFunc(p.files.Unreadable, func(secret string) bool { return subtree.Within(secret, dir) })
}
