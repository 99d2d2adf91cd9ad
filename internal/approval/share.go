package approval

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A process has one terminal, so what shares it is recorded once for all gates.
var sharers struct {
	sync.Mutex
	trees []*tree
}

type tree struct{ members func() []int }

// Share announces a sandboxed command that can reach the terminal. Until done
// is called, the processes that members lists are paused during each question.
// Call it before the command starts.
func Share(members func() []int) (done func()) {
	shared := &tree{members}
	sharers.Lock()
	defer sharers.Unlock()
	sharers.trees = append(sharers.trees, shared)
	return func() {
		sharers.Lock()
		defer sharers.Unlock()
		sharers.trees = slices.DeleteFunc(sharers.trees, func(t *tree) bool { return t == shared })
	}
}

// sharingProcesses lists the sharers' pids in ascending order.
func sharingProcesses() []int {
	sharers.Lock()
	trees := slices.Clone(sharers.trees)
	sharers.Unlock()
	var pids []int
	for _, t := range trees {
		pids = append(pids, t.members()...)
	}
	slices.Sort(pids)
	// To kill, zero and below mean whole groups.
	return slices.DeleteFunc(slices.Compact(pids), func(pid int) bool { return pid <= 0 })
}

var (
	pausing   atomic.Bool
	resumedAt atomic.Int64
)

// PausedRecently reports whether a SIGSTOP of a shared command may have been a
// question's doing, and so is not job control. News of a stop travels through
// other processes, so the answer stays true for a moment after the question.
func PausedRecently() bool {
	return pausing.Load() || time.Since(time.Unix(0, resumedAt.Load())) < time.Second
}
