//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jail-sandbox/jail/internal/proctree"
)

// measureMemory looks at a run that has written a file and now waits.
func measureMemory(l *lab) []figure {
	s := l.newSite("memory")
	resident := func(name string, flags ...string) figure {
		kB, err := idleMemory(s.jailed(append(flags, "--allow-domain", "api.test", "-c", "echo x > f; echo ready; read -r _")...))
		l.check(err)
		return figure{name, kB / 1000, "the budget", 20, "MB", atMost(1)}
	}
	figures := []figure{resident("resident memory of all jail's processes"), resident("the same, --no-namespaces", "--no-namespaces")}
	l.cacheInLargePages()
	return append(figures, resident("the same, binary cached in 2 MB pages"))
}

// cacheInLargePages rewrites the binary in one call. The kernel may then cache
// it in pages of 2 MB, and map each whole into every process that touches it.
func (l *lab) cacheInLargePages() {
	binary, err := os.ReadFile(l.jail)
	l.check(errors.Join(err, os.Remove(l.jail), os.WriteFile(l.jail, binary, 0o755)))
}

// idleMemory sums the resident kB of a run's processes, less the command's.
func idleMemory(c command) (float64, error) {
	cmd := c.cmd()
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, cmd.Start()); err != nil {
		return 0, err
	}
	_, err := bufio.NewReader(output).ReadString('\n')
	var total float64
	for _, process := range append(proctree.Below(cmd.Process.Pid), proctree.Entry{PID: cmd.Process.Pid}) {
		if process.Name != "bash" {
			kB, readErr := residentKB(process.PID)
			total, err = total+kB, errors.Join(err, readErr)
		}
	}
	_, _ = fmt.Fprintln(input)
	return total, errors.Join(err, cmd.Wait())
}

func residentKB(pid int) (kB float64, err error) {
	rollup, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	if err != nil {
		return 0, fmt.Errorf("%w; only root can measure jail's processes", err)
	}
	_, rest, _ := strings.Cut(string(rollup), "\nRss:")
	_, err = fmt.Sscan(rest, &kB)
	return kB, err
}
