//go:build unix

// Probe makes the system calls that a shell can't, for the conformance table.
// It exits 0 if the call worked, 1 if it failed, and 77 if the kernel lacks it.
//
//	probe ACTION [ARG...]
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
)

type action func(args []string) error

// A lackError names a feature whose absence made an action fail.
type lackError string

func (e lackError) Error() string { return string(e) }

func main() {
	// Tracing and parent-death signals belong to a thread.
	runtime.LockOSThread()
	err := errors.New("usage: probe ACTION [ARG...]")
	for _, actions := range []map[string]action{fileActions, socketActions, processActions, systemActions} {
		if len(os.Args) > 1 && actions[os.Args[1]] != nil {
			err = actions[os.Args[1]](os.Args[2:])
		}
	}
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, err)
	if errors.As(err, new(lackError)) {
		os.Exit(77)
	}
	os.Exit(1)
}

func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		panic(err)
	}
	return n
}
