// Package session keeps what governance remembers between the runs of a named
// session: agents, approvals, counters, and whether the session is stopped.
// Every list in a [State] is bounded, and time is always passed in.
package session

import (
	"slices"
	"time"
)

// State is everything that a session remembers.
type State struct {
	Version   int    `json:"version"`
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	// Project names the folder of the session's log.
	Project string    `json:"project"`
	Started time.Time `json:"started"`
	// Stop is nil while the session may act.
	Stop *Stop `json:"stop,omitempty"`

	// Autonomous says that the session has been used in a mode in which asks
	// are answered with no person.
	Autonomous bool `json:"autonomous,omitempty"`

	Agents  map[string]*Agent `json:"agents,omitempty"`
	Breaker Breaker           `json:"breaker,omitzero"`
	SLO     SLO               `json:"slo,omitzero"`
	// Shared is the escalation counter for all agents, where that is chosen.
	Shared Strikes `json:"shared,omitzero"`
	Auto   Auto    `json:"auto,omitzero"`
	// Approved holds digests of what a person allowed for the session.
	Approved []string `json:"approved,omitempty"`
	// UserMessages holds the latest messages of the user, for the classifier.
	UserMessages []string `json:"user_messages,omitempty"`

	// Unlogged holds changes that are saved here but may not be in the log yet.
	Unlogged []Note `json:"unlogged,omitempty"`
}

// A Condition says whether a session may act.
type Condition string

// Condition is "active", "stopped" or "ended".
func (s *State) Condition() Condition {
	switch {
	case s.Stop == nil:
		return "active"
	case s.Stop.Cause == Ended:
		return "ended"
	}
	return "stopped"
}

// An Agent is one identity within a session.
type Agent struct {
	// Trust is the score at the agent's latest check.
	Trust float64 `json:"trust"`
	// Ceiling, if set, is a score that no later run may exceed.
	Ceiling *float64 `json:"ceiling,omitempty"`
	Strikes Strikes  `json:"strikes,omitzero"`
	// Calls holds, for each rate limit, when the calls that it admitted expire.
	Calls map[string][]Burst `json:"calls,omitempty"`
}

// A Stop is why a session may not act, and the checkpoint at which it stopped.
type Stop struct {
	Cause Cause     `json:"cause"`
	At    time.Time `json:"at"`
	Agent string    `json:"agent"`
	// Message is for the person who decides whether to go on.
	Message string `json:"message"`
	// LogSeq and LogHash name the last entry of the log before the stop.
	LogSeq  int64  `json:"log_seq"`
	LogHash string `json:"log_hash"`
}

// A Cause is what stopped a session.
type Cause string

// The causes of a stop.
const (
	Escalated   Cause = "escalation"
	BreakerOpen Cause = "circuit-breaker"
	Ended       Cause = "ended"
)

// A Note is the log entry that goes with a change of state.
type Note struct {
	// ID tells, after a kill, whether the entry reached the log.
	ID       string            `json:"id"`
	AgentID  string            `json:"agent_id"`
	Action   string            `json:"action"`
	Decision string            `json:"decision"`
	Detail   map[string]string `json:"detail,omitempty"`
}

// Auto counts the classifier's blocks.
type Auto struct {
	InARow int  `json:"in_a_row"`
	Total  int  `json:"total"`
	Off    bool `json:"off"`
}

// Observe counts one ruling, and reports whether it switched auto mode off.
func (a *Auto) Observe(blocked bool, limits AutoLimits) bool {
	if !blocked {
		a.InARow = 0
		return false
	}
	a.InARow++
	a.Total++
	wasOff := a.Off
	a.Off = a.Off || a.InARow >= limits.InARow || a.Total >= limits.InSession
	return a.Off && !wasOff
}

const (
	maxApprovals    = 1000
	maxUserMessages = 20
)

// Approve remembers an approval. Past 1,000, the oldest is asked again.
func (s *State) Approve(digest string) {
	if !slices.Contains(s.Approved, digest) {
		s.Approved = last(append(s.Approved, digest), maxApprovals)
	}
}

// Hear remembers a message of the user's.
func (s *State) Hear(message string) {
	s.UserMessages = last(append(s.UserMessages, message), maxUserMessages)
}

// Resume lifts a stop and clears the counters that lead to one. Rate limits
// and the SLO's history stay.
func (s *State) Resume() {
	s.Stop, s.Breaker, s.Shared, s.Auto = nil, Breaker{}, Strikes{}, Auto{}
	for _, agent := range s.Agents {
		agent.Strikes = Strikes{}
	}
}

func last[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

// expired reports whether something that happened at then has left the window.
func expired(then, now time.Time, window time.Duration) bool { return now.Sub(then) > window }
