// Package limits holds a whole process tree to a ceiling on memory and on
// processes, by the best means that the machine has.
package limits

import (
	"fmt"
	"time"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

// Limits are a run's ceilings. Zero means none.
type Limits struct {
	// Memory is in bytes.
	Memory uint64
	// Processes counts threads too, as the kernel does.
	Processes uint64
}

// Means is how a limit is held.
type Means string

// The means, best first.
const (
	CgroupV2 Means = "cgroup v2"
	CgroupV1 Means = "cgroup v1"
	Watchdog Means = "watchdog"
)

// Resource is something that can be limited, by its cgroup controller's name.
type Resource string

// The resources.
const (
	Memory    Resource = "memory"
	Processes Resource = "pids"
)

func (l Limits) of(resource Resource) uint64 {
	if resource == Memory {
		return l.Memory
	}
	return l.Processes
}

// watchInterval is the least time between two looks at the tree.
const watchInterval = 20 * time.Millisecond

// An Enforcer holds one run to its limits.
type Enforcer struct {
	limits Limits
	groups []*cgroup
	// watched are the limits that no cgroup holds.
	watched Limits

	stop, stopped chan struct{}
	exceeded      Resource
}

// Apply adds what the limits need to a spec that is about to start. A
// successful call must be followed by [Enforcer.Close].
func Apply(limits Limits, spec *sandbox.Spec) (*Enforcer, error) {
	e := &Enforcer{limits: limits, watched: limits}
	if limits == (Limits{}) {
		return e, nil
	}
	e.groups = makeCgroups(limits)
	if e.Means(Memory) != Watchdog {
		e.watched.Memory = 0
	}
	if e.Means(Processes) != Watchdog {
		e.watched.Processes = 0
	}
	if len(e.groups) > 0 {
		spec.Adopt = e.adopt
	}
	var err error
	if spec.Rlimits, err = backstops(e.watched); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

// ApplyWithoutCgroups is [Apply] for a back end that can't adopt its process
// before that has children.
func ApplyWithoutCgroups(limits Limits, spec *sandbox.Spec) (e *Enforcer, err error) {
	spec.Rlimits, err = backstops(limits)
	return &Enforcer{limits: limits, watched: limits}, err
}

// Means says how the limit on a resource is held.
func (e *Enforcer) Means(resource Resource) Means {
	for _, group := range e.groups {
		if group.resources[resource] {
			return group.means
		}
	}
	return Watchdog
}

func (e *Enforcer) adopt(pid int) error {
	for _, group := range e.groups {
		if err := group.adopt(pid); err != nil {
			return fmt.Errorf("cannot move the run into its cgroup: %w", err)
		}
	}
	return nil
}

// A Tree is the part of a [sandbox.Process] that the watchdog needs.
type Tree interface {
	Members() []int
	Kill()
}

// Watch ends the tree if it passes a limit that no cgroup holds.
func (e *Enforcer) Watch(tree Tree) {
	if e.watched == (Limits{}) {
		return
	}
	e.stop, e.stopped = make(chan struct{}), make(chan struct{})
	go func() {
		defer close(e.stopped)
		for pause := watchInterval; ; {
			select {
			case <-e.stop:
				return
			case <-time.After(pause):
			}
			began := time.Now()
			if e.exceeded = firstExceeded(e.watched, tree.Members()); e.exceeded != "" {
				tree.Kill()
				return
			}
			// A large tree is slow to measure; it may not cost over a fifth of a core.
			pause = min(max(watchInterval, 4*time.Since(began)), 10*watchInterval)
		}
	}()
}

// Close releases the cgroups of a run that has ended, and says for people which
// limits it ran into.
func (e *Enforcer) Close() (breaches []string) {
	if e.stop != nil {
		close(e.stop)
		<-e.stopped
	}
	if e.exceeded != "" {
		breaches = append(breaches, e.describe(e.exceeded, "the run was ended"))
	}
	for _, group := range e.groups {
		if group.hit(Memory) {
			breaches = append(breaches, e.describe(Memory, "the kernel killed a process"))
		}
		if group.hit(Processes) {
			breaches = append(breaches, e.describe(Processes, "a new one was refused"))
		}
		group.remove()
	}
	return breaches
}

func (e *Enforcer) describe(resource Resource, effect string) string {
	if resource == Memory {
		return fmt.Sprintf("the memory limit of %d MiB was reached and %s; raise it with --max-memory",
			(e.limits.Memory+1<<19)>>20, effect)
	}
	return fmt.Sprintf("the limit of %d processes and threads was reached and %s; raise it with --max-procs",
		e.limits.Processes, effect)
}
