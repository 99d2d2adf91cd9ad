//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// medians returns each command's median time in milliseconds. Every round runs
// all of them in a new order, so that a change of load falls on all alike.
func (l *lab) medians(rounds int, commands ...command) []float64 {
	for _, c := range commands {
		c.ready()
		l.run(c)
	}
	// What the set-up wrote should not be flushed on the clock.
	unix.Sync()
	samples := make([][]float64, len(commands))
	random := rand.New(rand.NewPCG(1, 1))
	for range max(1, int(float64(rounds)*l.effort)) {
		for _, i := range random.Perm(len(commands)) {
			samples[i] = append(samples[i], l.time(commands[i]))
		}
	}
	result := make([]float64, len(commands))
	for i := range samples {
		result[i] = median(samples[i])
	}
	return result
}

func (c command) ready() {
	if c.prepare != nil {
		c.prepare()
	}
}

func (l *lab) time(c command) float64 {
	if l.err != nil {
		return 0
	}
	c.ready()
	cmd := c.cmd()
	began := time.Now()
	if err := cmd.Run(); err != nil {
		l.check(fmt.Errorf("%q: %w", c.argv, err))
	}
	return time.Since(began).Seconds() * 1000
}

func median(samples []float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
