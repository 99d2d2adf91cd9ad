//go:build linux

// Bench measures jail beside plain bubblewrap and other sandboxes, in one run,
// and prints a table of ratios. scripts/bench installs what it needs.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"time"
)

// A row is one part of the benchmark that can run alone.
type row struct {
	name    string
	measure func(*lab) []figure
}

func rows() []row {
	return []row{
		{"start", measureStart}, {"unprivileged", measureUnprivileged},
		{"peers", measurePeers}, {"scale", measureScale}, {"memory", measureMemory},
		{"go", measureGoBuild}, {"git", measureGitStatus}, {"npm", measureNpmInstall}, {"unpack", measureUnpack},
		{"tunnel", measureTunnel}, {"download", measureDownload}, {"connect", measureConnect}, {"connections", measureConnections},
	}
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	jail := flag.String("jail", "bin/jail", "the `binary` to measure")
	peers := flag.String("peers", "", "the `folder` that holds srt, fence and codex")
	chart := flag.String("chart", "", "write an SVG chart to this `file`")
	effort := flag.Float64("effort", 1, "multiply the number of rounds by this `factor`")
	flag.Parse()
	chosen, err := choose(flag.Args())
	if err != nil {
		log.Fatal(err)
	}
	figures, err := measure(chosen, *jail, *peers, *effort)
	fmt.Print(describeMachine(), "\n", renderTable(figures))
	if err != nil {
		log.Fatal(err)
	}
	if *chart != "" {
		if err := os.WriteFile(*chart, []byte(renderChart(figures)), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func choose(names []string) ([]row, error) {
	var known []string
	for _, r := range rows() {
		known = append(known, r.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no row %q; the rows are %v", name, known)
		}
	}
	return slices.DeleteFunc(rows(), func(r row) bool { return len(names) > 0 && !slices.Contains(names, r.name) }), nil
}

func measure(chosen []row, jail, peers string, effort float64) (figures []figure, err error) {
	for _, r := range chosen {
		began := time.Now()
		l := newLab(jail, peers, effort)
		measured := r.measure(l)
		if err := l.close(); err != nil {
			return figures, fmt.Errorf("%s: %w", r.name, err)
		}
		figures = append(figures, measured...)
		log.Printf("%s took %v", r.name, time.Since(began).Round(time.Second))
	}
	return figures, nil
}
