package landlock

import (
	"os"
	"slices"
	"sync/atomic"

	ll "github.com/landlock-lsm/go-landlock/landlock"
	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/builtin"
	"github.com/jail-sandbox/jail/internal/supervisor"
)

const etc = "/etc/"

// earlyRules is a ruleset whose rules for /etc are made while the settings load.
// Root needs one for each entry, since it could read the secrets there. They
// rest on a guess, so a run takes them only if its own would be the same.
type earlyRules struct {
	ruleset    int
	handled    ll.Config
	boundaries boundaries
	done       chan error
}

var early atomic.Pointer[earlyRules]

// Anticipate implements [sandbox.Anticipator].
func (b backend) Anticipate() {
	abi, err := b.abi()
	if err != nil || os.Geteuid() != 0 {
		return
	}
	usual := &plan{Tier: supervisor.Tier{LandlockABI: abi, Namespaces: !b.NoNamespaces}, supervised: true}
	usual.files.Unreadable = builtin.SystemSecrets
	rules := &earlyRules{handled: usual.handled(), boundaries: usual.boundaries().within(etc), done: make(chan error, 1)}
	if rules.ruleset, err = usual.newRuleset(); err != nil {
		return
	}
	early.Store(rules)
	go func() {
		w := treeWalker{grant: usual.granterFor(rules.ruleset)}
		w.visit(unix.AT_FDCWD, "", "/etc", rules.boundaries, true)
		rules.done <- w.wait()
	}()
}

// takeEarlyRules returns nil unless there are some, and they fit the plan.
func (p *plan) takeEarlyRules() *earlyRules {
	rules := early.Swap(nil)
	if rules == nil {
		return nil
	}
	all := p.boundaries()
	closesRoot := slices.Contains(all, boundary{"/", true})
	if rules.handled == p.handled() && slices.Equal(rules.boundaries, all.within(etc)) && !closesRoot && len(p.files.ReadOnlyWithin) == 0 {
		return rules
	}
	go func() {
		<-rules.done
		_ = unix.Close(rules.ruleset)
	}()
	return nil
}
