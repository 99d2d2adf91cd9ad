package limits

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFindMembership(t *testing.T) {
	const (
		unified   = "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate"
		container = "30 24 0:26 /docker/1 /sys/fs/cgroup rw - cgroup2 cgroup2 rw"
		hybrid    = "31 24 0:27 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n32 24 0:28 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory"
	)
	for _, c := range []struct {
		cgroups, mounts, dir string
		means                Means
	}{
		{"0::/user.slice/a:b.scope", unified, "/sys/fs/cgroup/user.slice/a:b.scope", CgroupV2},
		{"0::/", unified, "/sys/fs/cgroup", CgroupV2},
		{"0::/docker/1/job", container, "/sys/fs/cgroup/job", CgroupV2},
		{"4:memory:/job\n0::/other", hybrid, "/sys/fs/cgroup/memory/job", CgroupV1},
		{"0::/docker/12", container, "", ""},
		{"0::/../elsewhere", unified, "", ""},
		{"", unified, "", ""},
	} {
		if got, _ := findMembership(Memory, c.cgroups, c.mounts); got.dir != c.dir || got.means != c.means {
			t.Errorf("%q: got %+v, want %s by %s", c.cgroups, got, c.dir, c.means)
		}
	}
}

func TestFilesOfAVersion2Group(t *testing.T) {
	group := &cgroup{dir: t.TempDir(), means: CgroupV2, resources: map[Resource]bool{}}
	for name, content := range map[string]string{
		"memory.max": "", "memory.swap.max": "", "pids.max": "",
		"memory.events": "max 7\noom 1\noom_kill 1\noom_group_kill 0\n", "pids.events": "max 0\n",
	} {
		if err := os.WriteFile(filepath.Join(group.dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if group.limit(Memory, 1<<20) != nil || group.limit(Processes, 10) != nil {
		t.Fatal("the limits were not set")
	}
	for name, want := range map[string]string{"memory.max": "1048576", "memory.swap.max": "0", "pids.max": "11"} {
		if got := readText(group.dir, name); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	if !group.hit(Memory) || group.hit(Processes) {
		t.Error("want the memory limit reached, and only that")
	}
}
