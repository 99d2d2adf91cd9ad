package landlock

import (
	"errors"
	"fmt"

	llsyscall "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/keeper"
	"github.com/jail-sandbox/jail/internal/linuxrun"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/spawn"
)

func (b backend) abi() (int, error) {
	abi, err := llsyscall.LandlockGetABIVersion()
	if err != nil {
		return 0, &sandbox.UnavailableError{
			Protection: "Landlock", Cause: err,
			Fix: "use Linux 5.13 or later with landlock in its lsm= boot option, or install bubblewrap",
		}
	}
	if b.MaxABI > 0 {
		abi = min(abi, b.MaxABI)
	}
	return abi, nil
}

// Start finds out whether namespaces work by building the real sandbox, since
// some machines grant them and then refuse every use of them.
func (b backend) Start(spec *sandbox.Spec) (sandbox.Process, error) {
	abi, err := b.abi()
	if err != nil {
		return nil, err
	}
	start := func(refusal error) (sandbox.Process, error) {
		return linuxrun.Start(spec, func(watch *linuxrun.Watch) (linuxrun.Launch, error) {
			p, err := newPlan(spec, abi, refusal, watch)
			if err != nil {
				return linuxrun.Launch{}, err
			}
			return linuxrun.Launch{Tier: p.Tier, Keeper: p.startKeeper, Confine: p.confine}, nil
		})
	}
	if b.NoNamespaces {
		return start(errTurnedOff)
	}
	process, err := start(nil)
	if refusal, ok := errors.AsType[*linuxrun.SetupError](err); ok && !linuxrun.IsShortage(err) {
		return start(refusal)
	}
	return process, err
}

var errTurnedOff = errors.New("--no-namespaces was given")

func (p *plan) startKeeper() (keeper.Child, error) {
	mode, purpose := keeper.UnderReaper, "start a process"
	if p.Namespaces {
		mode, purpose = keeper.OwnNamespaces, "create namespaces"
	}
	child, err := keeper.Start(mode)
	if err != nil {
		return child, fmt.Errorf("%s: %w", purpose, err)
	}
	return child, nil
}

func (p *plan) confine(child keeper.Child, steps *spawn.Plan, send func() error) (err error) {
	if p.Namespaces {
		if err := mapIDs(child.PID); err != nil {
			return &linuxrun.SetupError{Cause: err}
		}
		p.addMounts(&steps.Setup)
	}
	if steps.Ruleset, err = p.newRuleset(); err != nil {
		return err
	}
	defer unix.Close(steps.Ruleset)
	if err := send(); err != nil {
		return err
	}
	return p.grant(steps.Ruleset)
}
