package limits

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/proctree"
	"github.com/jail-sandbox/jail/internal/sandbox"
)

// The backstops leave this much room, since rlimits count other things than
// the limits do: memory that is mapped but untouched, and the user's other work.
const (
	memorySlack  = 2 << 30
	processSlack = 256
)

// backstops stop a runaway between two looks of the watchdog.
func backstops(limits Limits) ([]sandbox.Rlimit, error) {
	var rlimits []sandbox.Rlimit
	add := func(resource int, ceiling uint64) {
		var current unix.Rlimit
		if unix.Getrlimit(resource, &current) == nil && ceiling < current.Cur {
			rlimits = append(rlimits, sandbox.Rlimit{Resource: resource, Max: ceiling})
		}
	}
	if limits.Memory > 0 {
		add(unix.RLIMIT_DATA, 2*min(limits.Memory, 1<<60)+memorySlack)
	}
	if limits.Processes > 0 {
		add(unix.RLIMIT_NPROC, userThreads()+min(limits.Processes, maxProcesses)+processSlack)
	}
	return rlimits, nil
}

func userThreads() (threads uint64) {
	for _, entry := range proctree.Table() {
		status := readText("/proc", strconv.Itoa(entry.PID), "status")
		if numberAfter(status, "Uid:") == uint64(os.Getuid()) {
			threads += numberAfter(status, "Threads:")
		}
	}
	return threads
}

// firstExceeded names a resource that the processes use too much of, if any.
func firstExceeded(limits Limits, pids []int) Resource {
	var threads, total uint64
	resident := make([]uint64, len(pids))
	for i, pid := range pids {
		status := readText("/proc", strconv.Itoa(pid), "status")
		if threads += numberAfter(status, "Threads:"); limits.Processes > 0 && threads > limits.Processes {
			return Processes
		}
		resident[i] = kibibytes(status, "RssAnon:", "RssShmem:", "VmSwap:")
		total += resident[i]
	}
	if limits.Memory == 0 || total <= limits.Memory {
		return ""
	}
	// That counted shared pages once for each sharer. Shares are exact but slow.
	for i, pid := range pids {
		rollup, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/smaps_rollup")
		if !os.IsPermission(err) {
			total += kibibytes(string(rollup), "Pss_Anon:", "Pss_Shmem:", "SwapPss:") - resident[i]
		}
	}
	if total > limits.Memory {
		return Memory
	}
	return ""
}

// kibibytes adds up lines of a /proc file, and gives bytes.
func kibibytes(text string, labels ...string) (bytes uint64) {
	for _, label := range labels {
		bytes += numberAfter(text, label) << 10
	}
	return bytes
}
