//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// measureMemory looks at a run that has written a file and now waits.
func measureMemory(l *lab) []figure {
	s := l.newSite("memory")
	var figures []figure
	for _, variant := range []struct{ name, flag string }{{"", "--backend=landlock"}, {", --no-namespaces", "--no-namespaces"}} {
		kB, err := idleMemory(s.jailed(variant.flag, "--allow-domain", "api.test", "-c", "echo x > f; echo ready; read -r _"))
		l.check(err)
		figures = append(figures,
			figure{"resident memory of all jail's processes" + variant.name, kB["Rss:"] / 1000, "the budget", 20, "MB", atMost(1)},
			figure{"the same, shared pages counted once" + variant.name, kB["Pss:"] / 1000, "the budget", 20, "MB", atMost(1)})
	}
	return figures
}

// idleMemory sums smaps_rollup over a run's processes, less the command's.
func idleMemory(c command) (map[string]float64, error) {
	cmd := c.cmd()
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, cmd.Start()); err != nil {
		return nil, err
	}
	_, err := bufio.NewReader(output).ReadString('\n')
	kB := map[string]float64{}
	for _, pid := range withDescendants(fmt.Sprint(cmd.Process.Pid)) {
		if name, _ := os.ReadFile("/proc/" + pid + "/comm"); string(name) != "bash\n" {
			err = errors.Join(err, addMemory(kB, pid))
		}
	}
	_, _ = fmt.Fprintln(input)
	return kB, errors.Join(err, cmd.Wait())
}

func addMemory(kB map[string]float64, pid string) error {
	rollup, err := os.ReadFile("/proc/" + pid + "/smaps_rollup")
	if err != nil {
		return fmt.Errorf("%w; only root can measure jail's processes", err)
	}
	for line := range strings.Lines(string(rollup)) {
		var field string
		var size float64
		if _, err := fmt.Sscan(line, &field, &size); err == nil {
			kB[field] += size
		}
	}
	return nil
}

func withDescendants(pid string) []string {
	pids := []string{pid}
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, file := range statuses {
		if status, _ := os.ReadFile(file); strings.Contains(string(status), "\nPPid:\t"+pid+"\n") {
			pids = append(pids, withDescendants(filepath.Base(filepath.Dir(file)))...)
		}
	}
	return pids
}
