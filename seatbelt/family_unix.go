//go:build unix

package seatbelt

import (
	"maps"
	"slices"
	"sync"
	"syscall"
)

type processInfo struct {
	pid, parent, group int
	// started tells a process from a later one with the same pid.
	started int64
	name    string
}

// A family is the command and the descendants that have been seen.
type family struct {
	list func() []processInfo
	// group is the run's own process group, or 0 if it shares the caller's.
	group int

	mu      sync.Mutex
	members map[int]processInfo
}

func newFamily(pid int, leadsGroup bool, list func() []processInfo) *family {
	f := &family{list: list, members: map[int]processInfo{}}
	if leadsGroup {
		f.group = pid
	}
	for _, info := range list() {
		if info.pid == pid {
			f.members[pid] = info
		}
	}
	return f
}

func (f *family) living() []processInfo {
	f.mu.Lock()
	defer f.mu.Unlock()
	table := f.list()
	alive := map[int]processInfo{}
	for grew := true; grew; {
		before := len(alive)
		for _, info := range table {
			seen, known := f.members[info.pid]
			_, parentIsMember := alive[info.parent]
			if known && seen.started == info.started || parentIsMember || f.group != 0 && info.group == f.group {
				alive[info.pid] = info
			}
		}
		grew = len(alive) > before
	}
	f.members = alive
	return slices.Collect(maps.Values(alive))
}

// kill ends every member and returns their names. It stops them all first, so
// that none forks out of sight.
func (f *family) kill() []string {
	stopped := map[int]string{}
	for grew := true; grew; {
		grew = false
		for _, member := range f.living() {
			if _, known := stopped[member.pid]; !known {
				_ = syscall.Kill(member.pid, syscall.SIGSTOP)
				stopped[member.pid], grew = member.name, true
			}
		}
	}
	for pid := range stopped {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	return slices.Sorted(maps.Values(stopped))
}
