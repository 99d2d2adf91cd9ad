package launcher

import (
	"errors"
	"fmt"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/backends"
	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/unconfined"
	"github.com/jail-sandbox/jail/profiles"
)

// place decides where an allowed command runs, and starts it there.
func (r *run) place(outcome gate.Outcome) error {
	if r.sandbox.enclosing != nil {
		return r.startNested()
	}
	settings := r.policy.Settings().Sandbox
	// Plan mode promises that nothing changes, which only a sandbox can keep.
	mayLeave := r.policy.Mode() != profiles.ModePlan
	if mayLeave && !*settings.Enabled {
		return r.startUnsandboxed("sandbox.enabled is false")
	}
	if mayLeave && r.claimExclusion(outcome) {
		return r.startUnsandboxed("the command is in sandbox.excludedCommands")
	}

	candidates, err := backends.Candidates(settings.Backend, r.sandbox.config.NoNamespaces)
	if err != nil {
		return err
	}
	r.warnOfSockets()
	err = backends.StartFirst(candidates, r.startConfined)
	none, unavailable := errors.AsType[backends.NoneError](err)
	switch {
	case !unavailable:
		return err
	case mayLeave && !*settings.FailIfUnavailable:
		return r.startUnsandboxed("sandbox.failIfUnavailable is false, and " + none.Error())
	case mayLeave && *settings.AllowUnsandboxedCommands && r.sandbox.canAsk() && r.personLetsOut(none):
		return r.startUnsandboxed("a person approved it")
	}
	return &reasonError{ErrUnavailable, none.Error() + "\nthe command was not started; 'jail doctor' shows what this machine has"}
}

func (r *run) personLetsOut(why error) bool {
	// The question must not wait for our own start in order to pause it.
	r.unshare()
	action := r.action
	action.Tool, action.Why = gate.Unsandboxed, why.Error()
	return r.sandbox.gate.Decide(r.ctx, action).Allowed()
}

// startNested leaves confinement to the enclosing jail, which can't be widened
// from here, and so can't be tightened either.
func (r *run) startNested() error {
	lacking := r.sandbox.enclosing.Covers(r.policy)
	if r.Snapshot {
		lacking = errors.New("--snapshot needs the data directory, which is out of reach")
	}
	if lacking != nil {
		return &reasonError{ErrUnavailable, fmt.Sprintf("inside another jail: %v; give it to the outer jail instead", lacking)}
	}
	return r.startUnconfined(unconfined.Nested, r.env)
}

func (r *run) startUnsandboxed(why string) error {
	r.closeNetwork()
	if err := r.journal.gate.Record(entryUnsandboxed, decisionAllow, audit.Detail{
		audit.String("command", r.commandLine()), audit.String("reason", why),
	}); err != nil {
		return err
	}
	r.journal.Notice("running with no sandbox: " + why)
	return r.startUnconfined(unconfined.None, unsetEnv(r.env, activeVariable))
}
