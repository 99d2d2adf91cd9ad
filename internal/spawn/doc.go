// Package spawn starts a confined command on Linux without a second start of
// the Go runtime.
//
// The parent writes the set-up down as a list of system calls and forks. The
// child, the keeper, replays the list, starts the command, and stays to relay
// signals and collect exit statuses. In a pid namespace the keeper is pid 1,
// so its end is the end of the run. Without one, a reaper above it sweeps up.
//
// A forked child has one thread of a runtime that had many. Code that runs in
// it must not allocate, grow its stack, write a pointer or take a signal.
package spawn
