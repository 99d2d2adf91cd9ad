package limits

import (
	"os/exec"
	"strconv"
	"strings"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

func makeCgroups(Limits) []*cgroup { return nil }

func backstops(Limits) ([]sandbox.Rlimit, error) { return nil, nil }

// firstExceeded names a resource that the processes use too much of, if any.
func firstExceeded(limits Limits, pids []int) Resource {
	if limits.Processes > 0 && uint64(len(pids)) > limits.Processes {
		return Processes
	}
	if limits.Memory == 0 || len(pids) == 0 {
		return ""
	}
	list := make([]string, len(pids))
	for i, pid := range pids {
		list[i] = strconv.Itoa(pid)
	}
	// Without cgo only ps tells another process's size. It fails once all are gone.
	sizes, _ := exec.Command("/bin/ps", "-o", "rss=", "-p", strings.Join(list, ",")).Output()
	var total uint64
	for size := range strings.FieldsSeq(string(sizes)) {
		total += numberAfter(size, "") << 10
	}
	if total > limits.Memory {
		return Memory
	}
	return ""
}
