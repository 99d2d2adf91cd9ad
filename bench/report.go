//go:build linux

package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"
)

// A figure is a measurement, and another of the same run to compare it with.
type figure struct {
	name     string
	value    float64
	against  string
	baseline float64
	unit     string
	target   target
}

func timed(name string, ms float64, against string, baseline float64, t target) figure {
	return figure{name, ms, against, baseline, "ms", t}
}

func (f figure) ratio() float64 { return f.value / f.baseline }

// A target bounds a ratio. The zero target only reports it.
type target struct {
	ratio   float64
	isFloor bool
}

func atMost(ratio float64) target  { return target{ratio, false} }
func atLeast(ratio float64) target { return target{ratio, true} }

func (f figure) missed() bool {
	if f.target.isFloor {
		return f.ratio() < f.target.ratio
	}
	return f.target.ratio != 0 && f.ratio() > f.target.ratio
}

func (f figure) verdict() string {
	bound, outcome := "≤", "met"
	if f.target.ratio == 0 {
		return ""
	}
	if f.target.isFloor {
		bound = "≥"
	}
	if f.missed() {
		outcome = "missed"
	}
	return fmt.Sprintf("%s %gx: %s", bound, f.target.ratio, outcome)
}

func renderTable(figures []figure) string {
	var table strings.Builder
	table.WriteString("| Work | Median | Against | Median | Ratio | Target |\n|---|--:|---|--:|--:|---|\n")
	for _, f := range figures {
		fmt.Fprintf(&table, "| %s | %.1f %s | %s | %.1f %[3]s | %.2[6]fx | %[7]s |\n", f.name, f.value, f.unit, f.against, f.baseline, f.ratio(), f.verdict())
	}
	return table.String()
}

func describeMachine() string {
	field := func(file, after, until string) string {
		content, _ := os.ReadFile(file)
		_, rest, _ := strings.Cut(string(content), after)
		value, _, _ := strings.Cut(rest, until)
		return value
	}
	return fmt.Sprintf("%s: %d cores of %s, Linux %s, %s, uid %d, load %s\n", time.Now().Format(time.DateOnly), runtime.NumCPU(),
		field("/proc/cpuinfo", "model name\t: ", "\n"), field("/proc/version", "version ", " "), runtime.Version(), os.Getuid(), field("/proc/loadavg", "", " "))
}
