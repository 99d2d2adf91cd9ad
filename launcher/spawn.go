package launcher

import (
	"context"
	"errors"
	"path/filepath"
	"syscall"

	"github.com/jail-sandbox/jail/internal/limits"
	"github.com/jail-sandbox/jail/internal/program"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/toolcache"
	"github.com/jail-sandbox/jail/internal/unconfined"
)

func (r *run) startConfined(backend sandbox.Backend) error {
	spec, err := r.newSpec(r.env)
	if err != nil {
		return err
	}
	if err := r.openNetwork(); err != nil {
		return err
	}
	caches := toolcache.New(r.policy, r.journal.Notice)
	spec.Env = setEnv(r.network.environment(caches.Environment(spec.Env)), activeVariable, backend.Name())
	spec.Network = r.network

	announced := r.policy.Files().Supervise && backend.Name() != "seatbelt"
	if err := r.beginSnapshot(announced); err != nil {
		return err
	}
	if announced {
		r.hearChanges(spec, caches)
	} else {
		caches.SeedProject()
	}
	if err := r.spawn(backend, spec, limits.Apply); err != nil {
		return err
	}
	if announced && !r.report.Supervised {
		// The back end had to do without a supervisor after all.
		caches.SeedProject()
		if r.Snapshot {
			r.abort(errors.New("--snapshot misses changes without a supervisor; set sandbox.filesystem.supervise to false, so that it copies first"))
		}
	}
	if err := r.network.started(r.process); err != nil {
		r.abort(err)
	}
	return nil
}

func (r *run) startUnconfined(backend unconfined.Backend, env []string) error {
	spec, err := r.newSpec(env)
	if err != nil {
		return err
	}
	if err := r.beginSnapshot(false); err != nil {
		return err
	}
	return r.spawn(backend, spec, limits.ApplyWithoutCgroups)
}

func (r *run) newSpec(env []string) (spec *sandbox.Spec, err error) {
	spec = &sandbox.Spec{
		Policy: r.policy, Args: r.action.Argv, Env: env, Dir: r.action.Dir, Files: r.streams.files,
		Detach: r.standIn == nil, TraceReads: r.TraceReads, ExpectsWrites: r.expectsWrites, Observer: &r.journal,
	}
	if len(spec.Args) > 0 {
		spec.Path, err = r.find(spec.Args[0], env)
		return spec, err
	}
	if shell := r.sandbox.shell; len(shell) > 0 {
		spec.Args = shell
		spec.Path, err = r.findShell(env, shell[0])
		return spec, err
	}
	if spec.Path, err = r.findShell(env, "bash", "sh"); err != nil {
		return nil, err
	}
	// Without "--", a script that starts with a dash would be the shell's options.
	spec.Args = append([]string{filepath.Base(spec.Path), "-c", "--", r.action.Script}, r.action.Args...)
	return spec, nil
}

type applyLimits func(limits.Limits, *sandbox.Spec) (*limits.Enforcer, error)

func (r *run) spawn(backend sandbox.Backend, spec *sandbox.Spec, apply applyLimits) error {
	ceilings := r.policy.Settings().Sandbox.Limits
	enforcer, err := apply(limits.Limits{Memory: uint64(ceilings.Memory), Processes: uint64(ceilings.Processes)}, spec)
	if err != nil {
		return err
	}
	start := func() (sandbox.Process, error) {
		if err := context.Cause(r.ctx); err != nil {
			return nil, err
		}
		return r.exec(backend, spec)
	}
	var process sandbox.Process
	if r.standIn != nil {
		process, err = r.standIn.Start(r.timeout(), start)
	} else {
		process, err = start()
	}
	if err != nil {
		enforcer.Close()
		return err
	}
	held := process.Mechanisms()
	r.process, r.enforcer, r.report.Backend = process, enforcer, backend.Name()
	r.report.Namespaces, r.report.Supervised, r.report.LandlockABI = held.Namespaces, held.Supervised, held.LandlockABI
	return nil
}

// exec starts a program as execvp does: text with no #! line goes to sh.
func (r *run) exec(backend sandbox.Backend, spec *sandbox.Spec) (sandbox.Process, error) {
	process, err := backend.Start(spec)
	if errors.Is(err, syscall.ENOEXEC) && program.IsPlainScript(spec.Path) {
		viaShell := *spec
		if viaShell.Path, err = r.findShell(spec.Env, "sh"); err != nil {
			return nil, err
		}
		viaShell.Args = append([]string{viaShell.Path, spec.Path}, spec.Args[1:]...)
		process, err = backend.Start(&viaShell)
	}
	if failure, ok := errors.AsType[*sandbox.ExecError](err); ok {
		return nil, r.diagnose(spec.Args[0], failure)
	}
	return process, err
}
