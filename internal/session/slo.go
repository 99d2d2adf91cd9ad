package session

import (
	"slices"
	"time"
)

// bucketsPerWindow bounds the state however many checks are made. A check
// leaves its window at most a sixtieth of the window early.
const bucketsPerWindow = 60

// An SLO tracks how many of the gate's checks pass.
type SLO struct {
	Checks int `json:"checks"`
	Failed int `json:"failed"`
	// Warning and Critical hold the checks within each alert's window.
	Warning  buckets `json:"warning"`
	Critical buckets `json:"critical"`
	// Announced is the alert that the log knows of.
	Announced Alert `json:"announced,omitempty"`
}

// An Alert says how fast the error budget is being spent.
type Alert string

// The alerts.
const (
	Healthy  Alert = "ok"
	Warning  Alert = "warning"
	Critical Alert = "critical"
)

// SLOStatus is an [SLO] at one moment.
type SLOStatus struct {
	Target float64 `json:"target"`
	// MinSamples is how many checks a window needs before it can alert.
	MinSamples int `json:"min_samples"`
	// Checks, Failed and PassRate, a percentage, cover the whole session.
	Checks   int     `json:"checks"`
	Failed   int     `json:"failed"`
	PassRate float64 `json:"pass_rate"`
	Alert    Alert   `json:"alert"`
	Warning  Burn    `json:"warning"`
	Critical Burn    `json:"critical"`
	// History holds the checks within the warning's window, oldest first.
	History []Bucket `json:"history"`
}

// Burn describes one alert's window.
type Burn struct {
	WindowSeconds float64 `json:"window_seconds"`
	Checks        int     `json:"checks"`
	Failed        int     `json:"failed"`
	// Rate is 1 when checks fail exactly as often as the target allows.
	Rate float64 `json:"burn_rate"`
}

// Observe counts a check, and reports whether the alert has changed.
func (s *SLO) Observe(now time.Time, passed bool, limits SLOLimits) (changed bool) {
	failed := 1
	if passed {
		failed = 0
	}
	s.Checks++
	s.Failed += failed
	s.Warning = s.Warning.add(now, failed, limits.Warning.Window)
	s.Critical = s.Critical.add(now, failed, limits.Critical.Window)
	alert := s.Status(now, limits).Alert
	changed = alert != s.Announced && (s.Announced != "" || alert != Healthy)
	s.Announced = alert
	return changed
}

// Status works out the burn rates and the alert.
func (s *SLO) Status(now time.Time, limits SLOLimits) SLOStatus {
	status := SLOStatus{
		Target: limits.Target, MinSamples: limits.MinSamples, Checks: s.Checks, Failed: s.Failed, PassRate: 100, Alert: Healthy,
		Warning:  s.Warning.burn(now, limits.Warning.Window, limits.Target),
		Critical: s.Critical.burn(now, limits.Critical.Window, limits.Target),
	}
	status.History = s.Warning.within(now, limits.Warning.Window)
	if s.Checks > 0 {
		status.PassRate = 100 * float64(s.Checks-s.Failed) / float64(s.Checks)
	}
	// A target such as 99.9 has no exact binary form, which must not move a boundary.
	const rounding = 1e-9
	fires := func(burn Burn, limit BurnLimit) bool {
		return burn.Checks >= limits.MinSamples && burn.Rate >= limit.Rate-rounding
	}
	switch {
	case fires(status.Critical, limits.Critical):
		status.Alert = Critical
	case fires(status.Warning, limits.Warning):
		status.Alert = Warning
	}
	return status
}

// A Bucket counts the checks of up to a sixtieth of a window.
type Bucket struct {
	Start  time.Time `json:"start"`
	Checks int       `json:"checks"`
	Failed int       `json:"failed,omitempty"`
}

type buckets []Bucket

func (b buckets) within(now time.Time, window time.Duration) buckets {
	return slices.DeleteFunc(append(buckets{}, b...), func(old Bucket) bool { return expired(old.Start, now, window) })
}

func (b buckets) add(now time.Time, failed int, window time.Duration) buckets {
	b = b.within(now, window)
	if len(b) == 0 || now.Sub(b[len(b)-1].Start) >= window/bucketsPerWindow {
		b = append(b, Bucket{Start: now})
	}
	b[len(b)-1].Checks++
	b[len(b)-1].Failed += failed
	return b
}

func (b buckets) burn(now time.Time, window time.Duration, target float64) Burn {
	burn := Burn{WindowSeconds: window.Seconds()}
	for _, one := range b {
		if !expired(one.Start, now, window) {
			burn.Checks += one.Checks
			burn.Failed += one.Failed
		}
	}
	if burn.Checks > 0 {
		burn.Rate = 100 * float64(burn.Failed) / (float64(burn.Checks) * (100 - target))
	}
	return burn
}
