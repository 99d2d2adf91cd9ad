//go:build unix

package foreground

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/approval"
	"github.com/jail-sandbox/jail/internal/proctree"
	"github.com/jail-sandbox/jail/internal/sandbox"
)

// jobControl keeps this process and the terminal in step with the command.
type jobControl struct {
	terminal    terminal
	hasTerminal bool
	// inForeground says that our job was given the terminal when it last
	// started or resumed.
	inForeground bool
	// sentStop says that the caller, not just the command, wanted a stop.
	sentStop bool
	// turn counts stops and continuations.
	turn int
	// woke is when we last went on after stopping with the command.
	woke time.Time
	// borrower is the command's own process group that had the terminal at the
	// last stop.
	borrower   int
	cancelWake func()
}

func (j *jobControl) begin() {
	j.terminal, j.hasTerminal = openTerminal()
	j.inForeground = j.hasTerminal && j.terminal.isOurs()
}

// stopWith stops this process because the command has stopped.
func (j *jobControl) stopWith(command sandbox.Process, sig syscall.Signal) {
	// With no job control nobody would notice, or wake us; and the command may
	// be continued from inside.
	if !j.hasTerminal && !j.sentStop {
		return
	}
	// A question on the terminal pauses the command, and we are the one asking.
	if sig == unix.SIGSTOP && approval.PausedRecently() {
		return
	}
	owner := 0
	if j.hasTerminal && !j.terminal.isOurs() {
		owner = j.terminal.owner()
	}
	for _, pid := range command.Members() {
		if entry, _ := proctree.Lookup(pid); owner != 0 && entry.Group == owner {
			j.borrower = owner
		}
	}
	// The news is stale if the whole group was stopped and has been continued.
	if stopSelfIf(sig, func() bool { return hasStopped(command) }) {
		j.turn++
		j.woke = time.Now()
	}
}

func hasStopped(command sandbox.Process) bool {
	return slices.ContainsFunc(command.Members(), func(pid int) bool {
		entry, _ := proctree.Lookup(pid)
		return entry.Stopped
	})
}

// mayBeStale reports whether a SIGTSTP could be the one that we have stopped for
// already, as news of the command's stop can come first. Passing over a fresh
// Ctrl-Z loses nothing: it stops the command, and we follow.
func (j *jobControl) mayBeStale() bool { return j.hasTerminal && time.Since(j.woke) < windDown }

func (j *jobControl) resume() {
	j.sentStop = false
	if !j.hasTerminal {
		return
	}
	owner := j.terminal.owner()
	ours := owner == unix.Getpgrp()
	j.inForeground = ours || j.borrower != 0 && owner == j.borrower
	if j.borrower != 0 && j.inForeground {
		j.terminal.give(j.borrower)
		_ = unix.Kill(-j.borrower, unix.SIGCONT) // It may be gone.
		j.borrower = 0
	}
}

func (j *jobControl) end() {
	if j.cancelWake != nil {
		j.cancelWake()
		j.cancelWake = nil
	}
	if !j.inForeground {
		return
	}
	// A group that still has members is not the command's: it is the shell's.
	if owner := j.terminal.owner(); owner > 1 && errors.Is(unix.Kill(-owner, 0), unix.ESRCH) {
		j.terminal.give(unix.Getpgrp())
	}
}

// terminal is a descriptor of the controlling terminal.
type terminal int

func openTerminal() (terminal, bool) {
	fd, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	return terminal(fd), err == nil
}

// owner returns the foreground process group, or 0.
func (t terminal) owner() int {
	group, err := unix.IoctlGetInt(int(t), unix.TIOCGPGRP)
	if err != nil {
		return 0
	}
	return group
}

func (t terminal) isOurs() bool { return t.owner() == unix.Getpgrp() }

func (t terminal) give(group int) {
	withoutSIGTTOU(func() {
		_ = unix.IoctlSetPointerInt(int(t), unix.TIOCSPGRP, group) // The terminal may have hung up.
	})
}

// OwnsTerminal reports whether this process is in the foreground of a terminal.
func OwnsTerminal() bool {
	t, ok := openTerminal()
	if !ok {
		return false
	}
	defer unix.Close(int(t))
	return t.isOurs()
}
