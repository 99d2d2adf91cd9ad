//go:build unix

package foreground

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// windDown is how long this process may take to end by itself after a signal
// that no command was there to take.
const windDown = 2 * time.Second

// settling delays only a stop or a continuation that was sent to us alone.
const settling = 100 * time.Millisecond

func (s *StandIn) catch() {
	signals := make(chan os.Signal, 32)
	// SIGTTIN and SIGTTOU stay uncaught: the kernel sends them to the whole
	// group, and a handler would make our own use of the terminal spin.
	for _, sig := range [...]syscall.Signal{
		unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGABRT, unix.SIGUSR1, unix.SIGUSR2,
		unix.SIGPIPE, unix.SIGALRM, unix.SIGTERM, unix.SIGCONT, unix.SIGTSTP, unix.SIGWINCH,
	} {
		// What the caller ignores, as nohup does, the command inherits ignored.
		if !signal.Ignored(sig) && (sig != unix.SIGTSTP || !isIgnored(sig)) {
			signal.Notify(signals, sig)
		}
	}
	s.jobs.begin()
	close(s.catching)
	for sig := range signals {
		if sig, ok := sig.(syscall.Signal); ok {
			s.handle(sig)
		}
	}
}

func (s *StandIn) handle(sig syscall.Signal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch sig {
	case unix.SIGPIPE:
		return // Our own write failed, and has its error.
	case unix.SIGTSTP:
		if s.jobs.mayBeStale() {
			s.jobs.turn++
			return
		}
		s.jobs.sentStop = true
	case unix.SIGCONT:
		s.jobs.resume()
	}
	switch {
	case s.command != nil && (sig == unix.SIGTSTP || sig == unix.SIGCONT):
		s.relayOnceSettled(sig)
	case s.command != nil:
		_ = s.command.Relay(sig) // It may just have ended.
	case sig == unix.SIGTSTP:
		stopSelf(sig)
	case sig != unix.SIGCONT && sig != unix.SIGWINCH:
		s.cancel(InterruptedError{sig})
		time.AfterFunc(windDown, func() { Die(sig) })
	}
}

// relayOnceSettled relays a stop or a continuation unless another follows it.
// Each wipes out the back end's evidence that the other went to the whole group,
// so one that was relayed late would undo its successor.
func (s *StandIn) relayOnceSettled(sig syscall.Signal) {
	s.jobs.turn++
	if sig == unix.SIGCONT && !hasStopped(s.command) {
		return
	}
	turn := s.jobs.turn
	time.AfterFunc(settling, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.command != nil && s.jobs.turn == turn {
			_ = s.command.Relay(sig) // It may just have ended.
		}
	})
}

func (s *StandIn) follow(timeout time.Duration) {
	if timeout > 0 {
		s.jobs.cancelWake = wakeAfter(timeout)
	}
	go func(stops <-chan syscall.Signal, finished <-chan struct{}) {
		for {
			select {
			case sig, open := <-stops:
				if !open {
					return
				}
				s.mu.Lock()
				if s.command != nil {
					s.jobs.stopWith(s.command, sig)
				}
				s.mu.Unlock()
			case <-finished:
				return
			}
		}
	}(s.command.Stops(), s.finished)
}

// Die ends this process by the signal, with no core dump and no Go trace.
func Die(sig syscall.Signal) {
	// Failures leave the exit below, which a shell reads the same way.
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	raiseFatal(sig)
	os.Exit(128 + int(sig))
}
