package session

import "time"

// A Breaker stops calls to a model that keeps failing.
type Breaker struct {
	// Failures counts the failures in a row.
	Failures int `json:"failures"`
	// Opened is zero while the breaker is closed.
	Opened time.Time `json:"opened,omitzero"`
	// Probed is when the probe that is still out was let through.
	Probed time.Time `json:"probed,omitzero"`
}

// A Phase is the state of a [Breaker].
type Phase string

// The phases of a breaker.
const (
	Closed   Phase = "closed"
	Open     Phase = "open"
	HalfOpen Phase = "half-open"
)

// Phase gives the breaker's state.
func (b *Breaker) Phase(now time.Time, limits BreakerLimits) Phase {
	switch {
	case b.Opened.IsZero():
		return Closed
	case now.Sub(b.Opened) < limits.Cooldown:
		return Open
	}
	return HalfOpen
}

// Admit asks to make a call, and gives the time to wait if it may not be made.
// A probe that is never heard of again gives up its place after one cooldown.
func (b *Breaker) Admit(now time.Time, limits BreakerLimits) (wait time.Duration) {
	if b.Opened.IsZero() {
		return 0
	}
	since := b.Opened
	if !b.Probed.IsZero() {
		since = b.Probed
	}
	if wait := limits.Cooldown - now.Sub(since); wait > 0 {
		return wait
	}
	b.Probed = now
	return 0
}

// Abandon frees the place of a probe that ended with no outcome.
func (b *Breaker) Abandon() { b.Probed = time.Time{} }

// Observe counts a call's outcome, and reports whether it opened the breaker,
// anew or again, or closed it. A call that ends during the cooldown began
// before the breaker opened, and changes nothing.
func (b *Breaker) Observe(now time.Time, succeeded bool, limits BreakerLimits) (changed bool) {
	phase := b.Phase(now, limits)
	switch {
	case phase == Open:
		return false
	case succeeded:
		*b = Breaker{}
		return phase == HalfOpen
	}
	b.Failures++
	if phase == Closed && b.Failures < limits.Failures {
		return false
	}
	b.Opened, b.Probed = now, time.Time{}
	return true
}
