package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/session"
)

// Status is a session at one moment.
type Status struct {
	ID        string            `json:"id"`
	State     session.Condition `json:"state"`
	Workspace string            `json:"workspace"`
	Started   time.Time         `json:"started"`
	Log       string            `json:"log"`
	// Checkpoint is set unless the session is active.
	Checkpoint *session.Stop     `json:"checkpoint,omitempty"`
	Agents     []AgentStatus     `json:"agents"`
	Breaker    BreakerStatus     `json:"breaker"`
	SLO        session.SLOStatus `json:"slo"`
	Auto       session.Auto      `json:"auto_mode"`
	Approvals  int               `json:"approvals"`
	// Autonomous says that the session runs, or has run, in auto or bypassPermissions mode.
	Autonomous bool `json:"autonomous"`
}

// AgentStatus is one agent of a session.
type AgentStatus struct {
	Name     string        `json:"name"`
	ID       string        `json:"agent_id"`
	Trust    float64       `json:"trust"`
	Ring     Ring          `json:"ring"`
	BadTurns session.Tally `json:"bad_turns"`
}

// BreakerStatus is the circuit breaker's state.
type BreakerStatus struct {
	State    session.Phase `json:"state"`
	Failures int           `json:"failures"`
}

// Status reads the gate's session.
func (g *Gate) Status() (status Status, err error) {
	err = g.store.View(func(state *session.State) { status = g.rules.status(state, g.now()) })
	return status, err
}

// StatusOf reads a named session, and changes nothing. Only Policy and Session
// are used.
func StatusOf(config Config) (status Status, err error) {
	rules, err := newRulebook(config.Policy, "", nil)
	if err != nil {
		return Status{}, err
	}
	rules.session = config.Session
	store, err := session.Named(config.Policy.DataDir(), config.Session)
	if err != nil {
		return Status{}, err
	}
	err = store.View(func(state *session.State) { status = rules.status(state, time.Now()) })
	return status, err
}

func (r *rulebook) status(state *session.State, now time.Time) Status {
	thresholds := r.files.Thresholds
	status := Status{
		ID: r.session, State: state.Condition(), Workspace: state.Workspace, Started: state.Started, Checkpoint: state.Stop,
		Agents:  []AgentStatus{},
		Breaker: BreakerStatus{state.Breaker.Phase(now, thresholds.Breaker), state.Breaker.Failures},
		SLO:     state.SLO.Status(now, thresholds.SLO), Auto: state.Auto, Approvals: len(state.Approved),
		Autonomous: state.Autonomous || r.isAutonomous(),
	}
	if state.Project != "" {
		status.Log = audit.ProjectIn(r.policy.DataDir(), state.Project).Path(r.session)
	}
	for _, name := range slices.Sorted(maps.Keys(state.Agents)) {
		agent := state.Agents[name]
		status.Agents = append(status.Agents, AgentStatus{
			Name: name, ID: identityOf(name, r.session), Trust: agent.Trust, Ring: ringOf(agent.Trust, thresholds),
			BadTurns: state.StrikesOf(agent, thresholds.Escalation).Tally(now, thresholds.Escalation.Window),
		})
	}
	return status
}

// String lays the status out for a person, in escaped lines.
func (s Status) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "session:   %s (%s)\nworkspace: %s\nstarted:   %s\nlog:       %s\n",
		s.ID, s.State, display.Escape(s.Workspace), s.Started.Format(time.RFC3339), display.Escape(s.Log))
	for _, agent := range s.Agents {
		fmt.Fprintf(&out, "agent:     %s, trust %v, ring %d, bad turns: %d in a row, %d recent\n",
			agent.ID, agent.Trust, agent.Ring, agent.BadTurns.InARow, agent.BadTurns.InWindow)
	}
	fmt.Fprintf(&out, "breaker:   %s, %d failures in a row\nSLO:       %s\n", s.Breaker.State, s.Breaker.Failures, describeSLO(s.SLO))
	if s.Auto.Off {
		fmt.Fprintf(&out, "auto mode: stopped after %d blocks\n", s.Auto.Total)
	}
	if stop := s.Checkpoint; stop != nil {
		fmt.Fprintf(&out, "checkpoint: %s, after log entry %d (%.16s)\n%s\n", stop.At.Format(time.RFC3339), stop.LogSeq, stop.LogHash, s.Advice())
	}
	return out.String()
}

// Advice says why the session may not act and how to go on, or is empty.
func (s Status) Advice() string {
	if s.Checkpoint == nil {
		return ""
	}
	return display.Escape(describeStop(s.ID, s.Checkpoint))
}

// Summary gives the identity, the ring and the SLO in two lines, for --verbose.
func (g *Gate) Summary() string {
	var summary string
	err := g.store.View(func(state *session.State) {
		trust, thresholds := g.trustIn(state), g.rules.files.Thresholds
		summary = fmt.Sprintf("agent %s, trust %v, ring %d\nSLO %s",
			g.Identity(), trust, ringOf(trust, thresholds), describeSLO(state.SLO.Status(g.now(), thresholds.SLO)))
	})
	if err != nil {
		return err.Error()
	}
	return summary
}

func describeSLO(s session.SLOStatus) string {
	window := func(b session.Burn) string { return brief(time.Duration(b.WindowSeconds * float64(time.Second))) }
	return fmt.Sprintf("%s: %.1f%% of %d checks passed (target %v%%); burn rate %.1fx over %v, %.1fx over %v",
		s.Alert, s.PassRate, s.Checks, s.Target, s.Warning.Rate, window(s.Warning), s.Critical.Rate, window(s.Critical))
}

// brief writes 10m for 10m0s.
func brief(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
