package gate

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/session"
)

// A change is one locked update of the session, with the log entries it causes.
type change struct {
	*session.State
	gate   *Gate
	now    time.Time
	limits session.Limits
	notes  []session.Note
}

// update changes the session and logs the change exactly once, whenever the
// process is killed: the notes are saved with the state, then logged, then
// struck out, and the next update finishes what a kill left.
func (g *Gate) update(mutate func(*change)) error {
	c := change{gate: g, limits: g.rules.files.Thresholds.Limits}
	var logErr error
	err := g.store.Update(func(state *session.State, save func() error) error {
		if g.named && state.ID == "" {
			return fmt.Errorf("%w: %s was removed while in use", session.ErrUnknown, g.config.Session)
		}
		c.State, c.now = state, g.now()
		mutate(&c)
		state.Unlogged = append(slices.DeleteFunc(state.Unlogged, g.isLogged), c.notes...)
		if len(state.Unlogged) == 0 {
			return nil
		}
		if err := save(); err != nil {
			return err
		}
		for len(state.Unlogged) > 0 && logErr == nil {
			if logErr = g.appendNote(state.Unlogged[0]); logErr == nil {
				state.Unlogged = state.Unlogged[1:]
			}
		}
		if !g.named || !*g.config.Policy.Settings().Audit.Required {
			state.Unlogged = nil
		}
		return nil
	})
	if err != nil {
		return err
	}
	// Callbacks wait until the lock is free, so that they may use the gate.
	for _, note := range c.notes {
		g.announce(note)
	}
	if logErr != nil {
		return g.afterLogging(logErr)
	}
	return nil
}

func (c *change) add(note session.Note) {
	note.ID = strings.ToLower(rand.Text()[:12])
	c.notes = append(c.notes, note)
}

func (c *change) note(action, decision string, detail map[string]string) {
	c.add(session.Note{AgentID: c.gate.Identity(), Action: action, Decision: decision, Detail: detail})
}

func (c *change) systemNote(action, decision string, detail map[string]string) {
	c.add(session.Note{AgentID: audit.SystemAgent, Action: action, Decision: decision, Detail: detail})
}

// agent gives the gate's agent, and registers it if it is new.
func (c *change) agent() *session.Agent {
	name, trust := c.gate.rules.agent, c.gate.trustIn(c.State)
	if c.Agents[name] == nil {
		if c.Agents == nil {
			c.Agents = map[string]*session.Agent{}
		}
		c.Agents[name] = &session.Agent{}
		if c.gate.named {
			c.add(c.gate.registration(trust))
		}
	}
	c.Agents[name].Trust = trust
	c.Autonomous = c.Autonomous || c.gate.rules.isAutonomous()
	return c.Agents[name]
}

func (g *Gate) trustIn(state *session.State) float64 {
	if agent := state.Agents[g.rules.agent]; agent != nil && agent.Ceiling != nil {
		return min(g.rules.trust, *agent.Ceiling)
	}
	return g.rules.trust
}
