package limits

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A cgroup is a control group made for one run.
type cgroup struct {
	dir       string
	means     Means
	resources map[Resource]bool
}

func (g *cgroup) limit(resource Resource, ceiling uint64) error {
	var err error
	switch {
	case resource == Processes:
		// One more for the sandbox's own first process.
		err = g.write("pids.max", ceiling+1)
	case g.means == CgroupV2:
		err = errors.Join(g.write("memory.max", ceiling), g.writeIfPresent("memory.swap.max", 0))
	default:
		err = errors.Join(g.write("memory.limit_in_bytes", ceiling), g.writeIfPresent("memory.memsw.limit_in_bytes", ceiling))
	}
	g.resources[resource] = err == nil
	return err
}

func (g *cgroup) adopt(pid int) error { return g.writeText("cgroup.procs", strconv.Itoa(pid)) }

// hit reports whether the kernel had to act on the limit.
func (g *cgroup) hit(resource Resource) bool {
	file, counter := "pids.events", "max"
	if resource == Memory {
		file, counter = "memory.events", "oom_kill"
		if g.means == CgroupV1 {
			file = "memory.oom_control"
		}
	}
	return g.resources[resource] && numberAfter(readText(g.dir, file), counter+" ") > 0
}

// remove can fail while the last process is still being torn down; a later run
// then sweeps the group away.
func (g *cgroup) remove() { _ = os.Remove(g.dir) }

func (g *cgroup) write(name string, value uint64) error {
	return g.writeText(name, strconv.FormatUint(value, 10))
}

func (g *cgroup) writeIfPresent(name string, value uint64) error {
	if err := g.write(name, value); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (g *cgroup) writeText(name, value string) error {
	file, err := os.OpenFile(filepath.Join(g.dir, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value)
	return errors.Join(err, file.Close())
}

// readText gives "" for a file that can't be read.
func readText(path ...string) string {
	text, _ := os.ReadFile(filepath.Join(path...))
	return strings.TrimSpace(string(text))
}

// numberAfter reads the number on the line that starts with label, or gives 0.
func numberAfter(text, label string) uint64 {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, label); ok {
			if fields := strings.Fields(rest); len(fields) > 0 {
				number, _ := strconv.ParseUint(fields[0], 10, 64)
				return number
			}
		}
	}
	return 0
}
