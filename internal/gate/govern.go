package gate

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jail-sandbox/jail/internal/credential"
	"github.com/jail-sandbox/jail/internal/session"
)

const stopRule = "session stopped"

// A Violation is a bad turn, as an agent's runtime saw it.
type Violation struct {
	// Type is the runtime's name for the fault, such as "ConflictingEvidence".
	Type   string
	Reason string
}

// ReportViolation counts a bad turn, which may stop the session.
func (g *Gate) ReportViolation(violation Violation) error {
	if violation.Type == "" {
		return errors.New("a violation needs a type")
	}
	kind := quote(violation.Type)
	return g.update(func(c *change) {
		strikes := c.StrikesOf(c.agent(), c.limits.Escalation)
		c.note(policyViolation, decisionDeny, map[string]string{"type": kind, "reason": quote(violation.Reason)})
		c.countCheck(false)
		strikes.Report(c.now)
		c.escalateIfDue(strikes, violation.Type, "a "+kind+" violation")
	})
}

// ReportGoodTurn ends the agent's row of bad turns.
func (g *Gate) ReportGoodTurn() error {
	return g.update(func(c *change) {
		c.StrikesOf(c.agent(), c.limits.Escalation).GoodTurn()
		c.countCheck(true)
	})
}

// AdmitModelCall asks the circuit breaker whether a model may be called, and
// gives the time to wait if not. Report the outcome of a call that it admits.
func (g *Gate) AdmitModelCall() (wait time.Duration, err error) {
	err = g.update(func(c *change) { wait = c.Breaker.Admit(c.now, c.limits.Breaker) })
	return wait, err
}

// ReportModelCall tells the circuit breaker how a call ended: nil is success.
func (g *Gate) ReportModelCall(failure error) error {
	return g.update(func(c *change) {
		if !c.Breaker.Observe(c.now, failure == nil, c.limits.Breaker) {
			return
		}
		if failure != nil {
			why := fmt.Sprintf("%d model calls in a row failed, the last with: %s", c.Breaker.Failures, quote(failure.Error()))
			c.systemNote(breakerOpened, decisionDeny, map[string]string{"reason": why})
			c.stop(session.BreakerOpen, fmt.Sprintf("%s; a probe is let through %v after the last", why, c.limits.Breaker.Cooldown))
			return
		}
		c.systemNote(breakerClosed, decisionAllow, nil)
		if c.Stop != nil && c.Stop.Cause == session.BreakerOpen {
			c.Stop = nil
			c.systemNote(sessionResumed, decisionAllow, map[string]string{"reason": "the probe succeeded"})
		}
	})
}

// countCheck adds a sample to the SLO.
func (c *change) countCheck(passed bool) {
	if !c.SLO.Observe(c.now, passed, c.limits.SLO) {
		return
	}
	status := c.SLO.Status(c.now, c.limits.SLO)
	c.systemNote(sloAlert, string(status.Alert), map[string]string{"reason": describeSLO(status)})
}

// countTurn counts the gate's own decision toward escalation.
func (c *change) countTurn(action Action, allowed bool) {
	if !c.gate.named {
		return
	}
	strikes := c.StrikesOf(c.agent(), c.limits.Escalation)
	if allowed {
		strikes.Allow()
		return
	}
	// A first refusal adds nothing, so it must not be what stops the session.
	if strikes.Refuse(digestOf(c.gate.rules.agent, action.digest()), c.now, c.limits.Escalation.Window) {
		c.escalateIfDue(strikes, "", "this refused action, tried again: "+quote(action.subject()))
	}
}

func (c *change) escalateIfDue(strikes *session.Strikes, violation, latest string) {
	limits := c.limits.Escalation
	tally := strikes.Tally(c.now, limits.Window)
	if limit := limits.For(violation); tally.Reaches(limit) {
		c.stop(session.Escalated, fmt.Sprintf("%s reached the limit of %d bad turns (%d in a row, %d within %v); the last was %s",
			c.gate.rules.agent, limit, tally.InARow, tally.InWindow, brief(limits.Window), latest))
	}
}

// stop stops a named session. Only a breaker's stop gives way to another,
// since a probe could lift it with no person looking.
func (c *change) stop(cause session.Cause, message string) {
	if !c.gate.named || c.Stop != nil && (c.Stop.Cause != session.BreakerOpen || cause == session.BreakerOpen) {
		return
	}
	c.Stop = c.checkpoint(cause, credential.Mask(message))
	c.systemNote(sessionStopped, decisionDeny, map[string]string{
		"cause": string(cause), "agent": c.Stop.Agent, "reason": c.Stop.Message,
		"checkpoint_seq": strconv.FormatInt(c.Stop.LogSeq, 10),
	})
}

func (c *change) checkpoint(cause session.Cause, message string) *session.Stop {
	stop := &session.Stop{Cause: cause, At: c.now, Agent: c.gate.Identity(), Message: message}
	if c.gate.log != nil {
		// A log that cannot be read must not keep the session from stopping.
		stop.LogSeq, stop.LogHash, _ = c.gate.log.Tip()
	}
	return stop
}

func describeStop(id string, stop *session.Stop) string {
	if stop.Cause == session.Ended {
		return fmt.Sprintf("session %s has ended; use another ID, or go on with 'jail session resume %[1]s'", id)
	}
	return fmt.Sprintf("session %s is stopped: %s. A person should read 'jail log --session %[1]s', and can go on with 'jail session resume %[1]s'",
		id, stop.Message)
}
