// Package doctor tries each protection on this machine for real.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/jail-sandbox/jail/internal/backends"
	"github.com/jail-sandbox/jail/internal/limits"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/launcher"
	"github.com/jail-sandbox/jail/profiles"
)

// A Result is what holds on this machine.
type Result struct {
	// OK says that every check passed, but for optional ones.
	OK          bool    `json:"ok"`
	Backend     string  `json:"backend"`
	Namespaces  bool    `json:"namespaces"`
	LandlockABI int     `json:"landlock_abi"`
	Checks      []Check `json:"checks"`
}

// A Check is one finding.
type Check struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	// Detail says what was seen and, after a failure, what to do.
	Detail string `json:"detail"`
	// Optional marks what the default protections hold without.
	Optional bool `json:"optional,omitempty"`
}

// Add adds a check to the result.
func (r *Result) Add(check Check) {
	r.Checks = append(r.Checks, check)
	r.OK = r.OK && (check.OK || check.Optional)
}

// Options says what to examine.
type Options struct {
	// Settings finds the user's settings. They choose the back end; the probes
	// themselves run under the defaults, in a scratch home directory.
	Settings     profiles.Options
	NoNamespaces bool
	// Self is the command line that reaches [Attempt] in a new process.
	Self []string
}

// Examine runs every check.
func Examine(ctx context.Context, options Options) Result {
	result := Result{OK: true}
	if _, inside := backends.Enclosing(); inside {
		result.Backend = "nested"
		result.Add(Check{Name: "sandbox", Detail: "this is inside another jail, whose policy applies; run 'jail doctor' outside it"})
		return result
	}
	backend := options.Settings.Flags.Sandbox.Backend
	policy, err := profiles.Load(options.Settings)
	if err != nil {
		result.Add(Check{Name: "settings", Detail: err.Error()})
	} else {
		backend = policy.Settings().Sandbox.Backend
		result.Add(checkSettings(policy))
		result.Add(checkDataDir(policy))
	}
	if err := result.probe(ctx, options, backend); err != nil {
		result.Add(Check{Name: "sandbox", Detail: err.Error()})
	}
	result.Add(checkLimits())
	return result
}

func checkSettings(policy *profiles.Policy) Check {
	if !*policy.Settings().Sandbox.Enabled {
		return Check{Name: "settings", Detail: "sandbox.enabled is false, so commands run unconfined; 'jail config show' says where it is set"}
	}
	if warnings := policy.Warnings(); len(warnings) > 0 {
		return Check{Name: "settings", Optional: true, Detail: strings.Join(warnings, "; ")}
	}
	return Check{Name: "settings", OK: true, Detail: "they load; the workspace here is " + policy.Workspace()}
}

func checkDataDir(policy *profiles.Policy) Check {
	check := Check{Name: "audit-log", Optional: !*policy.Settings().Audit.Required}
	err := os.MkdirAll(policy.DataDir(), 0o700)
	if err == nil {
		var file *os.File
		if file, err = os.CreateTemp(policy.DataDir(), ".doctor-*"); err == nil {
			err = errors.Join(file.Close(), os.Remove(file.Name()))
		}
	}
	if err != nil {
		check.Detail = fmt.Sprintf("%v; point XDG_STATE_HOME at a folder that you can write", err)
		return check
	}
	check.OK, check.Detail = true, policy.DataDir()+" can be written"
	return check
}

// checkLimits makes the cgroups that a run would, and removes them.
func checkLimits() Check {
	check := Check{Name: "limits", Optional: true}
	enforcer, err := limits.Apply(limits.Limits{Memory: 1 << 30, Processes: 1024}, &sandbox.Spec{})
	if err != nil {
		check.Detail = err.Error()
		return check
	}
	defer enforcer.Close()
	memory, processes := enforcer.Means(limits.Memory), enforcer.Means(limits.Processes)
	check.OK, check.Detail = true, fmt.Sprintf("--max-memory is held by %s, --max-procs by %s", memory, processes)
	if runtime.GOOS == "linux" && (memory == limits.Watchdog || processes == limits.Watchdog) {
		check.Detail += "; a watchdog, backed by rlimits, lets a run overshoot briefly; for exact limits start jail in a delegated cgroup, as 'systemd-run --user --scope' does"
	}
	return check
}

// describe adds what the sandbox says of itself.
func (r *Result) describe(report *launcher.Report, noNamespaces bool) {
	r.Backend, r.Namespaces, r.LandlockABI = report.Backend, report.Namespaces, report.LandlockABI
	detail := "a command ran under " + report.Backend
	if report.LandlockABI > 0 {
		detail += fmt.Sprintf(", with Landlock ABI %d", report.LandlockABI)
	}
	r.Add(Check{Name: "sandbox", OK: true, Detail: detail})
	if runtime.GOOS != "linux" {
		return
	}
	namespaces := Check{Name: "namespaces", OK: report.Namespaces, Optional: true, Detail: "each run has its own processes, mounts and network"}
	switch {
	case noNamespaces:
		namespaces.Detail = "turned off by --no-namespaces"
	case !report.Namespaces:
		namespaces.Detail = "refused here, as in most containers and on Ubuntu 24.04; the defaults hold without them, but the host's " +
			"process list is visible and the host can reach a run's loopback servers; on Ubuntu, an AppArmor profile with 'userns,' for jail grants them"
	}
	r.Add(namespaces)
	supervisor := Check{Name: "supervisor", OK: report.Supervised, Detail: "each write and connection is judged as it happens"}
	if !report.Supervised {
		supervisor.Detail = "none can be had, most likely because the container's runtime already listens to seccomp; run jail outside it"
	}
	r.Add(supervisor)
}
