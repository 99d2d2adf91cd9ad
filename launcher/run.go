package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jail-sandbox/jail/guard"
	"github.com/jail-sandbox/jail/internal/approval"
	"github.com/jail-sandbox/jail/internal/credential"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/foreground"
	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/inherit"
	"github.com/jail-sandbox/jail/internal/limits"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/snapshot"
	"github.com/jail-sandbox/jail/internal/subtree"
	"github.com/jail-sandbox/jail/profiles"
)

// A run is one command's way from the gate to its report.
type run struct {
	*Cmd
	// policy includes what a person approved for this run.
	policy *profiles.Policy
	// environ is the caller's environment, and env the scrubbed one.
	environ, env  []string
	began         time.Time
	journal       journal
	standIn       *foreground.StandIn
	streams       streams
	expectsWrites bool

	// These are set once a back end has started the command.
	process  sandbox.Process
	enforcer *limits.Enforcer
	network  *runNetwork
	recorder *snapshot.Recorder
	unshare  func()

	// cutShort holds the first reason for which we ended the command.
	cutShort atomic.Pointer[error]
	// started, ended and done close when process is set, when it is gone, and
	// when report and err are final.
	started, ended, done chan struct{}
	report               Report
	err                  error
}

func newRun(c *Cmd) *run {
	r := &run{
		Cmd: c, policy: c.sandbox.config.Policy, began: time.Now(), standIn: foreground.From(c.ctx),
		started: make(chan struct{}), ended: make(chan struct{}), done: make(chan struct{}),
		report: Report{Verdict: profiles.Deny, Denials: []Denial{}},
	}
	r.journal.gate, r.journal.warn, r.journal.fail = c.sandbox.gate, c.sandbox.config.Warn, r.abort
	return r
}

func (r *run) start() error {
	err := r.launch()
	close(r.started)
	r.journal.commandStarted()
	if err != nil {
		r.failedToStart(withReason(err))
		return r.err
	}
	r.streams.begin()
	if r.standIn != nil && r.streams.files[1] == os.Stdout {
		// Stdout is the command's alone, so its reader should notice when that closes it.
		inherit.Release(os.Stdout)
	}
	go r.finish()
	return nil
}

func (r *run) launch() error {
	if err := context.Cause(r.ctx); err != nil {
		return err
	}
	if err := r.locate(); err != nil {
		return err
	}
	outcome, err := r.decide(r.action)
	if err != nil {
		return err
	}
	r.policy, r.report.Feedback = r.policy.WithGrants(outcome.Grants), outcome.Context
	r.env, r.expectsWrites = r.policy.Environment(r.environ), writesIn(r.policy.Workspace(), outcome.Analysis)
	if err := r.streams.open(r); err != nil {
		return err
	}
	// A question on the terminal must be able to pause whatever can reach it.
	r.unshare = approval.Share(func() []int {
		if <-r.started; r.process == nil {
			return nil
		}
		return r.process.Members()
	})
	return r.place(outcome)
}

// writesIn reports whether the guard saw a change to a file in a folder.
func writesIn(dir string, analysis *guard.Analysis) bool {
	return analysis != nil && slices.ContainsFunc(analysis.Commands, func(command *guard.Command) bool {
		return slices.ContainsFunc(command.Files, func(file guard.File) bool {
			return file.Use != guard.Mention && file.Use != guard.Read && subtree.Within(file.Path, dir)
		})
	})
}

// locate settles the folder and the environment that the command starts with.
func (r *run) locate() (err error) {
	if r.action.Dir, err = filepath.Abs(cmp.Or(r.Dir, r.policy.Workspace())); err != nil {
		return err
	}
	if info, err := os.Stat(r.action.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot start in %s: %w", display.ShellQuote(r.action.Dir), cmp.Or(errors.Unwrap(err), error(syscall.ENOTDIR)))
	}
	if r.environ = os.Environ(); r.Env != nil {
		r.environ = withoutShadowed(r.Env)
	}
	if pwd, ok := lookupEnv(r.environ, "PWD"); ok && pwd != r.action.Dir {
		r.environ = setEnv(r.environ, "PWD", r.action.Dir)
	}
	// The guard would see past a NUL, and the kernel would not.
	for _, words := range [][]string{r.action.Argv, r.action.Args, r.Env, {r.action.Script}} {
		if slices.ContainsFunc(words, func(word string) bool { return strings.ContainsRune(word, 0) }) {
			return errors.New("a command, an argument or a variable holds a NUL byte, which no program can be given; pass such data on stdin")
		}
	}
	return nil
}

// decide asks the gate, and turns its refusal into the run's.
func (r *run) decide(action gate.Action) (gate.Outcome, error) {
	outcome := r.sandbox.gate.Decide(r.ctx, action)
	r.report.Verdict = profiles.Verdict(outcome.Verdict)
	if err := cmp.Or(context.Cause(r.ctx), outcome.Err); err != nil || outcome.Allowed() {
		return outcome, err
	}
	for _, reason := range outcome.Reasons {
		denial := Denial{
			Kind: KindCommand, Target: credential.Mask(cmp.Or(reason.Command, r.commandLine())),
			Rule: reason.Rule, Fix: credential.Mask(reason.Message),
		}
		if reason.Suggest != "" {
			denial.Fix = "--allow " + display.ShellQuote(credential.Mask(reason.Suggest))
		}
		r.report.Denials = append(r.report.Denials, denial)
	}
	return outcome, &reasonError{ErrRefused, outcome.Message}
}

func (r *run) commandLine() string {
	if len(r.action.Argv) > 0 {
		return display.ShellQuote(r.action.Argv...)
	}
	return r.action.Script
}

func (r *run) failedToStart(err error) {
	if r.unshare != nil {
		r.unshare()
	}
	r.streams.abandon()
	r.closeNetwork()
	if r.recorder != nil {
		r.recorder.Discard()
	}
	r.report.ExitCode = exitCodeOf(err)
	close(r.ended)
	r.conclude(err)
}

func (r *run) finish() {
	exit, err := r.await()
	var cutShort error
	if reason := r.cutShort.Load(); reason != nil {
		cutShort = *reason
	}
	r.unshare()
	if r.standIn != nil {
		r.standIn.End()
	}
	breaches := r.enforcer.Close()
	r.closeNetwork()
	err = errors.Join(err, r.finishSnapshot())

	r.report.ExitCode = exit.Status.ExitStatus()
	switch {
	case errors.Is(cutShort, ErrTimeout):
		r.report.ExitCode = codeTimeout
	case err != nil || cutShort != nil && r.ctx.Err() == nil:
		r.report.ExitCode = codeFailure
	case exit.Status.Signaled():
		r.report.Signal = exit.Status.Signal()
		r.report.ExitCode = codeSignal + int(r.report.Signal)
	}
	if cutShort == nil && len(breaches) == 0 {
		r.journal.leftovers(exit.Leftovers)
	}
	r.journal.closing(breaches...)

	if copyErr := r.streams.end(); copyErr != nil {
		// The command saw a pipe take its output, so it can't know of the loss.
		err, r.report.ExitCode = errors.Join(err, copyErr), cmp.Or(r.report.ExitCode, codeFailure)
	}
	r.runPostHooks(cutShort != nil)
	r.conclude(errors.Join(cutShort, err))
}

func (r *run) runPostHooks(interrupted bool) {
	feedback := r.sandbox.gate.After(context.WithoutCancel(r.ctx), r.action, gate.Result{
		ExitCode: r.report.ExitCode, Stdout: r.streams.stdoutHead.String(), Stderr: r.streams.stderrHead.String(),
		Interrupted: interrupted, Duration: time.Since(r.began),
	})
	r.report.Feedback = strings.Trim(r.report.Feedback+"\n"+feedback.Text, "\n")
}

// conclude completes the report, logs it, and lets Wait return.
func (r *run) conclude(err error) {
	defer close(r.done)
	r.report.DurationMS = time.Since(r.began).Milliseconds()
	if err != nil {
		r.report.Error = err.Error()
	}
	// The gate has logged its own refusal.
	if logErr := r.journal.close(&r.report, !errors.Is(err, ErrRefused)); logErr != nil && err == nil {
		err, r.report.ExitCode, r.report.Signal, r.report.Error = logErr, codeFailure, 0, logErr.Error()
	}
	r.err = err
}
