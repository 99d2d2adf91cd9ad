package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jail-sandbox/jail/internal/approval"
	"github.com/jail-sandbox/jail/internal/backends"
	"github.com/jail-sandbox/jail/internal/daemon"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/foreground"
	"github.com/jail-sandbox/jail/internal/front"
	"github.com/jail-sandbox/jail/internal/inherit"
	"github.com/jail-sandbox/jail/internal/runtimes"
	"github.com/jail-sandbox/jail/launcher"
	"github.com/jail-sandbox/jail/profiles"
)

// beginForeground comes first in a run, as catching signals takes a while.
func beginForeground() context.Context { return foreground.Begin(context.Background()) }

// run runs the command, and returns the error that ends jail as it ended.
func (r *runRequest) run(ctx context.Context) error {
	backends.Anticipate(r.settings.Sandbox.Backend, r.noNamespaces)
	policy, err := r.policy()
	if err != nil {
		return r.failEarly(err)
	}
	return endLike(r.execute(ctx, policy, os.Stdout))
}

// failEarly replaces an earlier run's report, which would pass for this one's.
func (r *runRequest) failEarly(cause error) error {
	destination, err := openReport(r.report, nil)
	if err == nil {
		err = destination.write(failureReport(cause))
	}
	return errors.Join(cause, err)
}

func failureReport(err error) *launcher.Report {
	return &launcher.Report{ExitCode: statusFailure, Verdict: profiles.Deny, Denials: []launcher.Denial{}, Error: err.Error()}
}

func endLike(report *launcher.Report) error {
	if report.Signal != 0 {
		return signalError(report.Signal)
	}
	return exitStatus(report.ExitCode)
}

// execute runs the command in the foreground, and says all there is to say.
func (r *runRequest) execute(ctx context.Context, policy *profiles.Policy, stdout *os.File) *launcher.Report {
	destination, err := openReport(r.report, policy)
	if err != nil {
		return &launcher.Report{ExitCode: statusOf(err)}
	}
	report, err := r.launch(ctx, policy, stdout)
	if report == nil {
		report = failureReport(err)
	}
	for _, line := range report.Explanation {
		r.warn(line)
	}
	if report.Feedback != "" {
		display.Printf(os.Stderr, "%s", report.Feedback)
	}
	if interrupted, ok := errors.AsType[foreground.InterruptedError](err); ok {
		report.Signal, report.ExitCode = interrupted.Signal, 128+int(interrupted.Signal)
	} else if err != nil {
		display.Printf(os.Stderr, "%v", err)
	}
	if err := destination.write(report); err != nil {
		report.Signal, report.ExitCode = 0, statusOf(err)
	}
	return report
}

// launch gives no report if it fails before there is a command.
func (r *runRequest) launch(ctx context.Context, policy *profiles.Policy, stdout *os.File) (*launcher.Report, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("cannot find the current folder: %w; change to one that exists", err)
	}
	// Before the gate, whose hooks would otherwise inherit them all.
	extraFiles, withheld := inherit.Files(policy)
	link := &front.Link{Shell: r.shell}
	if !r.unattended {
		link.Approver, link.Reachable = person(policy)
		link.Approver = runtimes.Honouring(policy, r.session, link.Approver)
	}
	config := r.sandboxConfig(policy)
	link.Join(&config)
	box, err := launcher.New(config)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	r.detail("workspace %s, mode %s", policy.Workspace(), policy.Mode())

	var cmd *launcher.Cmd
	if r.script != nil {
		cmd = box.Script(ctx, *r.script, r.args...)
	} else {
		cmd = box.Command(ctx, r.args[0], r.args[1:]...)
	}
	cmd.Dir, cmd.TraceReads, cmd.Snapshot = dir, r.traceReads, r.snapshot
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = os.Stdin, stdout, os.Stderr, extraFiles
	if cmd.Start() == nil {
		releasePipes(cmd)
	}
	report, err := cmd.Wait()

	r.explainWithheld(withheld, report)
	if r.verbose {
		r.detail("%s", link.Gate.Summary())
		r.detail("%s", describeRun(report))
	}
	return report, err
}

func (f *runFlags) sandboxConfig(policy *profiles.Policy) launcher.Config {
	return launcher.Config{Policy: policy, Session: f.session, Agent: f.agent, Trust: f.trust, Warn: f.warn, NoNamespaces: f.noNamespaces}
}

// person returns the way to ask one, and a test of whether one is there.
func person(policy *profiles.Policy) (approver approval.Approver, reachable func() bool) {
	someone := daemon.Person(policy.DataDir())
	return someone, someone.Reachable
}

// releasePipes lets their other ends notice when the command closes them.
func releasePipes(cmd *launcher.Cmd) {
	inherit.Release(os.Stdin)
	for _, file := range cmd.ExtraFiles {
		_ = file.Close() // A gap in the list is nil.
	}
}

// explainWithheld is quiet about what terminals and editors leak by accident.
func (r *runRequest) explainWithheld(withheld []inherit.Withheld, report *launcher.Report) {
	for _, descriptor := range withheld {
		line := fmt.Sprintf("descriptor %d was not passed on, because %s", descriptor.Number, display.Escape(descriptor.Why))
		if descriptor.Fix == "" {
			r.detail("%s", line)
		} else if r.verbose || report.ExitCode != 0 {
			r.warn(line + "; allow it with " + descriptor.Fix)
		}
	}
}

func describeRun(report *launcher.Report) string {
	if report.Backend == "" {
		return fmt.Sprintf("not started; exit %d", report.ExitCode)
	}
	held := []string{"back end " + report.Backend}
	if report.LandlockABI > 0 {
		held = append(held, fmt.Sprintf("Landlock ABI %d", report.LandlockABI))
	}
	if report.Namespaces {
		held = append(held, "namespaces")
	}
	if report.Supervised {
		held = append(held, "supervisor")
	}
	return fmt.Sprintf("%s; exit %d after %d ms", strings.Join(held, ", "), report.ExitCode, report.DurationMS)
}

func (f *runFlags) warn(message string) {
	if !f.quiet {
		display.Printf(os.Stderr, "%s", message)
	}
}

// detail prints what only --verbose asks for.
func (r *runRequest) detail(format string, args ...any) {
	if r.verbose {
		display.Printf(os.Stderr, format, args...)
	}
}
