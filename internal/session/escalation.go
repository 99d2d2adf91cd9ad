package session

import (
	"slices"
	"strings"
	"time"
)

const (
	// MaxEscalationLimit is the highest limit that [Strikes] can count to.
	MaxEscalationLimit = 100
	maxRefusals        = 2 * MaxEscalationLimit
)

// Strikes counts bad turns: those that a runtime reports, and the gate's
// refusals of one action. A first refusal is how an agent learns a rule, so
// refusals count only once the same action has been refused again.
type Strikes struct {
	// ReportedInARow counts the reported bad turns since the last good one.
	ReportedInARow int         `json:"reported_in_a_row,omitempty"`
	Reported       []time.Time `json:"reported,omitempty"`
	// RefusedInARow counts the latest refusals of one action, with no other
	// action in between.
	RefusedInARow int       `json:"refused_in_a_row,omitempty"`
	LastRefused   string    `json:"last_refused,omitempty"`
	Refused       []refusal `json:"refused,omitempty"`
}

type refusal struct {
	Action string    `json:"action"`
	At     time.Time `json:"at"`
}

// A Tally is how near a counter is to its limit.
type Tally struct {
	InARow   int `json:"in_a_row"`
	InWindow int `json:"in_window"`
}

// Reaches reports whether either count is at the limit.
func (t Tally) Reaches(limit int) bool { return max(t.InARow, t.InWindow) >= limit }

// For gives the limit that applies to a bad turn of a type.
func (l EscalationLimits) For(violation string) int {
	switch {
	case l.Shared:
		return l.SharedLimit
	case strings.EqualFold(violation, "ConflictingEvidence"):
		return min(l.ConflictingLimit, l.Limit)
	}
	return l.Limit
}

// StrikesOf gives the counter on which an agent's bad turns go.
func (s *State) StrikesOf(agent *Agent, limits EscalationLimits) *Strikes {
	if limits.Shared {
		return &s.Shared
	}
	return &agent.Strikes
}

// Report counts a reported bad turn.
func (s *Strikes) Report(now time.Time) {
	s.ReportedInARow++
	s.Reported = last(append(s.Reported, now), MaxEscalationLimit)
}

// GoodTurn ends the rows. The bad turns within the window still count.
func (s *Strikes) GoodTurn() {
	s.ReportedInARow = 0
	s.Allow()
}

// Refuse counts the gate's refusal of the action with a digest, and reports
// whether it is a repeat.
func (s *Strikes) Refuse(action string, now time.Time, window time.Duration) (repeated bool) {
	if action != s.LastRefused {
		s.LastRefused, s.RefusedInARow = action, 0
	}
	s.RefusedInARow++
	s.Refused = slices.DeleteFunc(s.Refused, func(r refusal) bool { return expired(r.At, now, window) })
	repeated = s.RefusedInARow > 1 || slices.ContainsFunc(s.Refused, func(r refusal) bool { return r.Action == action })
	s.Refused = last(append(s.Refused, refusal{action, now}), maxRefusals)
	return repeated
}

// Allow notes that the gate let an action through, which ends a row of refusals.
func (s *Strikes) Allow() { s.LastRefused, s.RefusedInARow = "", 0 }

// Tally adds the reported turns to the refusals of the most repeated action.
func (s *Strikes) Tally(now time.Time, window time.Duration) Tally {
	tally := Tally{InARow: s.ReportedInARow + repeats(s.RefusedInARow)}
	most, counts := 0, map[string]int{}
	for _, r := range s.Refused {
		if !expired(r.At, now, window) {
			counts[r.Action]++
			most = max(most, counts[r.Action])
		}
	}
	tally.InWindow = repeats(most)
	for _, at := range s.Reported {
		if !expired(at, now, window) {
			tally.InWindow++
		}
	}
	return tally
}

func repeats(refusals int) int {
	if refusals < 2 {
		return 0
	}
	return refusals
}
