package limits

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	groupPrefix = "jail-run-"
	// staleAfter is ample time for a new group to get its first process.
	staleAfter = time.Minute
	// maxProcesses is the kernel's own ceiling, less the sandbox's first process.
	maxProcesses = 1<<22 - 1
)

// A membership is our place in one hierarchy.
type membership struct {
	mount, dir string
	means      Means
}

// makeCgroups makes a group for each limit that a delegated hierarchy can hold.
func makeCgroups(limits Limits) []*cgroup {
	limits.Processes = min(limits.Processes, maxProcesses)
	cgroups, mounts := readText("/proc/self/cgroup"), readText("/proc/self/mountinfo")
	var groups []*cgroup
	for _, resource := range []Resource{Memory, Processes} {
		if limits.of(resource) == 0 {
			continue
		}
		own, ok := findMembership(resource, cgroups, mounts)
		if !ok {
			continue
		}
		parent, ok := own.parentFor(resource)
		if !ok {
			continue
		}
		// A process is in one group of a hierarchy, so both limits share it.
		if i := slices.IndexFunc(groups, func(g *cgroup) bool { return strings.HasPrefix(g.dir, own.mount+"/") }); i >= 0 {
			_ = groups[i].limit(resource, own.narrow(resource, limits)) // Else the watchdog holds it.
			continue
		}
		if group, err := own.makeGroup(parent, resource, limits); err == nil {
			groups = append(groups, group)
		}
	}
	return groups
}

// findMembership finds the hierarchy that has a controller, from the text of
// /proc/self/cgroup and /proc/self/mountinfo.
func findMembership(resource Resource, cgroups, mounts string) (membership, bool) {
	means, path := CgroupV2, ""
	for line := range strings.SplitSeq(cgroups, "\n") {
		fields := strings.SplitN(line, ":", 3)
		switch {
		case len(fields) != 3:
		case listHas(fields[1], resource):
			means, path = CgroupV1, fields[2]
		case fields[1] == "" && means == CgroupV2:
			path = fields[2]
		}
	}
	for line := range strings.SplitSeq(mounts, "\n") {
		before, after, _ := strings.Cut(line, " - ")
		mount, filesystem := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(filesystem) < 3 {
			continue
		}
		if means == CgroupV2 && filesystem[0] == "cgroup2" ||
			means == CgroupV1 && filesystem[0] == "cgroup" && listHas(filesystem[2], resource) {
			below, ok := strings.CutPrefix(path+"/", strings.TrimSuffix(mount[3], "/")+"/")
			if ok && path != "" && filepath.IsLocal("./"+below) {
				return membership{mount: mount[4], dir: filepath.Join(mount[4], below), means: means}, true
			}
		}
	}
	return membership{}, false
}

func listHas(list string, resource Resource) bool {
	return slices.Contains(strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }), string(resource))
}

// parentFor picks the group to make ours in. Version 2 hands a controller down
// only from a group with no processes, so there ours may be a sibling.
func (m membership) parentFor(resource Resource) (string, bool) {
	if m.means == CgroupV1 {
		return m.dir, m.isDelegated(m.dir)
	}
	for _, dir := range []string{m.dir, filepath.Dir(m.dir)} {
		if strings.HasPrefix(dir, m.mount) && listHas(readText(dir, "cgroup.subtree_control"), resource) && m.isDelegated(dir) {
			return dir, true
		}
	}
	return "", false
}

// isDelegated reports whether a group is ours to divide. Root can write to any,
// but one that a service manager made belongs to that manager unless it says so.
func (m membership) isDelegated(dir string) bool {
	if unix.Access(dir, unix.W_OK) != nil || unix.Access(filepath.Join(dir, "cgroup.procs"), unix.W_OK) != nil {
		return false
	}
	if atTop := m.dir == m.mount; os.Geteuid() != 0 || atTop && dir == m.dir {
		return true
	}
	return slices.ContainsFunc([]string{"trusted.delegate", "user.delegate"}, func(mark string) bool {
		_, err := unix.Getxattr(dir, mark, nil)
		return err == nil
	})
}

// narrow keeps a limit within that of our own group, which a sibling would
// otherwise escape.
func (m membership) narrow(resource Resource, limits Limits) uint64 {
	if own := numberAfter(readText(m.dir, string(resource)+".max"), ""); own > 0 {
		return min(own, limits.of(resource))
	}
	return limits.of(resource)
}

func (m membership) makeGroup(parent string, resource Resource, limits Limits) (*cgroup, error) {
	sweep(parent)
	dir, err := os.MkdirTemp(parent, groupPrefix)
	if err != nil {
		return nil, err
	}
	group := &cgroup{dir: dir, means: m.means, resources: map[Resource]bool{}}
	if parent != m.dir {
		err = group.inherit(m.dir)
	}
	if err == nil {
		err = group.limit(resource, m.narrow(resource, limits))
	}
	if err != nil {
		group.remove()
		return nil, err
	}
	return group, nil
}

// inherit copies the ceilings of a sibling group.
func (g *cgroup) inherit(sibling string) error {
	for _, name := range []string{"cpu.max", "cpuset.cpus", "memory.high", "memory.max", "memory.swap.max", "pids.max"} {
		if value := readText(sibling, name); value != "" {
			if err := g.writeText(name, value); err != nil {
				return fmt.Errorf("copying %s: %w", name, err)
			}
		}
	}
	return nil
}

// sweep removes the groups of runs that were killed before they could. The
// kernel refuses for one that is still in use.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), groupPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > staleAfter {
			_ = unix.Rmdir(filepath.Join(parent, entry.Name()))
		}
	}
}
