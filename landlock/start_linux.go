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
	var rulesets []int
	defer func() {
		for _, ruleset := range rulesets {
			_ = unix.Close(ruleset)
		}
	}()
	start := func(refusal error) (sandbox.Process, error) {
		return linuxrun.Start(spec, func(watch *linuxrun.Watch) (linuxrun.Launch, error) {
			p, err := newPlan(spec, abi, refusal, watch)
			if err != nil {
				return linuxrun.Launch{}, err
			}
			p.early = p.takeEarlyRules()
			ruleset, err := p.newRuleset()
			if err != nil {
				return linuxrun.Launch{}, err
			}
			rulesets = append(rulesets, ruleset)
			return linuxrun.Launch{
				Tier: p.Tier, Keeper: p.startKeeper,
				Complete: func(child keeper.Child, steps *spawn.Plan) error { return p.complete(child, steps, ruleset) },
				AddRules: func() error { return p.grant(ruleset) },
			}, nil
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

func (p *plan) complete(child keeper.Child, steps *spawn.Plan, ruleset int) error {
	steps.Ruleset = ruleset
	if !p.Namespaces {
		return nil
	}
	p.addMounts(&steps.Setup)
	return mapIDs(child.PID)
}
