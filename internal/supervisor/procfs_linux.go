package supervisor

import (
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/proctree"
	"github.com/jail-sandbox/jail/internal/subtree"
)

func isProcfs(fd int) bool {
	var fs unix.Statfs_t
	return unix.Fstatfs(fd, &fs) != nil || fs.Type == unix.PROC_SUPER_MAGIC
}

// procOwner returns the pid in a path at or below /proc/<pid>.
func procOwner(file string) (int, bool) {
	rest, ok := strings.CutPrefix(file, "/proc/")
	number, _, _ := strings.Cut(rest, "/")
	pid, err := strconv.Atoi(number)
	return pid, ok && err == nil
}

// isMember reports whether a pid, as the run numbers them, is one of the
// command's processes. The keeper is not.
func (s *Supervisor) isMember(pid int) bool {
	return proctree.Descends(s.view.runRoot, pid, s.keeper.InnerPID)
}

// selfLink is the text of /proc/self or /proc/thread-self for the caller.
func (s *Supervisor) selfLink(c *call, name string) (string, error) {
	status, err := proctree.ReadStatus(c.tid())
	if err != nil {
		return "", err
	}
	process := status.Innermost("NStgid")
	if name == "self" {
		return process, nil
	}
	return process + "/task/" + status.Innermost("NSpid"), nil
}

// mayOpenProc stands in for the checks that the kernel would make against the
// caller, which jail itself would pass.
func (s *Supervisor) mayOpenProc(p *place, writes bool) bool {
	pid, ofProcess := procOwner(p.path)
	switch {
	case !subtree.Within(p.path, "/proc"):
		return false // Another mount of procfs, whose pids we can't place.
	case !ofProcess:
		return !writes
	case s.isMember(pid):
		return !writes || isOwnTunable(path.Base(p.path))
	}
	return !writes && (p.is(unix.S_IFDIR) || isPublic(path.Base(p.path)))
}

// isOwnTunable names the files whose writes affect only their own process.
func isOwnTunable(name string) bool {
	switch name {
	case "mem", "comm", "oom_adj", "oom_score_adj", "coredump_filter", "clear_refs":
		return true
	}
	return false
}

// isPublic names the files that anyone may read about any process.
func isPublic(name string) bool {
	switch name {
	case "stat", "statm", "status", "cmdline", "comm", "cgroup", "limits", "mounts", "mountinfo":
		return true
	}
	return false
}
