package session

import "time"

// Limits holds the thresholds at which governance steps in.
type Limits struct {
	Breaker    BreakerLimits
	SLO        SLOLimits
	Escalation EscalationLimits
	Auto       AutoLimits
}

// BreakerLimits says when the circuit breaker opens, and for how long.
type BreakerLimits struct {
	Failures int
	Cooldown time.Duration
}

// SLOLimits sets the objective and its two alerts.
type SLOLimits struct {
	// Target is the percentage of checks that should pass.
	Target float64
	// MinSamples is how many checks a window needs before it can alert.
	MinSamples        int
	Warning, Critical BurnLimit
}

// A BurnLimit is the rate of spending the error budget that raises an alert.
type BurnLimit struct {
	Rate   float64
	Window time.Duration
}

// EscalationLimits says how many bad turns stop a session.
type EscalationLimits struct {
	Limit            int
	ConflictingLimit int
	Window           time.Duration
	// Shared puts all agents and types on one counter, with SharedLimit.
	Shared      bool
	SharedLimit int
}

// AutoLimits says how many blocks by the classifier switch auto mode off.
type AutoLimits struct {
	InARow, InSession int
}

// DefaultLimits returns the thresholds that hold unless a policy file says otherwise.
func DefaultLimits() Limits {
	return Limits{
		Breaker: BreakerLimits{Failures: 5, Cooldown: 30 * time.Second},
		SLO: SLOLimits{
			Target: 95, MinSamples: 20,
			Warning:  BurnLimit{Rate: 2, Window: time.Hour},
			Critical: BurnLimit{Rate: 5, Window: 10 * time.Minute},
		},
		Escalation: EscalationLimits{Limit: 3, ConflictingLimit: 2, Window: 10 * time.Minute, SharedLimit: 4},
		Auto:       AutoLimits{InARow: 3, InSession: 20},
	}
}
