//go:build unix

package seatbelt

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

// system is what macOS provides. Tests elsewhere stand in for it.
type system struct {
	sandboxExec string
	processes   func() []processInfo
}

func start(spec *sandbox.Spec, sys system) (sandbox.Process, error) {
	if err := check(spec); err != nil {
		return nil, err
	}
	// The profile pins the cache, so the command could not make it.
	_ = os.MkdirAll(spec.Policy.CacheDir(), 0o700)
	proxy, err := listenProxy(spec.Network)
	if err != nil {
		return nil, err
	}
	child, err := execute(spec, sys, proxy)
	if err != nil {
		proxy.close()
		return nil, err
	}
	return watch(child, sys, spec.Detach, proxy.close), nil
}

func check(spec *sandbox.Spec) error {
	switch {
	case spec.BeforeChange != nil:
		return unsupported("a snapshot", "run without --snapshot")
	case len(spec.Rlimits) > 0 || spec.Adopt != nil:
		return unsupported("the kernel's limits", "run without --max-memory and --max-procs")
	}
	var errno syscall.Errno
	if errors.As(unix.Access(spec.Path, unix.X_OK), &errno) {
		return &sandbox.ExecError{Path: spec.Path, Errno: errno}
	}
	if info, err := os.Stat(spec.Path); err == nil && info.IsDir() {
		return &sandbox.ExecError{Path: spec.Path, Errno: syscall.EACCES}
	}
	return nil
}

// execute returns once the profile is in force. sandbox-exec's own failures
// look like a command's, so a shell inside says that it got there, and then
// becomes the command.
func execute(spec *sandbox.Spec, sys system, proxy *proxy) (*os.Process, error) {
	profile, err := compile(spec.Policy, proxy.port())
	if err != nil {
		return nil, err
	}
	ready, announce, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer ready.Close()
	files := make([]*os.File, max(len(spec.Files), 3))
	copy(files, spec.Files)
	handover := fmt.Sprintf(`printf . >&%[1]d && exec -a "$0" "$@" %[1]d>&-`, len(files))
	args := slices.Concat([]string{sys.sandboxExec}, profile.arguments(),
		// -p keeps bash from running anything that the environment names.
		[]string{"/bin/bash", "-p", "-c", handover, spec.Args[0], spec.Path}, spec.Args[1:])
	child, err := os.StartProcess(sys.sandboxExec, args, &os.ProcAttr{
		Dir:   spec.Dir,
		Env:   proxy.environment(spec.Env),
		Files: slices.Concat(files, []*os.File{announce}),
		Sys:   &syscall.SysProcAttr{Setsid: spec.Detach},
	})
	_ = announce.Close()
	if err != nil {
		return nil, &sandbox.UnavailableError{Protection: "Seatbelt", Cause: err, Fix: "check that this macOS has sandbox-exec"}
	}
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		_ = child.Kill()
		_, _ = child.Wait()
		return nil, &sandbox.UnavailableError{
			Protection: "Seatbelt",
			Cause:      errors.New("sandbox-exec did not apply the profile"),
			Fix:        "macOS does not nest sandboxes, so run jail outside any other",
		}
	}
	return child, nil
}
