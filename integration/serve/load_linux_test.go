package serve

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

var loadCommands = flag.Int("commands", 100, "how many commands TestLoad runs")

const (
	atOnce = 50
	// fullLoad is enough commands for memory to have levelled out.
	fullLoad = 5000
)

type footprint struct{ descriptors, children, threads, residentKiB int }

func (c client) footprint() (f footprint) {
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", c.PID))
	c.must(err)
	f.descriptors, f.threads, f.residentKiB = len(descriptors), statusField(strconv.Itoa(c.PID), "Threads"), statusField(strconv.Itoa(c.PID), "VmRSS")
	processes, err := os.ReadDir("/proc")
	c.must(err)
	for _, process := range processes {
		if statusField(process.Name(), "PPid") == c.PID {
			f.children++
		}
	}
	return f
}

func statusField(pid, name string) (value int) {
	status, _ := os.ReadFile("/proc/" + pid + "/status") // The process may be gone.
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	_, _ = fmt.Sscan(rest, &value)
	return value
}

func (c client) runMany(count int) {
	numbers := make(chan int)
	var workers sync.WaitGroup
	for range atOnce {
		workers.Go(func() {
			for n := range numbers {
				// Each writes a file, half share a session, and some leave a process behind.
				command := fmt.Sprintf("echo %d | tee file%d", n, n%atOnce)
				if n%11 == 0 {
					command = "sleep 600 & " + command
				}
				got := c.exec(object{"command": command, "session": []string{"", "load"}[n%2]})
				if !strings.Contains(got.text, `"exit_code":0`) || !strings.Contains(got.text, fmt.Sprintf(`"stdout":"%d\n"`, n)) {
					c.t.Errorf("command %d: %s", n, got.text)
				}
			}
		})
	}
	for n := 0; n < count && !c.t.Failed(); n++ {
		numbers <- n
	}
	close(numbers)
	workers.Wait()
}

// TestLoad is small here. scripts/load-daemon runs it at full size.
func TestLoad(t *testing.T) {
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		c := start(t, f)
		c.runMany(2)
		idle := c.footprint()
		rounds := min(10, max(1, *loadCommands/500))
		var resident []int
		for round := range rounds {
			began := time.Now()
			c.runMany(*loadCommands / rounds)
			took := time.Since(began)
			var now footprint
			defer func() {
				if t.Failed() {
					t.Logf("idle: %+v; after round %d: %+v", idle, round, now)
				}
			}()
			harness.Eventually(t, "descriptors and children to be released", func() bool {
				now = c.footprint()
				return now.descriptors <= idle.descriptors && now.children == 0
			})
			resident = append(resident, now.residentKiB)
			t.Logf("%6d commands, %4.0f a second: %+v", (round+1)**loadCommands/rounds, float64(*loadCommands/rounds)/took.Seconds(), now)
		}
		if *loadCommands >= fullLoad {
			if early, late := slices.Max(resident[:rounds/2]), slices.Max(resident[rounds/2:]); late > early*5/4 {
				t.Errorf("memory grew from %d to %d KiB", early, late)
			}
		}
		c.get("/v1/log/verify").want(200, `"ok":true`)
		c.get("/v1/sessions/load").want(200, fmt.Sprintf(`"checks":%d,`, 1+rounds*(*loadCommands/rounds/2)))
	})
}
