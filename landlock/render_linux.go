package landlock

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	ll "github.com/landlock-lsm/go-landlock/landlock"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/linuxrun"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

// Render lists the mounts and the Landlock rules, as the disk is now.
func (b backend) Render(policy *profiles.Policy) (string, error) {
	abi, err := b.abi()
	if err != nil {
		return "", err
	}
	watch, err := linuxrun.WatchFor(policy)
	if err != nil {
		return "", err
	}
	var noNamespaces error
	if b.NoNamespaces {
		noNamespaces = errTurnedOff
	}
	p, err := newPlan(&sandbox.Spec{Policy: policy, Dir: policy.Workspace()}, abi, noNamespaces, watch)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	handled := p.handled()
	fmt.Fprintf(&text, "# Landlock ABI %d refuses what no rule allows: %v %v %v\n", abi, handled.HandledAccessFS, handled.HandledAccessNet, handled.Scoped)
	if p.supervised {
		text.WriteString("# The supervisor performs the writes and connections that the policy allows.\n")
	}
	if p.HoldsReads {
		text.WriteString("# It performs every open too, since no rule here could express what is unreadable.\n")
	}
	for _, mount := range p.mounts {
		fmt.Fprintf(&text, "mount %s %s\n", mount.Kind, display.ShellQuote(mount.Path))
	}
	rules := map[string]ll.AccessFSSet{}
	var mu sync.Mutex
	err = p.eachRule(func(_ int, dir, name string, rights uint64) error {
		mu.Lock()
		defer mu.Unlock()
		rules[dir+name] |= ll.AccessFSSet(rights) & handled.HandledAccessFS
		return nil
	})
	for _, path := range slices.Sorted(maps.Keys(rules)) {
		fmt.Fprintf(&text, "allow %s %v\n", display.ShellQuote(path), rules[path])
	}
	return text.String(), err
}
