package session

import (
	"slices"
	"time"
)

// Up to this many calls are remembered one by one. Past it, calls close in
// time share a [Burst], and leave the window together with the latest.
const exactCalls = 128

// A Burst is some admitted calls that stop counting at one moment.
type Burst struct {
	Until time.Time `json:"until"`
	Calls int       `json:"calls"`
}

// RateWait gives the time until the sliding window under key has room for a
// call, or zero if it has now.
func (a *Agent) RateWait(key string, limit int, now time.Time) time.Duration {
	calls := 0
	for _, burst := range slices.Backward(a.Calls[key]) {
		if calls += burst.Calls; calls >= limit {
			return max(0, burst.Until.Sub(now))
		}
	}
	return 0
}

// CountCall adds an admitted call to the window under key.
func (a *Agent) CountCall(key string, window time.Duration, now time.Time) {
	if a.Calls == nil {
		a.Calls = map[string][]Burst{}
	}
	bursts := slices.DeleteFunc(a.Calls[key], func(b Burst) bool { return !b.Until.After(now) })
	next := Burst{Until: now.Add(window), Calls: 1}
	if n := len(bursts); n >= exactCalls && next.Until.Sub(bursts[n-2].Until) < window/exactCalls {
		next.Calls += bursts[n-1].Calls
		bursts = bursts[:n-1]
	}
	a.Calls[key] = append(bursts, next)
}
