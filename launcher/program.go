package launcher

import (
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/program"
	"github.com/jail-sandbox/jail/internal/sandbox"
)

func searchPath(env []string) string {
	if path, ok := lookupEnv(env, "PATH"); ok {
		return path
	}
	return program.DefaultPath
}

func (r *run) find(name string, env []string) (string, error) {
	return program.Find(name, searchPath(env), r.action.Dir)
}

// findShell passes over one that a sandboxed command could have put there,
// since it need not do what the guard read in the script.
func (r *run) findShell(env []string, names ...string) (string, error) {
	for _, name := range names {
		for _, path := range []string{searchPath(env), program.DefaultPath} {
			if shell, err := program.Find(name, path, r.action.Dir); err == nil && (path == program.DefaultPath || !r.isPlantable(shell)) {
				return shell, nil
			}
		}
	}
	return "", &program.Error{Name: names[0], Missing: true, Reason: "no shell found; add the folder that holds one to PATH"}
}

func (r *run) diagnose(name string, failure *sandbox.ExecError) error {
	files := program.Needs(failure.Path)
	for _, file := range files {
		file = r.policy.Resolve(file)
		if decision := r.policy.Read(file); !decision.Allowed {
			r.journal.Denied(sandbox.Denial{Kind: sandbox.KindRead, Target: file, Rule: decision.Rule, Fix: decision.Fix})
			return &program.Error{Name: name, Reason: "cannot start, since the sandbox may not read " + display.ShellQuote(file)}
		}
	}
	return program.Diagnose(name, files, failure.Errno)
}
