package launcher

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/verdict"
)

// claimExclusion reports whether the command runs outside the sandbox by
// sandbox.excludedCommands. That names programs, so it does not stretch to one
// that a sandboxed command could have put there; nor is any left on its PATH.
func (r *run) claimExclusion(outcome gate.Outcome) bool {
	if outcome.Analysis == nil || len(r.policy.Settings().Sandbox.ExcludedCommands) == 0 || !verdict.Excluded(r.policy, outcome.Analysis) {
		return false
	}
	path := r.withoutPlantable(searchPath(r.env))
	for _, argv := range outcome.Commands {
		if len(argv) == 0 {
			continue
		}
		file, err := r.find(argv[0], r.env)
		if path == "" || err == nil && r.isPlantable(file) {
			r.journal.Notice(fmt.Sprintf("%s stays in the sandbox despite sandbox.excludedCommands, because sandboxed commands can replace it",
				display.ShellQuote(argv[0])))
			return false
		}
	}
	r.env = setEnv(r.env, "PATH", path)
	for _, name := range codePaths {
		if list, set := lookupEnv(r.env, name); set {
			r.env = unsetEnv(r.env, name)
			if list = r.withoutPlantable(list); list != "" {
				r.env = setEnv(r.env, name, list)
			}
		}
	}
	return true
}

// codePaths name files and folders from which shells, loaders and interpreters take code.
var codePaths = [...]string{
	"BASH_ENV", "ENV", "LD_PRELOAD", "LD_AUDIT", "LD_LIBRARY_PATH", "DYLD_INSERT_LIBRARIES", "DYLD_LIBRARY_PATH",
	"PYTHONPATH", "NODE_PATH", "PERL5LIB", "RUBYLIB",
}

// withoutPlantable drops from a list like PATH what a sandboxed command could fill.
func (r *run) withoutPlantable(list string) string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(list), func(path string) bool {
		return !filepath.IsAbs(path) || r.isPlantable(filepath.Join(path, "program"))
	}), string(filepath.ListSeparator))
}

// isPlantable reports whether a sandboxed command could choose what lies at an
// absolute path, by writing to it or to a link on the way.
func (r *run) isPlantable(path string) bool {
	if r.policy.Write(r.policy.Resolve(path)).Allowed {
		return true
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if r.policy.Write(filepath.Join(r.policy.Resolve(filepath.Dir(path)), filepath.Base(path))).Allowed {
			return true
		}
	}
	return false
}
