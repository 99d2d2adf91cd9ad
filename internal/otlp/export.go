package otlp

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jail-sandbox/jail/internal/audit"
)

const (
	pollInterval = time.Second
	longestPause = time.Minute
	// lastChance fits within the 30 seconds that Kubernetes gives a container to stop.
	lastChance = 20 * time.Second
)

// An Export sends projects' logs to a collector, from where the last one stopped.
type Export struct {
	Collector *Collector
	// Projects is asked anew at each pass.
	Projects func() ([]audit.Project, error)
	// Warn hears of outages, and of logs that were rewritten.
	Warn func(error)
	// Sent counts the lines that the collector has acknowledged.
	Sent int64
}

// Once sends all that is waiting, and stops at the first failure.
func (e *Export) Once(ctx context.Context) error {
	projects, err := e.Projects()
	for _, project := range projects {
		if err := e.drain(ctx, project); err != nil {
			return err
		}
	}
	return err
}

func (e *Export) drain(ctx context.Context, project audit.Project) error {
	outbox, err := project.Outbox(e.Collector.String())
	if err != nil {
		return err
	}
	err = outbox.Drain(func(batch []audit.Entry) error {
		if err := e.Collector.send(ctx, batch); err != nil {
			return fmt.Errorf("collector %s: %w; nothing is lost, and the next export resumes here", e.Collector, err)
		}
		e.Sent += int64(len(batch))
		return nil
	}, e.Warn)
	return errors.Join(err, outbox.Close())
}

// Follow keeps sending until ctx ends, and waits out every outage. It then sends
// the rest, since the logs may be about to vanish with their machine.
func (e *Export) Follow(ctx context.Context) error {
	// A request that was cancelled in flight would have to be sent twice.
	sending, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastChance, giveUp) })()
	for backoff := time.Duration(0); ; {
		isLast := ctx.Err() != nil
		err := e.Once(sending)
		pause := pollInterval
		switch down, isOutage := errors.AsType[outage](err); {
		case isLast:
			return err
		case isOutage:
			if backoff == 0 {
				e.Warn(err)
			}
			backoff = min(max(2*backoff, pollInterval), longestPause)
			// Jitter keeps a fleet from coming back all at once.
			pause = max(backoff/2+rand.N(backoff/2), min(down.retryAfter, longestPause))
		case err != nil:
			return err
		default:
			backoff = 0
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
