package foreground

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// jobControl is empty, as Windows has none.
type jobControl struct{}

func (jobControl) end() {}

func (*StandIn) follow(time.Duration) {}

// catch leaves Ctrl-C to the command, which gets it from the console.
func (s *StandIn) catch() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	close(s.catching)
	for range signals {
		s.mu.Lock()
		if s.command == nil {
			s.cancel(InterruptedError{syscall.SIGINT})
		}
		s.mu.Unlock()
	}
}

// Die ends this process with the status that a shell gives for the signal.
func Die(sig syscall.Signal) { os.Exit(128 + int(sig)) }
