package approval

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// isHeld reports whether no thread of pid can run its own code, and adds the
// threads to still.
func isHeld(pid int, still stillness) bool {
	tasks := "/proc/" + strconv.Itoa(pid) + "/task/"
	entries, err := os.ReadDir(tasks)
	if err != nil {
		return errors.Is(unix.Kill(pid, 0), unix.ESRCH)
	}
	var waiting, stopping bool
	for _, entry := range entries {
		tid, _ := strconv.Atoi(entry.Name())
		status, err := os.ReadFile(tasks + entry.Name() + "/status")
		if err != nil {
			return false
		}
		thread := parseThread(string(status))
		switch thread.state {
		case 'Z', 'X':
			continue
		case 'T', 't':
			stopping = true
		case 'D':
			// The thread whose connect is in question waits like this, and
			// will stop on its way out of the kernel.
			waiting = true
			stopping = stopping || thread.stopPending
		default:
			return false
		}
		still[tid] = thread.switches
	}
	return stopping || !waiting
}

type threadStatus struct {
	state       byte
	stopPending bool
	switches    uint64
}

func parseThread(status string) threadStatus {
	var thread threadStatus
	for line := range strings.Lines(status) {
		key, value, _ := strings.Cut(line, ":")
		if value = strings.TrimSpace(value); value == "" {
			continue
		}
		switch key {
		case "State":
			thread.state = value[0]
		case "ShdPnd":
			pending, _ := strconv.ParseUint(value, 16, 64)
			thread.stopPending = pending&(1<<(unix.SIGSTOP-1)) != 0
		case "voluntary_ctxt_switches", "nonvoluntary_ctxt_switches":
			count, _ := strconv.ParseUint(value, 10, 64)
			thread.switches += count
		}
	}
	return thread
}
