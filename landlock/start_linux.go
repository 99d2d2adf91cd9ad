package landlock

import (
	"errors"

	llsyscall "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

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
			return linuxrun.Launch{Tier: p.Tier, Fork: p.fork}, nil
		})
	}
	if b.NoNamespaces {
		return start(errTurnedOff)
	}
	process, err := start(nil)
	if refusal, ok := errors.AsType[*linuxrun.SetupError](err); ok && !isShortage(err) {
		return start(refusal)
	}
	return process, err
}

var errTurnedOff = errors.New("--no-namespaces was given")

// isShortage tells a machine that is busy from one that has no namespaces.
func isShortage(err error) bool {
	return errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM) || errors.Is(err, unix.EAGAIN)
}

func (p *plan) fork(command spawn.Command, link *spawn.Link, ends spawn.Ends) (int, error) {
	ruleset, err := p.newRuleset()
	if err != nil {
		ends.Close()
		return 0, err
	}
	defer unix.Close(ruleset)
	// The kernel takes longer to make the namespaces than we take to add the rules.
	granted := make(chan error, 1)
	go func() { granted <- p.grant(ruleset) }()

	steps := spawn.Plan{Command: command, Ruleset: ruleset, Reaper: !p.Namespaces}
	if p.Namespaces {
		p.addNamespaces(&steps)
	}
	pid, err := spawn.Fork(&steps, ends)
	ends.Close()
	if err == nil && p.Namespaces {
		if err = mapIDs(pid); err == nil {
			// If the keeper has failed, its next event says why.
			_ = link.IDsMapped()
		}
	}
	return pid, errors.Join(err, <-granted)
}
