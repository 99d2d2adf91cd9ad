package gate

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/session"
)

var errNotNamed = errors.New("this needs a named session, and cannot be done inside a sandbox")

// Register registers the agent ahead of its first action. If the gate was given
// a trust score, no later run of the agent in this session gets a higher one.
func (g *Gate) Register() error {
	return g.updateNamed(func(c *change) {
		if agent := c.agent(); g.config.Trust != nil {
			agent.Ceiling = new(agent.Trust)
		}
	})
}

// Resume lets a stopped or ended session go on, with the same chain.
func (g *Gate) Resume() error {
	return g.updateNamed(func(c *change) {
		detail := map[string]string{"reason": "a person resumed it"}
		if c.Stop != nil {
			detail["cause"] = string(c.Stop.Cause)
		}
		c.Resume()
		c.systemNote(sessionResumed, decisionAllow, detail)
	})
}

// End refuses further actions, and forgets approvals and the user's messages.
func (g *Gate) End() error {
	return g.updateNamed(func(c *change) {
		if c.Stop == nil || c.Stop.Cause != session.Ended {
			c.Stop, c.Approved, c.UserMessages = c.checkpoint(session.Ended, "the session has ended"), nil, nil
			c.systemNote(sessionEnded, decisionAllow, nil)
		}
	})
}

func (g *Gate) updateNamed(mutate func(*change)) error {
	if !g.named {
		return errNotNamed
	}
	return g.update(mutate)
}

// Reasoning logs a digest of the agent's reasoning, never the text, and
// returns the digest.
func (g *Gate) Reasoning(text io.Reader) (string, error) {
	hash := sha256.New()
	size, err := io.Copy(hash, text)
	if err != nil {
		return "", fmt.Errorf("cannot read the reasoning: %w", err)
	}
	if err := cmp.Or(g.registerForDay(), g.update(func(c *change) { c.agent() })); err != nil {
		return "", err
	}
	digest := hex.EncodeToString(hash.Sum(nil)[:8])
	return digest, g.Record(reasoningEmitted+digest, decisionAllow, audit.Detail{audit.Int("bytes", size)})
}
