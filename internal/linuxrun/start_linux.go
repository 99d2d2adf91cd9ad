package linuxrun

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/keeper"
	"github.com/jail-sandbox/jail/internal/loopback"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/seccomp"
	"github.com/jail-sandbox/jail/internal/spawn"
	"github.com/jail-sandbox/jail/internal/supervisor"
)

// A Launch is one back end's way to the keeper.
type Launch struct {
	supervisor.Tier
	// Keeper starts one, from a thread that outlives the run.
	Keeper func() (keeper.Child, error)
	// Complete, if set, adds the back end's own steps to the plan for a child.
	Complete func(child keeper.Child, plan *spawn.Plan) error
	// AddRules, if set, runs beside the other two. The exec waits for it.
	AddRules func() error
}

// Prepare plans a launch. The watch is nil for a supervised run.
type Prepare func(watch *Watch) (Launch, error)

// A SetupError means that the sandbox could not be built, so a plainer one may
// still work.
type SetupError struct{ Cause error }

func (e *SetupError) Error() string { return e.Cause.Error() }

func (e *SetupError) Unwrap() error { return e.Cause }

// Start runs a command under a supervisor if it can have one.
func Start(spec *sandbox.Spec, prepare Prepare) (sandbox.Process, error) {
	// Tools expect to find it, and Landlock can grant only what exists.
	_ = os.MkdirAll(spec.Policy.CacheDir(), 0o700)
	reason := switchedOff
	if *spec.Policy.Settings().Sandbox.Filesystem.Supervise {
		process, err := startSupervised(spec, prepare)
		if !failedFilter(err, unix.EBUSY) {
			return process, describe(spec, err)
		}
		reason = "another one already listens to this process"
	}
	watch, err := newWatch(spec, reason)
	if err != nil {
		return nil, err
	}
	launch, err := prepare(watch)
	if err != nil {
		return nil, err
	}
	process, err := start(spec, launch, newCommand(spec, launch.Tier, false), watch)
	if err == nil {
		watch.warn(launch.Tier)
	}
	return process, describe(spec, err)
}

func startSupervised(spec *sandbox.Spec, prepare Prepare) (sandbox.Process, error) {
	launch, err := prepare(nil)
	if err != nil {
		return nil, err
	}
	command := newCommand(spec, launch.Tier, true)
	process, err := start(spec, launch, command, nil)
	if failedFilter(err, unix.EINVAL) {
		command.Interruptible = true
		return start(spec, launch, command, nil)
	}
	return process, err
}

func failedFilter(err error, errno unix.Errno) bool {
	step, ok := errors.AsType[*spawn.StepError](err)
	return ok && step.Purpose == spawn.PurposeFilter && step.Errno == errno
}

func describe(spec *sandbox.Spec, err error) error {
	step, ok := errors.AsType[*spawn.StepError](err)
	switch {
	case ok && step.Purpose == spawn.PurposeExec:
		return &sandbox.ExecError{Path: spec.Path, Errno: step.Errno}
	case ok && step.Purpose == spawn.PurposeFilter:
		return &sandbox.UnavailableError{
			Protection: "the seccomp filter", Cause: step.Errno, Fix: "use Linux 5.13 or later, on amd64 or arm64, with seccomp enabled",
		}
	case errors.Is(err, unix.EMFILE):
		return fmt.Errorf("%w; raise the limit with ulimit -n", err)
	}
	return err
}

// IsShortage tells a machine that is busy from one that lacks a feature.
func IsShortage(err error) bool {
	return errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM) || errors.Is(err, unix.EAGAIN)
}

// Filter returns the seccomp filter that goes with a tier.
func Filter(tier supervisor.Tier, supervised, traceReads bool) seccomp.Variant {
	if !supervised {
		if tier.LandlockABI < supervisor.ABIUnixSockets {
			return seccomp.NoUnixSockets
		}
		return 0
	}
	variant := seccomp.Supervised
	if !tier.Namespaces {
		variant |= seccomp.SharedHost
	}
	if tier.HoldsReads || traceReads {
		variant |= seccomp.Reads
	}
	if tier.LandlockABI < supervisor.ABIScopes {
		variant |= seccomp.Signals
	}
	return variant
}

func newCommand(spec *sandbox.Spec, tier supervisor.Tier, supervised bool) spawn.Command {
	env := sandbox.WithProxy(spec.Env, &url.URL{Scheme: "http", Host: "127.0.0.1:" + strconv.Itoa(loopback.ProxyPort)})
	if !tier.Namespaces {
		env = withLookupsOverTCP(env)
	}
	return spawn.Command{
		Path: spec.Path, Args: spec.Args, Env: env, Dir: spec.Dir, Files: spawn.Descriptors(spec.Files),
		Rlimits: spec.Rlimits, OpenFiles: spawn.OriginalOpenFiles(), Detach: spec.Detach,
		Capabilities: spawn.KeptCapabilities(), Filter: Filter(tier, supervised, spec.TraceReads),
	}
}

// withLookupsOverTCP is for the host's network, where our answer to a datagram
// can't come from the name server's address.
func withLookupsOverTCP(env []string) []string {
	const name = "RES_OPTIONS="
	if i := slices.IndexFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name) }); i >= 0 {
		env[i] += " use-vc"
		return env
	}
	return append(env, name+"use-vc")
}
