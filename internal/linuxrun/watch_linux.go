package linuxrun

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/protect"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/subtree"
	"github.com/jail-sandbox/jail/internal/supervisor"
	"github.com/jail-sandbox/jail/profiles"
)

// A Watch stands in for a supervisor: it lists the refused paths that exist, for
// mounts to hold, and looks for new ones after the run.
type Watch struct {
	spec   *sandbox.Spec
	reason string
	// Existing lists the refused paths in writable trees.
	Existing []string
	inodes   map[string]uint64
}

const switchedOff = "sandbox.filesystem.supervise is false"

// WatchFor returns what [Start] would first pass to its Prepare.
func WatchFor(policy *profiles.Policy) (*Watch, error) {
	if *policy.Settings().Sandbox.Filesystem.Supervise {
		return nil, nil //nolint:nilnil // No watch means a supervisor.
	}
	return newWatch(&sandbox.Spec{Policy: policy}, switchedOff)
}

func newWatch(spec *sandbox.Spec, reason string) (*Watch, error) {
	w := &Watch{spec: spec, reason: reason, inodes: map[string]uint64{}}
	files := spec.Policy.Files()
	for _, glob := range files.UnreadableGlobs {
		if !slices.ContainsFunc(files.Writable, func(root profiles.WritableRoot) bool { return root.Guarded && subtree.Within(glob.Root, root.Path) }) {
			return nil, w.Lacks("the rule against reading " + filepath.Join(glob.Root, glob.Pattern))
		}
	}
	if len(files.WritableGlobs) > 0 {
		glob := files.WritableGlobs[0]
		return nil, w.Lacks("the rule that allows writing " + filepath.Join(glob.Root, glob.Pattern))
	}
	protected, err := protect.Existing(spec.Policy)
	if err != nil {
		return nil, err
	}
	w.Existing = slices.Concat(protected, files.Unwritable)
	for _, path := range w.Existing {
		w.inodes[path] = inodeOf(path)
	}
	return w, nil
}

// inodeOf is 0 for a path that does not exist.
func inodeOf(path string) uint64 {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return 0
	}
	return stat.Ino
}

// Lacks refuses a protection that only a supervisor can give.
func (w *Watch) Lacks(protection string) error {
	return &sandbox.UnavailableError{
		Protection: protection, Cause: errors.New("there is no supervisor, since " + w.reason),
		Fix: "run jail where it can supervise, or do without that",
	}
}

func (w *Watch) warn(tier supervisor.Tier) {
	lost := []string{
		"a new or replaced protected path is only found after the run", "git cannot change an existing configuration",
		"refused writes go unexplained", "only programs that honour the proxy variables reach the network",
		"a secret that the host replaces during the run may become readable", "a file given as standard input can be changed",
	}
	if tier.LandlockABI == 1 {
		lost = append(lost, "files can't be renamed or linked from one folder to another")
	}
	if tier.LandlockABI < supervisor.ABIUnixSockets {
		lost = append(lost, "Unix sockets are refused")
	}
	if tier.LandlockABI < supervisor.ABIScopes {
		lost = append(lost, "the command can signal the process group that it started in")
	}
	w.spec.Observer.Notice("no supervisor, since " + w.reason + ": " + strings.Join(lost, "; "))
}

func (w *Watch) check() {
	protected, err := protect.Existing(w.spec.Policy)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.spec.Observer.Notice(err.Error())
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(protected, w.Existing)))) {
		if inode := inodeOf(path); inode != 0 && inode != w.inodes[path] {
			w.spec.Observer.Notice("the protected path " + display.ShellQuote(path) + " appeared during the run; check it before you go on")
		}
	}
}
