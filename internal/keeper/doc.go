// Package keeper is the first process of a run on Linux: a raw fork of jail, so
// that the Go runtime need not start a second time.
//
// The keeper is sent a program, which is a list of system calls. It makes them,
// starts the command, and stays to relay signals and collect exit statuses. In a
// pid namespace it is pid 1, so its end is the end of the run. Without one, a
// reaper above it sweeps up.
//
// A forked child has one thread of a runtime that had many. Code that runs in
// it must not allocate, grow its stack, write a pointer or take a signal.
//
// The package imports next to nothing, so that a keeper can be forked before
// the rest of jail is initialised.
package keeper
