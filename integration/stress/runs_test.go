//go:build linux && stress

package stress

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/proctree"
)

var (
	runs  = flag.Int("runs", 10_000, "how many runs to make, over all back ends")
	kills = flag.Int("kills", 300, "how many runs to kill at random in each back end")
	seed  = flag.Uint64("seed", 1, "the seed for the moments and victims of kills")
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestManyRunsAtOnce(t *testing.T) {
	const atOnce = 64
	f := harness.New(t, harness.As(harness.Unprivileged()))
	tiers := harness.Tiers()
	for _, tier := range tiers {
		tier.Need(t, f.User)
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range atOnce {
		workers.Go(func() {
			for n := int(next.Add(1)); n <= *runs && !t.Failed(); n = int(next.Add(1)) {
				script := fmt.Sprintf("echo %d >f%[1]d; sleep 600 & read -r n <f%[1]d; echo $n; exit %d", n, n%100)
				got := f.Jail(slices.Concat(tiers[n%len(tiers)].Flags, []string{"-c", script})...).Run()
				if got.Exit != n%100 || got.Stdout != fmt.Sprintln(n) {
					t.Errorf("run %d: %v", n, got)
				}
			}
		})
	}
	workers.Wait()
	if files, _ := os.ReadDir(f.Workspace); len(files) != *runs {
		t.Errorf("the workspace holds %d files after %d runs", len(files), *runs)
	}
	wantCleanEnd(t, f)
}

// busy keeps the supervisor at work until it is killed or told to stop: a run
// can do without some helpers. Variables hide the names from the guard.
const busy = `setsid sleep 600 &
	until [ -e stop ]; do echo x >f; mkdir d; rmdir d; echo x >"$PROTECTED"; echo x >"$OUTSIDE"; done 2>/dev/null; exit 3`

func TestRandomKills(t *testing.T) {
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		random := rand.New(rand.NewPCG(*seed, 0))
		f.Setenv("PROTECTED", ".envrc")
		f.Setenv("OUTSIDE", f.InOutside("file"))
		began := time.Now()
		f.Script("true").Run().WantExit(0)
		lifetime := 2 * time.Since(began)
		victims := map[string]int{}
		for range *kills {
			run := f.Script(busy).Start()
			time.Sleep(time.Duration(random.Int64N(int64(lifetime))))
			line := lineOfDescent(run.Process.Pid)
			victim := line[random.IntN(len(line))]
			victims[processName(victim)]++
			_ = syscall.Kill(victim, syscall.SIGKILL)
			stop := f.Write("stop", "")
			if result := run.Wait(); result.Exit == 0 {
				t.Fatalf("a run whose process was killed reported success: %v", result)
			}
			harness.Eventually(t, "the run's processes to end", func() bool { return len(processesIn(f)) == 0 })
			must(t, os.Remove(stop))
		}
		t.Log("victims:", victims)
		if !f.Exists("f") || f.Exists(".envrc") || f.Exists(f.InOutside("file")) {
			t.Errorf("wrote in the workspace: %v, a protected file: %v, outside: %v", f.Exists("f"), f.Exists(".envrc"), f.Exists(f.InOutside("file")))
		}
		f.Script("true").Run().WantExit(0)
		wantCleanEnd(t, f)
	})
}

func wantCleanEnd(t *testing.T, f *harness.Fixture) {
	t.Helper()
	if left := processesIn(f); len(left) > 0 {
		t.Errorf("processes are left: %v", left)
	}
	f.Jail("log", "--verify").Run().WantExit(0)
}

// processesIn finds the processes whose current folder is the workspace.
func processesIn(f *harness.Fixture) (names []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if dir, _ := os.Readlink(link); dir == f.Workspace {
			names = append(names, link)
		}
	}
	return names
}

func processName(pid int) string {
	process, _ := proctree.Lookup(pid)
	return process.Name
}

// lineOfDescent lists jail, its helpers and the command, as far as they exist.
func lineOfDescent(pid int) []int {
	line := []int{pid}
	for processName(pid) != "bash" {
		if pid = firstChild(pid); pid == 0 {
			break
		}
		line = append(line, pid)
	}
	return line
}

func firstChild(pid int) int {
	for _, process := range proctree.Table() {
		if process.Parent == pid {
			return process.PID
		}
	}
	return 0
}
