// Package explain turns what a sandbox refused into a few lines for a person,
// and into the settings that would have allowed it.
package explain

import (
	"slices"
	"sync"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

// What a Collector keeps of a run, however much the command is refused. Each
// kind has its own share, so that a flood of one can't hide another.
const (
	maxPerKind = 200
	maxProbes  = 50
	maxNotices = 50
)

// A Collector gathers one run's denials and notices, without repeats. The zero
// value is ready, and its methods may be called concurrently.
type Collector struct {
	mu      sync.Mutex
	seen    map[sandbox.Denial]bool
	perKind map[sandbox.Kind]int
	denials []sandbox.Denial
	probes  []sandbox.Denial
	notices []string
	dropped int
}

// Deny takes a denial, and reports whether it is new and more than a probe.
func (c *Collector) Deny(denial sandbox.Denial) (noteworthy bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.seen == nil {
		c.seen, c.perKind = map[sandbox.Denial]bool{}, map[sandbox.Kind]int{}
	}
	switch {
	case c.seen[denial]:
	case IsProbe(denial):
		if len(c.probes) < maxProbes {
			c.seen[denial] = true
			c.probes = append(c.probes, denial)
		}
	case c.perKind[denial.Kind] == maxPerKind:
		c.dropped++
	default:
		c.seen[denial] = true
		c.perKind[denial.Kind]++
		c.denials = append(c.denials, denial)
		return true
	}
	return false
}

// Notice takes a notice, and reports whether it is new.
func (c *Collector) Notice(message string) (fresh bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.notices) == maxNotices || slices.Contains(c.notices, message) {
		return false
	}
	c.notices = append(c.notices, message)
	return true
}

// Findings is what a Collector has gathered, in order of arrival.
type Findings struct {
	Denials []sandbox.Denial
	// Probes are the denials that programs expect, and get by without.
	Probes  []sandbox.Denial
	Notices []string
	// Dropped counts the denials that there was no room for, repeats included.
	Dropped int
}

// Findings returns a copy of what has been gathered.
func (c *Collector) Findings() Findings {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Findings{slices.Clone(c.denials), slices.Clone(c.probes), slices.Clone(c.notices), c.dropped}
}
